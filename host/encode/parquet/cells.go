package parquet

import (
	"encoding/binary"
	"math"
)

// cells are what a field holds in one row group.
//
// A field has a slot for each object that its parent holds, or each element of its
// parent's arrays. Only filled slots are recorded, so a field that is missing costs
// nothing, and one that is new needs nothing for the rows before it.
type cells struct {
	filled presence
	count  int // of filled slots
	// visited is one more than the last slot in which the field's key stood.
	visited int
	// elements counts the slots of a list's element.
	elements int
	// notes hold the length of each array. In an inferred schema they also hold what
	// Parquet forgets and JSON would need: each object's keys in order, as their
	// indexes plus one and then a zero, and each double's text after its length.
	notes  []byte
	values vector
	chunk  chunk
}

func (c *cells) fill(slot int) {
	if slot != c.filled.end {
		c.filled.skipTo(slot)
	}
	c.filled.end++
	c.count++
}

func (c *cells) note(n int) {
	c.notes = binary.AppendUvarint(withRoom(c.notes, binary.MaxVarintLen64), uint64(n))
}

func (c *cells) addArray(length int) {
	c.note(length)
	c.elements += length
}

func (c *cells) addDouble(value float64, text []byte) {
	c.values.addWord(math.Float64bits(value))
	c.note(len(text))
	c.notes = append(withRoom(c.notes, len(text)), text...)
}

func (c *cells) size() int { return len(c.filled.runs) + len(c.notes) + c.values.size() }

// empty readies the cells for the next row group.
func (c *cells) empty() {
	*c = cells{notes: reuse(c.notes), values: vector{fresh: c.values.fresh[:0]}}
}

// withRoom is slices.Grow, but always doubles, and so copies little.
func withRoom(buffer []byte, size int) []byte {
	if len(buffer)+size > cap(buffer) {
		return append(make([]byte, 0, 2*len(buffer)+size), buffer...)
	}
	return buffer
}

// reuse empties a buffer, and keeps its memory if it made good use of that.
func reuse(buffer []byte) []byte {
	if 4*len(buffer) < cap(buffer) {
		return nil
	}
	return buffer[:0]
}

// A presence is a set of slots, which are added in order.
type presence struct {
	// runs holds each run but the last, as the gap before it and its length.
	runs            []byte
	gap, start, end int
}

func (p *presence) skipTo(slot int) {
	p.runs = binary.AppendUvarint(binary.AppendUvarint(p.runs, uint64(p.gap)), uint64(p.end-p.start))
	p.gap, p.start, p.end = slot-p.end, slot, slot
}

// A slotReader goes through a field's slots.
type slotReader struct {
	rest          presence
	empty, filled int // what is left of the current run
}

// take passes at most limit slots that are all filled or all empty.
func (r *slotReader) take(limit int) (n int, filled bool) {
	for r.empty == 0 && r.filled == 0 {
		switch p := &r.rest; {
		case len(p.runs) > 0:
			r.empty = takeUvarint(&p.runs)
			r.filled = takeUvarint(&p.runs)
		case p.end > p.start:
			r.empty, r.filled, p.start = p.gap, p.end-p.start, p.end
		default:
			return limit, false
		}
	}
	if n = min(limit, r.empty); n > 0 {
		r.empty -= n
		return n, false
	}
	n = min(limit, r.filled)
	r.filled -= n
	return n, true
}

func takeUvarint(data *[]byte) int {
	n, size := binary.Uvarint(*data)
	*data = (*data)[size:]
	return int(n)
}
