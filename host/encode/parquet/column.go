package parquet

import (
	"bytes"
	"encoding/binary"
	"math"
	"math/bits"
	"slices"
	"sync"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/encoding"
	"github.com/parquet-go/parquet-go/encoding/plain"
	"github.com/parquet-go/parquet-go/encoding/rle"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"
)

// maxBoundSize keeps long strings out of the footer's statistics.
const maxBoundSize = 256

// A column turns one leaf's levels and values into pages.
type column struct {
	path           []string
	typ            parquet.Type
	ordered        bool // whether a minimum and a maximum mean anything
	maxRep, maxDef uint8

	// The page being filled.
	reps, defs []uint8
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

// A vector holds values end to end, the way parquet-go's encoders take them.
type vector struct {
	data    []byte
	offsets []uint32 // one more than there are values
}

func (v *vector) reset()          { v.data, v.offsets = v.data[:0], append(v.offsets[:0], 0) }
func (v *vector) len() int        { return len(v.offsets) - 1 }
func (v *vector) at(i int) []byte { return v.data[v.offsets[i]:v.offsets[i+1]] }

// endValue makes a value of what has been appended to data since the last one.
func (v *vector) endValue() { v.offsets = append(v.offsets, uint32(len(v.data))) }

func (c *column) addLevels(rep, def uint8) {
	c.defs = append(c.defs, def)
	if c.maxRep > 0 {
		c.reps = append(c.reps, rep)
	}
}

// pageBuffers is the room that encoding a page takes.
type pageBuffers struct {
	indexes                   []int32
	part, body, packed, flags []byte
	header                    bytes.Buffer
}

var pageBufferPool = sync.Pool{New: func() any { return new(pageBuffers) }}

// endPage encodes the page being filled. With last it also completes the chunk.
func (c *column) endPage(codec codec, last bool) error {
	b := pageBufferPool.Get().(*pageBuffers)
	defer pageBufferPool.Put(b)
	if len(c.defs) > 0 {
		if err := c.encodeDataPage(b, codec, last); err != nil {
			return err
		}
		c.reps, c.defs = c.reps[:0], c.defs[:0]
		c.values.reset()
	}
	if last && c.chunk.indexed {
		return c.encodeDictionaryPage(b, codec)
	}
	return nil
}

func (c *column) encodeDataPage(b *pageBuffers, codec codec, last bool) (err error) {
	b.body = b.body[:0]
	if err := b.appendLevels(c.reps, c.maxRep); err != nil {
		return err
	}
	if err := b.appendLevels(c.defs, c.maxDef); err != nil {
		return err
	}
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

	c.chunk.meta.NumValues += int64(len(c.defs))
	c.chunk.meta.Statistics.NullCount += int64(len(c.defs) - c.values.len())
	return c.chunk.addPage(b, codec, b.body, &format.PageHeader{
		Type: format.DataPage,
		DataPageHeader: thrift.New(format.DataPageHeader{
			NumValues:               int32(len(c.defs)),
			Encoding:                valueEncoding,
			DefinitionLevelEncoding: format.RLE,
			RepetitionLevelEncoding: format.RLE,
			Statistics:              format.Statistics{NullCount: int64(len(c.defs) - c.values.len())},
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

func (b *pageBuffers) appendLevels(levels []uint8, highest uint8) (err error) {
	if highest == 0 {
		return nil
	}
	runs := rle.Encoding{BitWidth: bits.Len8(highest)}
	b.part, err = runs.EncodeLevels(b.part, levels)
	b.body = append(binary.LittleEndian.AppendUint32(b.body, uint32(len(b.part))), b.part...)
	return err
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

// size is the memory that the chunk holds.
func (c *chunk) size() int64 { return c.meta.TotalCompressedSize + int64(c.dictionary.size()) }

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
	c.chunk = chunk{}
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
