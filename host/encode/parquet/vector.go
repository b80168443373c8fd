package parquet

import (
	"bytes"
	"encoding/binary"
	"slices"
	"sync"

	"github.com/klauspost/compress/s2"
	"github.com/parquet-go/parquet-go"
)

// A vector holds a column's values for one row group.
type vector struct {
	// fresh holds the values that are in no segment yet, in Parquet's plain encoding
	// but with a byte for each boolean.
	fresh    []byte
	segments []segment
	cutCount int // how many values the segments hold
	cutSize  int

	// Segments refer to the dictionary until it stops paying, and are plain from then on.
	dictionary dictionary
	plain      bool
	bounds     bounds
	// unpacked counts the segments still to be stored as they are, after one that hardly shrank.
	unpacked int
}

// A segment is the values of a page to be. It is made while they are in the
// core's cache, and gets its levels when the row group ends.
type segment struct {
	count   int
	indexed bool
	snappy  []byte
}

func (v *vector) addText(text []byte) {
	room := v.extend(lengthSize + len(text))
	binary.LittleEndian.PutUint32(room, uint32(len(text)))
	copy(room[lengthSize:], text)
}

func (v *vector) addWord(word uint64) { binary.LittleEndian.PutUint64(v.extend(8), word) }

// extend makes room for a value.
func (v *vector) extend(size int) []byte {
	at := len(v.fresh)
	v.fresh = withRoom(v.fresh, size)[:at+size]
	return v.fresh[at:]
}

func (v *vector) addBool(value bool) {
	if value {
		v.fresh = append(v.fresh, 1)
	} else {
		v.fresh = append(v.fresh, 0)
	}
}

func (v *vector) size() int { return len(v.fresh) + v.cutSize + v.dictionary.size() }

// A width is the size of each of a column's values.
type width int

// Text has no one width: each value follows its length.
const textWidth width = 0

const lengthSize = 4

func widthOf(typ parquet.Type) width {
	if typ.Kind() == parquet.ByteArray {
		return textWidth
	}
	if typ.Kind() == parquet.FixedLenByteArray {
		return width(typ.Length())
	}
	return width((typ.Length() + 7) / 8)
}

// first is the size of the first of some values.
func (w width) first(values []byte) int {
	if w == textWidth {
		return lengthSize + int(binary.LittleEndian.Uint32(values))
	}
	return int(w)
}

// pageBuffers is the room that encoding a page takes.
type pageBuffers struct {
	indexes                     []int32
	part, body, packed, scratch []byte
	reps, defs                  levelWriter
	header                      bytes.Buffer
	// trial takes a column's first segment, so that a dictionary that does not pay leaves no garbage.
	trial dictionary
	memo  memo
}

var pageBufferPool = sync.Pool{New: func() any { return new(pageBuffers) }}

// keep drops the values after the first count, which are fresh ones of a row that was given up.
func (f *field) keep(count int) {
	if v := &f.values; count < f.count && len(v.fresh) > 0 {
		size, w := 0, widthOf(f.parquetType())
		for range count - v.cutCount {
			size += w.first(v.fresh[size:])
		}
		v.fresh = v.fresh[:size]
	}
	f.count = count
}

// cut makes a segment of the fresh values. With last it also completes the bounds.
func (f *field) cut(last bool) (err error) {
	v, typ := &f.values, f.parquetType()
	b := pageBufferPool.Get().(*pageBuffers)
	defer pageBufferPool.Put(b)
	if count := f.count - v.cutCount; count > 0 {
		data, w := v.fresh, widthOf(typ)
		indexed := typ.Kind() != parquet.Boolean && v.index(b, data, count, w, last)
		if indexed {
			b.part, err = parquet.RLEDictionary.EncodeInt32(b.part, b.indexes)
			data = b.part
		} else {
			data = b.plain(typ, data)
			f.widenBounds(data, count)
		}
		b.packed = v.compress(b.packed, data)
		v.segments = append(v.segments, segment{count, indexed, bytes.Clone(b.packed)})
		v.cutCount, v.cutSize = f.count, v.cutSize+len(b.packed)
		v.fresh = reuse(v.fresh)
	}
	if last {
		f.widenBounds(v.dictionary.entries, v.dictionary.count)
	}
	return err
}

// compress makes a Snappy block. Random ids are slow to search and give next to nothing,
// so only some of their segments are tried.
func (v *vector) compress(dst, data []byte) []byte {
	const minSaving, pause = 12, 7 // a twelfth
	if v.unpacked > 0 {
		v.unpacked--
		return appendSnappyLiteral(dst[:0], data)
	}
	dst = s2.EncodeSnappy(dst[:cap(dst)], data)
	if len(data)-len(dst) < len(data)/minSaving {
		v.unpacked = pause
	}
	return dst
}

// index fills b.indexes with the values' places in the dictionary, if that pays.
func (v *vector) index(b *pageBuffers, data []byte, count int, w width, last bool) bool {
	if v.plain {
		return false
	}
	b.indexes = slices.Grow(b.indexes[:0], count)[:count]
	if len(v.segments) > 0 {
		v.dictionary.add(b.indexes, data, w, &b.memo)
	} else {
		b.trial.reset(count)
		b.trial.add(b.indexes, data, w, &b.memo)
		if v.plain = !b.trial.pays(count, len(data), w, last); v.plain {
			return false
		}
		v.dictionary = b.trial.clone()
	}
	if v.plain = v.dictionary.full(); v.plain {
		v.dictionary.slots, v.dictionary.edges = nil, nil
	}
	return true
}

// plain gives fresh values as a page holds them.
func (b *pageBuffers) plain(typ parquet.Type, fresh []byte) []byte {
	if typ.Kind() != parquet.Boolean {
		return fresh
	}
	b.part = append(b.part[:0], make([]byte, (len(fresh)+7)/8)...)
	for i, flag := range fresh {
		b.part[i/8] |= flag << (i % 8)
	}
	return b.part
}
