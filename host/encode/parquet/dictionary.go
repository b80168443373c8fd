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
	// slots holds each entry's number plus one, at or after its hash. At most half are in use.
	slots []uint32
	// Entry i lies between edges[i] and edges[i+1].
	edges []uint32
}

// A memo holds the numbers of a segment's recent values, by their ends. A short
// value that is found there needs neither a full hash nor a comparison.
type memo [1 << memoBits]struct {
	ends
	next int32 // the number plus one
}

const memoBits = 9

// reset empties the dictionary, and readies it for this many values.
func (d *dictionary) reset(values int) {
	const maxSlots = 1 << 14
	size := min(2<<bits.Len(uint(values)), maxSlots)
	*d = dictionary{entries: d.entries[:0], slots: append(d.slots[:0], make([]uint32, size)...), edges: append(d.edges[:0], 0)}
}

// clone leaves the slots to be made when they are needed.
func (d *dictionary) clone() dictionary {
	return dictionary{entries: slices.Clone(d.entries), count: d.count, edges: slices.Clone(d.edges)}
}

// add enters plain values and fills indexes with the number of each.
func (d *dictionary) add(indexes []int32, values []byte, w width, recent *memo) {
	clear(recent[:])
	values = slices.Grow(values, 8) // A word is read even of a shorter value.
	for i, at := 0, 0; i < len(indexes); i++ {
		value := values[at : at+w.first(values[at:])]
		at += len(value)
		e := endsOf(value)
		known := &recent[e.hash()>>(64-memoBits)]
		if known.ends != e || known.next == 0 || len(value) > endsSize && string(d.entry(uint32(known.next-1))) != string(value) {
			if 2*d.count >= len(d.slots) {
				d.grow()
			}
			known.ends, known.next = e, d.number(value, maphash.Bytes(dictionarySeed, value))+1
		}
		indexes[i] = known.next - 1
	}
}

func (d *dictionary) number(value []byte, hash uint64) int32 {
	for ; ; hash++ {
		slot := &d.slots[hash&uint64(len(d.slots)-1)]
		if *slot == 0 {
			d.entries, d.count = append(d.entries, value...), d.count+1
			d.edges, *slot = append(d.edges, uint32(len(d.entries))), uint32(d.count)
		} else if string(d.entry(*slot-1)) != string(value) {
			continue
		}
		return int32(*slot - 1)
	}
}

func (d *dictionary) entry(number uint32) []byte { return d.entries[d.edges[number]:d.edges[number+1]] }

func (d *dictionary) grow() {
	// Growing by append's small steps would copy the entries many times.
	d.slots, d.entries = make([]uint32, 4<<bits.Len(uint(d.count))), slices.Grow(d.entries, min(len(d.entries), maxDictionarySize/4))
	mask := uint64(len(d.slots) - 1)
	for number := range uint32(d.count) {
		hash := maphash.Bytes(dictionarySeed, d.entry(number))
		for d.slots[hash&mask] != 0 {
			hash++
		}
		d.slots[hash&mask] = number + 1
	}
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

func (d *dictionary) size() int { return len(d.entries) + 4*(len(d.slots)+len(d.edges)) }
