package parquet

import (
	"hash/maphash"
	"math/bits"
	"slices"
)

const (
	// maxDictionarySize is the size of a dictionary page at which Parquet's own writers turn to plain pages.
	maxDictionarySize = 1 << 20
	// A first page in which fewer than one value in this many is a repeat foretells
	// a dictionary that saves few bytes for its time.
	minRepeatRate = 8
	// A number has few bytes to save, so more of them must repeat, once enough have been seen to tell.
	minNumberRepeatRate, fairSample = 3, 2048
)

var dictionarySeed = maphash.MakeSeed()

// A dictionary numbers the distinct values of a chunk. Unlike a map it allocates
// nothing for a new value, and holds no pointers.
type dictionary struct {
	entries []byte // in the plain encoding
	count   int
	slots   []slot // at most half are in use
}

// A slot with the hash 0 is free.
type slot struct{ hash, offset, number uint32 }

// add enters plain values and fills indexes with the number of each.
func (d *dictionary) add(indexes []int32, values []byte, w width) {
	for i := range indexes {
		if 2*d.count >= len(d.slots) {
			d.grow()
		}
		value := values[:w.first(values)]
		values = values[len(value):]
		indexes[i] = d.number(value, uint32(maphash.Bytes(dictionarySeed, value))|1<<31)
	}
}

func (d *dictionary) number(value []byte, hash uint32) int32 {
	for at := int(hash >> 1); ; at++ {
		s := &d.slots[at&(len(d.slots)-1)]
		// Text starts with its length, so no entry is the start of another.
		if end := int(s.offset) + len(value); s.hash == hash && end <= len(d.entries) && string(d.entries[s.offset:end]) == string(value) {
			return int32(s.number)
		}
		if s.hash == 0 {
			*s = slot{hash, uint32(len(d.entries)), uint32(d.count)}
			d.entries, d.count = append(d.entries, value...), d.count+1
			return int32(s.number)
		}
	}
}

func (d *dictionary) grow() {
	slots := make([]slot, max(4*len(d.slots), 16))
	for _, s := range d.slots {
		if s.hash == 0 {
			continue
		}
		at := int(s.hash >> 1)
		for slots[at&(len(slots)-1)].hash != 0 {
			at++
		}
		slots[at&(len(slots)-1)] = s
	}
	// Growing by append's small steps would copy the entries many times.
	d.slots, d.entries = slots, slices.Grow(d.entries, min(3*len(d.entries), maxDictionarySize/4))
}

// pays judges a dictionary by the first page that went into it.
func (d *dictionary) pays(count, size int, w width, onlyPage bool) bool {
	if onlyPage {
		const pageHeaderSize = 16
		indexes := count * bits.Len(uint(d.count-1)) / 8
		return pageHeaderSize+len(d.entries)+indexes < size
	}
	if w != textWidth && count >= fairSample {
		return (count-d.count)*minNumberRepeatRate >= count
	}
	return (count-d.count)*minRepeatRate >= count
}

func (d *dictionary) full() bool { return len(d.entries) >= maxDictionarySize }

func (d *dictionary) size() int {
	const slotSize = 12
	return len(d.entries) + slotSize*len(d.slots)
}
