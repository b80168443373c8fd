package parquet

import (
	"bytes"
	"hash/maphash"
	"math/bits"
)

const (
	// maxDictionarySize is the size of a dictionary page at which Parquet's own writers turn to plain pages.
	maxDictionarySize = 1 << 20
	// A first page in which fewer than one value in this many is a repeat foretells
	// more distinct values than a dictionary holds.
	minRepeatRate = 64
)

// A dictionary numbers the distinct values of a chunk. Unlike a map it allocates
// nothing for a new value, which counts where most values are new.
type dictionary struct {
	entries vector
	slots   []int32 // an open-addressed table of entry numbers plus one
	seed    maphash.Seed
}

// add enters the values and appends the number of each to indexes.
func (d *dictionary) add(indexes []int32, values *vector) []int32 {
	if d.slots == nil {
		d.entries.reset()
		d.slots, d.seed = make([]int32, 64), maphash.MakeSeed()
	}
	for i := range values.len() {
		value := values.at(i)
		slot := d.find(value)
		if *slot == 0 {
			d.entries.data = append(d.entries.data, value...)
			d.entries.endValue()
			*slot = int32(d.entries.len())
		}
		indexes = append(indexes, *slot-1)
		if 2*d.entries.len() > len(d.slots) {
			d.grow()
		}
	}
	return indexes
}

// find returns the value's slot, or the empty one where it belongs.
func (d *dictionary) find(value []byte) *int32 {
	mask := uint64(len(d.slots) - 1)
	for i := maphash.Bytes(d.seed, value); ; i++ {
		slot := &d.slots[i&mask]
		if *slot == 0 || bytes.Equal(d.entries.at(int(*slot-1)), value) {
			return slot
		}
	}
}

func (d *dictionary) grow() {
	d.slots = make([]int32, 4*len(d.slots))
	for i := range d.entries.len() {
		*d.find(d.entries.at(i)) = int32(i + 1)
	}
}

// pays judges a dictionary by the first page that went into it.
func (d *dictionary) pays(page *vector, onlyPage bool) bool {
	if onlyPage {
		const pageHeaderSize = 16
		indexes := page.len() * bits.Len(uint(d.entries.len()-1)) / 8
		return pageHeaderSize+len(d.entries.data)+indexes < len(page.data)
	}
	return (page.len()-d.entries.len())*minRepeatRate >= page.len()
}

func (d *dictionary) full() bool {
	return len(d.entries.data)+4*d.entries.len() >= maxDictionarySize
}

func (d *dictionary) size() int {
	return cap(d.entries.data) + 4*cap(d.entries.offsets) + 4*len(d.slots)
}
