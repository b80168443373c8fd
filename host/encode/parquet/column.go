package parquet

import (
	"bytes"
	"errors"
	"math"
	"slices"
	"sync"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/encoding"
	"github.com/parquet-go/parquet-go/encoding/plain"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"
)

const (
	// A page this small, as in a sparse column, is not yet worth a header.
	maxSmallPageSize   = 4 << 10
	maxSmallPageLevels = 64 << 10
	// maxBoundSize keeps long strings out of the footer's statistics.
	maxBoundSize = 256
)

// A column turns one leaf's levels and values into pages.
type column struct {
	path    []string
	typ     parquet.Type
	ordered bool // whether a minimum and a maximum mean anything

	// The page being filled.
	reps, defs levels
	values     vector

	chunk chunk
}

// A chunk is a column's part of the row group being filled.
type chunk struct {
	pages    [][]byte
	meta     format.ColumnMetaData
	min, max parquet.Value

	// Pages refer to the dictionary until it stops paying, and are plain from then on.
	dictionary dictionary
	indexed    bool // some page refers to the dictionary
	plain      bool
}

func (c *column) addLevels(rep, def uint8) {
	c.defs.add(def)
	if c.reps.highest > 0 {
		c.reps.add(rep)
	}
}

// pageBuffers is the room that encoding a page takes.
type pageBuffers struct {
	indexes                   []int32
	part, body, packed, flags []byte
	header                    bytes.Buffer
}

var pageBufferPool = sync.Pool{New: func() any { return new(pageBuffers) }}

func (c *column) pageSize() int { return len(c.reps.runs) + len(c.defs.runs) + len(c.values.data) }

// endPage encodes the page being filled, unless that is still small. With last it completes the chunk.
func (c *column) endPage(codec codec, last bool) error {
	b := pageBufferPool.Get().(*pageBuffers)
	defer pageBufferPool.Put(b)
	if err := errors.Join(c.reps.pack(b), c.defs.pack(b)); err != nil {
		return err
	}
	if last && c.defs.count > 0 || c.pageSize() > maxSmallPageSize || c.defs.count > maxSmallPageLevels {
		if err := c.encodeDataPage(b, codec, last); err != nil {
			return err
		}
		c.reps.reset()
		c.defs.reset()
		c.values.reset()
	}
	if last && c.chunk.indexed {
		return c.encodeDictionaryPage(b, codec)
	}
	return nil
}

func (c *column) encodeDataPage(b *pageBuffers, codec codec, last bool) (err error) {
	b.body = c.defs.appendTo(c.reps.appendTo(b.body[:0]))
	valueEncoding := format.RLEDictionary
	if c.index(b, last) {
		b.part, err = parquet.RLEDictionary.EncodeInt32(b.part, b.indexes)
	} else {
		valueEncoding = format.Plain
		err = c.encodePlain(b, &c.values)
	}
	if err != nil {
		return err
	}
	b.body = append(b.body, b.part...)

	c.chunk.meta.NumValues += int64(c.defs.count)
	c.chunk.meta.Statistics.NullCount += int64(c.defs.count - c.values.len())
	return c.chunk.addPage(b, codec, b.body, &format.PageHeader{
		Type: format.DataPage,
		DataPageHeader: thrift.New(format.DataPageHeader{
			NumValues:               int32(c.defs.count),
			Encoding:                valueEncoding,
			DefinitionLevelEncoding: format.RLE,
			RepetitionLevelEncoding: format.RLE,
			Statistics:              format.Statistics{NullCount: int64(c.defs.count - c.values.len())},
		}),
	}, valueEncoding)
}

func (c *column) encodeDictionaryPage(b *pageBuffers, codec codec) error {
	entries := &c.chunk.dictionary.entries
	if err := c.encodePlain(b, entries); err != nil {
		return err
	}
	return c.chunk.addPage(b, codec, b.part, &format.PageHeader{
		Type: format.DictionaryPage,
		DictionaryPageHeader: thrift.New(format.DictionaryPageHeader{
			NumValues: int32(entries.len()),
			Encoding:  format.Plain,
		}),
	}, format.Plain)
}

// index fills b.indexes with the page's places in the dictionary, if that pays.
func (c *column) index(b *pageBuffers, last bool) bool {
	chunk := &c.chunk
	if chunk.plain || c.values.len() == 0 || c.typ.Kind() == parquet.Boolean {
		return false
	}
	b.indexes = slices.Grow(b.indexes[:0], c.values.len())[:c.values.len()]
	added := chunk.dictionary.add(b.indexes, &c.values, c.typ.Kind() == parquet.Int64 || c.typ.Kind() == parquet.Double)
	use := added && (chunk.indexed || chunk.dictionary.pays(&c.values, last))
	chunk.indexed, chunk.plain = chunk.indexed || use, !use || chunk.dictionary.full()
	if !chunk.indexed {
		chunk.dictionary = dictionary{}
	}
	return use
}

// encodePlain leaves the values in b.part. Each value of a chunk passes here
// once, in a page or in the dictionary, so this is where the bounds are found.
func (c *column) encodePlain(b *pageBuffers, v *vector) (err error) {
	data := v.data
	if c.typ.Kind() == parquet.Boolean {
		b.flags = b.flags[:0]
		for i, flag := range v.data {
			b.flags = plain.AppendBoolean(b.flags, i, flag != 0)
		}
		data = b.flags
	}
	values := c.typ.NewValues(data, v.offsets)
	if c.ordered && v.len() > 0 {
		c.widenBounds(values, v.len())
	}
	b.part, err = c.typ.Encode(b.part[:0], values, &parquet.Plain)
	return err
}

func (c *column) widenBounds(values encoding.Values, count int) {
	low, high, _ := c.typ.NewPage(0, count, values).Bounds()
	if c.chunk.min.IsNull() || c.typ.Compare(low, c.chunk.min) < 0 {
		c.chunk.min = low.Clone()
	}
	if c.chunk.max.IsNull() || c.typ.Compare(high, c.chunk.max) > 0 {
		c.chunk.max = high.Clone()
	}
}

func (c *chunk) addPage(b *pageBuffers, codec codec, body []byte, header *format.PageHeader, values format.Encoding) (err error) {
	if b.packed, err = codec.Encode(b.packed[:0], body); err != nil {
		return err
	}
	header.UncompressedPageSize, header.CompressedPageSize = int32(len(body)), int32(len(b.packed))
	b.header.Reset()
	if err := thrift.NewEncoder(new(thrift.CompactProtocol).NewWriter(&b.header)).Encode(header); err != nil {
		return err
	}
	c.pages = append(c.pages, bytes.Join([][]byte{b.header.Bytes(), b.packed}, nil))
	c.meta.TotalUncompressedSize += int64(b.header.Len() + len(body))
	c.meta.TotalCompressedSize += int64(b.header.Len() + len(b.packed))
	c.countPage(header.Type, values)
	return nil
}

// countPage keeps the record by which readers know that a dictionary holds all of a chunk's values.
func (c *chunk) countPage(page format.PageType, values format.Encoding) {
	for i := range c.meta.EncodingStats {
		if s := &c.meta.EncodingStats[i]; s.PageType == page && s.Encoding == values {
			s.Count++
			return
		}
	}
	c.meta.EncodingStats = append(c.meta.EncodingStats, format.PageEncodingStats{PageType: page, Encoding: values, Count: 1})
}

// size is the memory that the column holds for the row group.
func (c *column) size() int64 {
	return c.chunk.meta.TotalCompressedSize + int64(c.chunk.dictionary.size()+c.pageSize())
}

// takeChunk gives a completed chunk's pages in file order, and describes them as lying at offset.
func (c *column) takeChunk(offset int64, codec format.CompressionCodec) ([][]byte, format.ColumnMetaData) {
	pages, meta := c.chunk.pages, c.chunk.meta
	meta.Type, meta.PathInSchema, meta.Codec = *c.typ.PhysicalType(), c.path, codec
	meta.Encoding, meta.DataPageOffset = []format.Encoding{format.Plain, format.RLE}, offset
	if c.chunk.indexed {
		last := len(pages) - 1
		pages = append([][]byte{pages[last]}, pages[:last]...)
		meta.Encoding = append(meta.Encoding, format.RLEDictionary)
		meta.DictionaryPageOffset, meta.DataPageOffset = offset, offset+int64(len(pages[0]))
	}
	meta.Statistics.MinValue, meta.Statistics.MaxValue = c.chunk.bounds()
	c.chunk = chunk{dictionary: c.chunk.dictionary.emptied()}
	return pages, meta
}

func (c *chunk) bounds() (low, high []byte) {
	if c.min.IsNull() {
		return nil, nil
	}
	// The format asks that a zero bound take in both zeros.
	if c.min.Kind() == parquet.Double && c.min.Double() == 0 {
		c.min = parquet.DoubleValue(math.Copysign(0, -1))
	}
	if c.max.Kind() == parquet.Double && c.max.Double() == 0 {
		c.max = parquet.DoubleValue(0)
	}
	// An empty string is a bound, and nil is none.
	low, high = c.min.AppendBytes([]byte{}), c.max.AppendBytes([]byte{})
	if max(len(low), len(high)) > maxBoundSize {
		return nil, nil
	}
	return low, high
}
