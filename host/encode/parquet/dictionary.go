package parquet

import (
	"bytes"
	"encoding/binary"
	"hash/maphash"
	"math/bits"

	"github.com/parquet-go/parquet-go/hashprobe"
)

const (
	// maxDictionarySize is the size of a dictionary page at which Parquet's own writers turn to plain pages.
	maxDictionarySize = 1 << 20
	// A first page in which fewer than one value in this many is a repeat foretells
	// a dictionary that saves few bytes for its time.
	minRepeatRate = 8
)

// A dictionary numbers the distinct values of a chunk. Unlike a map it allocates
// nothing for a new value, and looks up many at once, so that cache misses overlap.
type dictionary struct {
	entries vector
	numbers *hashprobe.Uint64Table // by a value's hash, or by the value itself if that has eight bytes
	seed    maphash.Seed
}

// add enters the values and fills indexes with the number of each. It fails,
// and is then of no use for more values, if two have the same hash.
func (d *dictionary) add(indexes []int32, values *vector, eightBytes bool) bool {
	if d.numbers == nil {
		const maxLoad = 0.7
		d.entries.reset()
		d.numbers, d.seed = hashprobe.NewUint64Table(0, maxLoad), maphash.MakeSeed()
	}
	var buffer [256]uint64
	for first := 0; first < len(indexes); first += len(buffer) {
		keys := buffer[:min(len(buffer), len(indexes)-first)]
		for i := range keys {
			if eightBytes {
				keys[i] = binary.LittleEndian.Uint64(values.data[8*(first+i):])
			} else {
				keys[i] = maphash.Bytes(d.seed, values.at(first+i))
			}
		}
		numbers := indexes[first : first+len(keys)]
		d.numbers.Probe(keys, numbers)
		for i, number := range numbers {
			if int(number) == d.entries.len() {
				d.entries.data = append(d.entries.data, values.at(first+i)...)
				d.entries.endValue()
			} else if !eightBytes && !bytes.Equal(d.entries.at(int(number)), values.at(first+i)) {
				return false
			}
		}
	}
	return true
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

// size is the memory that the entries need, with their share of a table that is half full.
func (d *dictionary) size() int {
	const offsetSize, slotSize = 4, 16
	return len(d.entries.data) + (offsetSize+2*slotSize)*len(d.entries.offsets)
}

// emptied keeps the memory for the column's next chunk, if this one made good use of it.
// Growing a table costs more than filling it.
func (d dictionary) emptied() dictionary {
	if d.numbers == nil || 8*d.entries.len() < d.numbers.Cap() || 8*len(d.entries.data) < cap(d.entries.data) {
		return dictionary{}
	}
	d.entries.reset()
	d.numbers.Reset()
	return d
}
