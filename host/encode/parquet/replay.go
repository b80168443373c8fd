package parquet

import (
	"bytes"
	"encoding/binary"
	"slices"
	"strconv"

	"github.com/klauspost/compress/s2"
	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/format"

	"github.com/bucketline/bucketline/host/event"
)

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

// reopen turns the chunk, if there is one, back into values that can be read.
func (f *field) reopen(codec codec) error {
	for _, p := range f.chunk.pages {
		body, err := codec.Decode(nil, slices.Concat(p.front[p.headerSize:], p.back))
		if err != nil {
			return err
		}
		if p.kind == format.DictionaryPage {
			f.values.dictionary.entries = body
		} else {
			values := bytes.Clone(s2.EncodeSnappy(nil, body[p.levelsSize:]))
			f.values.segments = append(f.values.segments, segment{int(p.count), p.encoding == format.RLEDictionary, values})
		}
	}
	f.chunk = chunk{}
	return nil
}

// A valueReader gives a vector's values back, a segment at a time.
type valueReader struct {
	rest    vector
	width   width
	entries [][]byte
	indexes []int32
	plain   []byte
}

func (f *field) readValues() *valueReader {
	r := &valueReader{rest: f.values, width: widthOf(f.parquetType())}
	for entries := f.values.dictionary.entries; len(entries) > 0; {
		size := r.width.first(entries)
		r.entries, entries = append(r.entries, entries[:size]), entries[size:]
	}
	return r
}

// next gives a value without its length.
func (r *valueReader) next() (value []byte, err error) {
	if len(r.indexes) == 0 && len(r.plain) == 0 {
		if err := r.load(); err != nil {
			return nil, err
		}
	}
	if len(r.indexes) > 0 {
		value, r.indexes = r.entries[r.indexes[0]], r.indexes[1:]
	} else {
		size := r.width.first(r.plain)
		value, r.plain = r.plain[:size], r.plain[size:]
	}
	if r.width == textWidth {
		value = value[lengthSize:]
	}
	return value, nil
}

func (r *valueReader) load() error {
	if len(r.rest.segments) == 0 {
		r.plain = r.rest.fresh
		return nil
	}
	s := r.rest.segments[0]
	r.rest.segments = r.rest.segments[1:]
	data, err := s2.Decode(nil, s.snappy)
	switch {
	case err != nil:
		return err
	case s.indexed:
		if r.indexes, err = parquet.RLEDictionary.DecodeInt32(nil, data); err != nil {
			return err
		}
		r.indexes = r.indexes[:s.count]
	case r.width == 1:
		for i := range s.count {
			r.plain = append(r.plain, data[i/8]>>(i%8)&1)
		}
	default:
		r.plain = data
	}
	return nil
}
