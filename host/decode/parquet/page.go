package parquet

import (
	"hash/crc32"
	"io"
	"math/bits"
	"slices"

	"github.com/parquet-go/parquet-go/format"
)

func (c *chunk) nextPage() {
	c.reader.checkCanceled()
	header, stored := c.readHeader()
	switch header.Type {
	case format.DictionaryPage:
		c.openPage(c.codec, stored, int(header.Size))
		c.readDictionary(header.Dictionary)
	case format.DataPage:
		h := header.V1
		c.openPage(c.codec, stored, int(header.Size))
		c.startPage(h.NumValues, h.Encoding)
		c.readLevelsV1(&c.reps, c.maxRep, h.RepEncoding)
		c.readLevelsV1(&c.defs, c.maxDef, h.DefEncoding)
	case format.DataPageV2:
		h, codec := header.V2, c.codec
		levelsSize := int64(h.RepSize) + int64(h.DefSize)
		if h.RepSize < 0 || h.DefSize < 0 || levelsSize > int64(min(header.Size, header.StoredSize)) {
			fail(brokenf("a page's levels are larger than the page"))
		}
		if h.Compressed.Valid && !h.Compressed.V {
			codec = format.Uncompressed
		}
		levels := over(load(nil, io.NewSectionReader(stored, 0, levelsSize)))
		c.openPage(codec, io.NewSectionReader(stored, levelsSize, stored.Size()-levelsSize), int(header.Size)-int(levelsSize))
		c.startPage(h.NumValues, h.Encoding)
		startLevels(&c.reps, c.maxRep, levels.split(int(h.RepSize)))
		startLevels(&c.defs, c.maxDef, levels)
	case format.IndexPage: // holds no values
	default:
		fail(unsupportedf("page type number %d", header.Type))
	}
}

// readHeader moves past the next page, and returns its header and its body as stored.
func (c *chunk) readHeader() (*pageHeader, *io.SectionReader) {
	file, header := c.reader.file, new(pageHeader)
	n, err := c.reader.metadata.decode(io.NewSectionReader(file, c.offset, file.size-c.offset), header)
	start, size := c.offset+n, int64(header.StoredSize)
	if err != nil || header.Size < 0 || size < 0 || size > file.size-start {
		fail(brokenf("the page header at byte %d is damaged", c.offset))
	}
	if header.CRC.Valid && !c.reader.hasChecksum(io.NewSectionReader(file, start, size), uint32(header.CRC.V)) {
		fail(brokenf("the page at byte %d does not match its checksum", c.offset))
	}
	c.offset = start + size
	return header, io.NewSectionReader(file, start, size)
}

func (r *reader) hasChecksum(stored io.Reader, want uint32) bool {
	sum := crc32.NewIEEE()
	r.codecs.stored = resize(r.codecs.stored, streamBufferSize)
	_, err := io.CopyBuffer(sum, stored, r.codecs.stored)
	return err == nil && sum.Sum32() == want
}

// openPage decompresses a page whole, which is faster, unless memory is short.
func (c *chunk) openPage(codec format.CompressionCodec, stored *io.SectionReader, size int) {
	if codec == format.Uncompressed {
		size = int(stored.Size())
	}
	r := c.reader
	c.streamSize = min(streamSize(codec), size+lightStreamSize)
	crowded := size > max(cap(c.buffer), c.streamSize) && r.held+size > r.budget.resident*3/8
	if c.streamSize > 0 && size > 0 && (size > r.budget.page || crowded) {
		c.buffer = nil
		c.page.stream(openStream(codec, stored, size), int64(size), streamBufferSize)
		return
	}
	c.buffer = resize(c.buffer, size)
	if c.page = (window{data: c.buffer}); size > 0 {
		r.codecs.decompress(codec, c.buffer, stored)
	}
}

func (c *chunk) startPage(count int32, encoding format.Encoding) {
	if count < 0 || int64(count) > c.left {
		fail(brokenf("a page claims more values than its column has"))
	}
	c.left -= int64(count)
	c.inPage, c.encoding, c.started, c.values = int(count), encoding, false, nil
}

func (c *chunk) readLevelsV1(levels *runs, maxLevel uint8, encoding format.Encoding) {
	switch {
	case maxLevel == 0:
	case encoding == format.RLE:
		startLevels(levels, maxLevel, c.page.split(c.page.length()))
	case encoding == format.BitPacked:
		startLevels(levels, maxLevel, bitPackedAsRuns(&c.page, c.inPage, bits.Len8(maxLevel)))
	default:
		fail(unsupportedf("encoding number %d for levels", encoding))
	}
}

func startLevels(levels *runs, maxLevel uint8, in *window) {
	if maxLevel > 0 {
		levels.reset(in, bits.Len8(maxLevel))
	}
}

// readDictionary renders each of the dictionary's values once.
func (c *chunk) readDictionary(header dictionaryPage) {
	if header.Encoding != format.Plain && header.Encoding != plainDictionary {
		fail(unsupportedf("encoding number %d for a dictionary", header.Encoding))
	}
	next := newValues(format.Plain, c.physical, &c.page)
	expected := int(min(c.page.remaining(), int64(c.reader.budget.resident))) // growing step by step leaves much garbage
	c.dictionary, c.bounds = slices.Grow(c.dictionary[:0], expected), append(c.bounds[:0], 0)
	for range header.NumValues {
		c.dictionary = c.appendValue(c.dictionary, next())
		c.bounds = append(c.bounds, uint32(len(c.dictionary)))
		checkPieceSize(len(c.dictionary) + 4*len(c.bounds))
	}
}
