package event

import (
	"encoding/binary"
	"math/bits"
)

// A place is how far into a member a scan has come.
type place uint8

const (
	beforeName place = iota
	beforeValue
	inString
	afterValue
)

// A window is the text from a member's start on. Offsets into it are bytes, so that the
// compiler needs no bounds checks. It may reach past the padding, where no scan goes.
type window [256 + 8]byte

// plainEnd is the offset of the first special byte from i on, or of a plain one near the window's end.
func (w *window) plainEnd(i uint8) uint8 {
	for ; i < 232; i += 8 {
		if found := special(binary.LittleEndian.Uint64(w[i:])); found != 0 {
			return i + uint8(bits.TrailingZeros64(found)>>3)
		}
	}
	return i
}

// scanPlainMembers is the product's hottest loop. It takes what most of any event is: members
// with a plain name and a plain string or a whole number. It judges nothing, but stops at
// whatever else it meets and says where. It calls nothing, which keeps its state in registers.
func (e *Event) scanPlainMembers(object nodeID, start int) (int, place) {
	for {
		id := len(e.nodes)
		if start+len(window{}) > cap(e.text) || id >= cap(e.nodes) || id > MaxValues {
			return start, beforeName
		}
		w := (*window)(e.text[start : start+len(window{})])
		if w[0] != '"' {
			if w[0] != ' ' {
				return start, beforeName
			}
			start++
			e.spaces++
			continue
		}
		// The name is most likely as long as the last event's in this place. With that as a guess
		// which a branch checks, the processor need not wait for the search.
		n := &e.nodes[:id+1][id]
		i := uint8(n.nameLen) + 1
		if end := w.plainEnd(1); end != i {
			i, n.nameLen = end, 0 // The store keeps this a branch.
		}
		if binary.LittleEndian.Uint16(w[i:]) != '"'|':'<<8 {
			return start, beforeName
		}
		e.nodes = e.nodes[:id+1]
		*n = node{}
		n.parent, n.name, n.nameLen = object, uint32(start+1), uint32(i-1)
		if i += 2; w[i] == ' ' {
			i++
			e.spaces++
		}

		n.start = uint32(start + int(i))
		switch first := w[i]; {
		case first == '"':
			n.kind = String
			if i = w.plainEnd(i + 1); w[i] != '"' {
				return start + int(i), inString
			}
			i++
		case first-'1' < 9:
			n.kind = Number
			for w[i]-'0' <= 9 && i < 250 {
				i++
			}
			if w[i] != ',' && w[i] != '}' {
				return int(n.start), beforeValue
			}
		default:
			return start + int(i), beforeValue
		}
		start += int(i)
		if n.end = uint32(start); w[i] != ',' {
			return start, afterValue
		}
		n.next = nodeID(id + 1)
		start++
	}
}
