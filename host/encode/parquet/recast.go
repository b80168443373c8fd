package parquet

import (
	"encoding/binary"
	"strconv"

	"github.com/bucketline/bucketline/host/event"
)

// conform gives a row group the columns of the schema that its own has widened to.
func (s *schema) conform(final *schema, codec codec) error {
	if s.extra == nil && final.extra != nil {
		s.addExtra()
	}
	return s.root.conform(&final.root, codec)
}

func (f *field) conform(final *field, codec codec) error {
	if err := f.recast(final.kind, codec); err != nil {
		return err
	}
	switch f.kind {
	case kindList:
		if f.element == nil {
			f.element = new(field)
		}
		return f.element.conform(final.element, codec)
	case kindStruct:
		for i, child := range final.children {
			if i == len(f.children) {
				f.children = append(f.children, new(field))
			}
			if err := f.children[i].conform(child, codec); err != nil {
				return err
			}
		}
	}
	return nil
}

// recast turns what f holds into a wider kind: nulls into anything, integers into
// doubles, or anything into the JSON that it came from.
func (f *field) recast(to kind, codec codec) error {
	const segmentSize = 256 << 10
	if f.kind == to {
		return nil
	}
	old, err := newReplay(f.clone(), codec)
	if err != nil {
		return err
	}
	f.kind, f.notes, f.values, f.chunk = to, nil, vector{}, chunk{}
	f.element, f.children, f.byName, f.folded, f.first = nil, nil, nil, nil, nil
	var text []byte
	for f.count = 0; f.count < old.field.count; {
		if text, err = old.appendJSON(text[:0]); err != nil {
			return err
		}
		if f.count++; to == kindDouble {
			f.addDouble(readNumber(text).double, text)
		} else {
			f.values.addText(text)
		}
		if len(f.values.fresh) >= segmentSize {
			if err := f.cut(false); err != nil {
				return err
			}
		}
	}
	return nil
}

// A replay gives the values of a field back as JSON, using up the field's notes.
type replay struct {
	field    *field
	values   *valueReader
	children []*replay // or a list's element
	played   int

	slots  slotReader
	passed int
}

func newReplay(f *field, codec codec) (*replay, error) {
	if err := f.reopen(codec); err != nil {
		return nil, err
	}
	r := &replay{field: f, values: f.readValues(), slots: slotReader{rest: f.filled}}
	children := f.children
	if f.kind == kindList {
		children = []*field{f.element}
	}
	for _, child := range children {
		played, err := newReplay(child, codec)
		if err != nil {
			return nil, err
		}
		r.children = append(r.children, played)
	}
	return r, nil
}

// appendSlot appends what a slot holds. No filled slot may have been left out before it.
func (r *replay) appendSlot(dst []byte, slot int) ([]byte, error) {
	for r.passed <= slot {
		n, filled := r.slots.take(slot + 1 - r.passed)
		if r.passed += n; filled {
			return r.appendJSON(dst)
		}
	}
	return append(dst, "null"...), nil
}

// appendJSON appends the next value.
func (r *replay) appendJSON(dst []byte) (_ []byte, err error) {
	f := r.field
	switch f.kind {
	case kindStruct:
		dst = append(dst, '{')
		for key := takeUvarint(&f.notes); key > 0 && err == nil; key = takeUvarint(&f.notes) {
			child := r.children[key-1]
			dst, err = child.appendSlot(append(appendComma(dst), child.field.key.text...), r.played)
		}
		r.played++
		return append(dst, '}'), err
	case kindList:
		dst = append(dst, '[')
		for end := r.played + takeUvarint(&f.notes); r.played < end && err == nil; r.played++ {
			dst, err = r.children[0].appendSlot(appendComma(dst), r.played)
		}
		return append(dst, ']'), err
	case kindDouble:
		size := takeUvarint(&f.notes)
		dst, f.notes = append(dst, f.notes[:size]...), f.notes[size:]
		return dst, nil
	}
	switch value, err := r.values.next(); {
	case err != nil:
		return nil, err
	case f.kind == kindString:
		return event.AppendString(dst, value), nil
	case f.kind == kindInt64:
		return strconv.AppendInt(dst, int64(binary.LittleEndian.Uint64(value)), 10), nil
	case f.kind == kindBoolean:
		return strconv.AppendBool(dst, value[0] != 0), nil
	default:
		return append(dst, value...), nil
	}
}
