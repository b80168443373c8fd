package parquet

import (
	"encoding/binary"
	"math/bits"

	"github.com/parquet-go/parquet-go/encoding/rle"
)

// levels are the repetition and definition levels that say where in the rows a
// field's slots lie. They follow from those of its parent.
type levels struct {
	runs []run
	// rep counts the lists around the field. Entries below def are places that it does not reach.
	rep, def uint8
}

type run struct {
	rep, def uint8
	count    int32
}

func rowLevels(rows int) levels { return levels{runs: []run{{count: int32(rows)}}} }

func (l *levels) add(rep, def uint8, count int) {
	if last := len(l.runs) - 1; last >= 0 && l.runs[last].rep == rep && l.runs[last].def == def {
		l.runs[last].count += int32(count)
	} else if count > 0 {
		l.runs = append(l.runs, run{rep, def, int32(count)})
	}
}

// defined goes from the levels of a field's slots to those of its values.
func (l levels) defined(filled presence) levels {
	values, slots := levels{rep: l.rep, def: l.def + 1}, slotReader{rest: filled}
	for _, r := range l.runs {
		for left := int(r.count); left > 0; {
			n, def := left, r.def
			if def == l.def {
				var isFilled bool
				if n, isFilled = slots.take(left); isFilled {
					def++
				}
			}
			values.add(r.rep, def, n)
			left -= n
		}
	}
	return values
}

// repeated goes from the levels of a list's arrays to those of its element's slots.
func (l levels) repeated(lengths []byte) levels {
	slots := levels{rep: l.rep + 1, def: l.def + 1}
	for _, r := range l.runs {
		if r.def < l.def {
			slots.add(r.rep, r.def, int(r.count))
			continue
		}
		for range r.count {
			if length := takeUvarint(&lengths); length == 0 {
				slots.add(r.rep, l.def, 1)
			} else {
				slots.add(r.rep, slots.def, 1)
				slots.add(slots.rep, slots.def, length-1)
			}
		}
	}
	return slots
}

// count gives the number of entries, and of those that are values.
func (l levels) count() (entries, values int) {
	for _, r := range l.runs {
		if entries += int(r.count); r.def == l.def {
			values += int(r.count)
		}
	}
	return entries, values
}

// takePage moves the levels of some values, and of the nulls that end their last
// row, to b.body. The last page takes all that are left. It returns how many it took.
func (l *levels) takePage(b *pageBuffers, values int, last bool) (entries int, err error) {
	b.reps.start(l.rep)
	b.defs.start(l.def)
	for len(l.runs) > 0 {
		r := &l.runs[0]
		if values == 0 && !last && (r.rep == 0 || r.def == l.def) {
			break
		}
		n := int(r.count)
		if r.def == l.def {
			n = min(n, values)
			values -= n
		}
		b.reps.add(r.rep, n)
		b.defs.add(r.def, n)
		entries += n
		if r.count -= int32(n); r.count == 0 {
			l.runs = l.runs[1:]
		}
	}
	if b.body, err = b.reps.appendTo(b.body[:0]); err == nil {
		b.body, err = b.defs.appendTo(b.body)
	}
	return entries, err
}

// A levelWriter encodes a page's repetition or definition levels.
type levelWriter struct {
	width         int // if 0, pages hold none
	fresh         []uint8
	encoded, part []byte
	err           error
}

func (w *levelWriter) start(highest uint8) {
	w.width, w.fresh, w.encoded, w.err = bits.Len8(highest), w.fresh[:0], w.encoded[:0], nil
}

func (w *levelWriter) add(level uint8, count int) {
	const longRun, maxFresh = 256, 64 << 10
	switch {
	case w.width == 0:
	case count >= longRun:
		w.pack()
		w.encoded = append(binary.AppendUvarint(w.encoded, uint64(count)<<1), level)
	default:
		at := len(w.fresh)
		w.fresh = withRoom(w.fresh, count+8)[:at+count]
		for ; at < len(w.fresh); at += 8 {
			words.PutUint64(w.fresh[at:at+8], uint64(level)*eachByte)
		}
		if len(w.fresh) >= maxFresh {
			w.pack()
		}
	}
}

// pack encodes the fresh levels. The encoder pads nothing, so its outputs can be joined.
func (w *levelWriter) pack() {
	if len(w.fresh) > 0 && w.err == nil {
		w.part, w.err = (&rle.Encoding{BitWidth: w.width}).EncodeLevels(w.part, w.fresh)
		w.encoded = append(w.encoded, w.part...)
	}
	w.fresh = w.fresh[:0]
}

func (w *levelWriter) appendTo(page []byte) ([]byte, error) {
	if w.width == 0 {
		return page, nil
	}
	w.pack()
	return append(binary.LittleEndian.AppendUint32(page, uint32(len(w.encoded))), w.encoded...), w.err
}
