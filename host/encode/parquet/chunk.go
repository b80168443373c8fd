package parquet

import (
	"bytes"
	"slices"

	"github.com/klauspost/compress/s2"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"
)

// A chunk is a column's part of a row group, as the file holds it.
type chunk struct {
	pages []page
	// meta has offsets from the start of the first page.
	meta *format.ColumnMetaData
}

// A page is front and then back. They are apart so that the back can be a segment's bytes, without a copy.
type page struct {
	front, back []byte
	// These say where its values can be found again.
	headerSize, levelsSize int32
	count                  int32
	kind                   format.PageType
	encoding               format.Encoding
}

// encode makes a chunk for each column at or beneath f that has none. The levels are those of f's slots.
func (f *field) encode(codec codec, slots levels) error {
	if f.chunk.meta != nil {
		return nil
	}
	values := slots.defined(f.filled)
	entries, count := values.count()
	f.keep(count)
	switch f.kind {
	case kindStruct:
		return encodeAll(f.children, codec, values)
	case kindList:
		return f.element.encode(codec, values.repeated(f.notes))
	}
	return f.encodeChunk(codec, values, entries)
}

func encodeAll(fields []*field, codec codec, slots levels) error {
	return inParallel(len(fields), sizeOf(fields), func(i int) error { return fields[i].encode(codec, slots) })
}

func (f *field) encodeChunk(codec codec, l levels, entries int) error {
	if err := f.cut(true); err != nil {
		return err
	}
	b := pageBufferPool.Get().(*pageBuffers)
	defer pageBufferPool.Put(b)
	v, c := &f.values, &f.chunk
	c.pages = make([]page, 0, len(v.segments)+1)
	c.meta = &format.ColumnMetaData{
		Type:       *f.parquetType().PhysicalType(),
		Codec:      codec.CompressionCodec(),
		Encoding:   []format.Encoding{format.Plain, format.RLE},
		NumValues:  int64(entries),
		Statistics: format.Statistics{NullCount: int64(entries - f.count)},
	}
	c.meta.Statistics.MinValue, c.meta.Statistics.MaxValue = v.bounds.encode()

	if v.dictionary.count > 0 {
		if err := c.addDictionaryPage(b, codec, &v.dictionary); err != nil {
			return err
		}
	}
	if len(v.segments) == 0 {
		v.segments = []segment{{snappy: s2.EncodeSnappy(nil, nil)}}
	}
	for i, s := range v.segments {
		entries, err := l.takePage(b, s.count, i == len(v.segments)-1)
		if err != nil {
			return err
		}
		if err := c.addDataPage(b, codec, s, entries); err != nil {
			return err
		}
	}
	f.values = vector{fresh: v.fresh}
	return nil
}

func (c *chunk) addDictionaryPage(b *pageBuffers, codec codec, d *dictionary) (err error) {
	if b.packed, err = codec.Encode(b.packed[:0], d.entries); err != nil {
		return err
	}
	p := page{back: bytes.Clone(b.packed), count: int32(d.count), kind: format.DictionaryPage, encoding: format.Plain}
	err = c.addPage(b, p, &format.PageHeader{
		UncompressedPageSize: int32(len(d.entries)),
		DictionaryPageHeader: thrift.New(format.DictionaryPageHeader{NumValues: int32(d.count), Encoding: format.Plain}),
	})
	c.meta.Encoding, c.meta.DataPageOffset = append(c.meta.Encoding, format.RLEDictionary), c.meta.TotalCompressedSize
	return err
}

// addDataPage adds a page of the levels in b.body and the segment.
func (c *chunk) addDataPage(b *pageBuffers, codec codec, s segment, entries int) error {
	p := page{levelsSize: int32(len(b.body)), count: int32(s.count), kind: format.DataPage, encoding: format.Plain}
	if s.indexed {
		p.encoding = format.RLEDictionary
	}
	size, err := b.compress(&p, codec, s.snappy)
	if err != nil {
		return err
	}
	return c.addPage(b, p, &format.PageHeader{
		UncompressedPageSize: int32(size),
		DataPageHeader: thrift.New(format.DataPageHeader{
			NumValues:               int32(entries),
			Encoding:                p.encoding,
			DefinitionLevelEncoding: format.RLE,
			RepetitionLevelEncoding: format.RLE,
			Statistics:              format.Statistics{NullCount: int64(entries - s.count)},
		}),
	})
}

// addPage puts the header before a page that holds only its body.
func (c *chunk) addPage(b *pageBuffers, p page, header *format.PageHeader) error {
	header.Type, header.CompressedPageSize = p.kind, int32(len(p.front)+len(p.back))
	b.header.Reset()
	if err := thrift.NewEncoder(new(thrift.CompactProtocol).NewWriter(&b.header)).Encode(header); err != nil {
		return err
	}
	p.front, p.headerSize = slices.Concat(b.header.Bytes(), p.front), int32(b.header.Len())
	c.pages = append(c.pages, p)
	c.meta.TotalUncompressedSize += int64(b.header.Len()) + int64(header.UncompressedPageSize)
	c.meta.TotalCompressedSize += int64(len(p.front) + len(p.back))
	c.countPage(p)
	return nil
}

// countPage keeps the record by which readers know that a dictionary holds all of a chunk's values.
func (c *chunk) countPage(p page) {
	for i := range c.meta.EncodingStats {
		if s := &c.meta.EncodingStats[i]; s.PageType == p.kind && s.Encoding == p.encoding {
			s.Count++
			return
		}
	}
	c.meta.EncodingStats = append(c.meta.EncodingStats, format.PageEncodingStats{PageType: p.kind, Encoding: p.encoding, Count: 1})
}
