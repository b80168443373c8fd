package parquet

import (
	"hash/crc32"
	"io"
	"math/bits"
	"slices"

	"github.com/parquet-go/parquet-go/format"
)

// plainDictionary is the older name for both a dictionary's values and the indexes into it.
const plainDictionary = format.PlainDictionary //nolint:staticcheck // deprecated for writers, but many still use it

// A chunk reads one column of one row group, page by page.
type chunk struct {
	*columnType
	reader *reader

	codec  format.CompressionCodec
	offset int64 // of the next page
	left   int64 // entries in the pages from there on

	buffer     []byte // for pages that are decompressed whole
	page       window
	streamSize int // the memory of the page's decompressor
	inPage     int // entries left
	reps, defs runs
	encoding   format.Encoding
	started    bool // the decoder of values is set up; a page of nulls may have nothing for it
	values     values
	indexes    runs

	dictionary []byte   // its values, as JSON
	bounds     []uint32 // value i lies between bounds[i] and bounds[i+1]
	text       []byte   // the values of the latest batch, when they are not the dictionary's
}

func (c *chunk) open(meta chunkMeta) {
	c.codec, c.offset, c.left = meta.Codec, meta.start(), meta.NumValues
	c.inPage, c.dictionary, c.bounds = 0, c.dictionary[:0], c.bounds[:0]
}

func (c *chunk) memory() int {
	size := cap(c.buffer) + cap(c.dictionary) + 4*cap(c.bounds) + cap(c.text) + c.reps.memory() + c.defs.memory()
	if c.page.source != nil {
		size += c.streamSize + cap(c.page.data) + cap(c.page.captured)
	}
	if s, ok := c.page.source.(*snappyStream); ok {
		size += max(cap(s.out)-lightStreamSize, 0)
	}
	return size
}

// nextBatch appends the next few entries, or none at the chunk's end.
func (c *chunk) nextBatch(entries []entry) batch {
	for c.inPage == 0 {
		if c.left <= 0 {
			return batch{entries: entries}
		}
		c.nextPage()
	}
	indexed := c.encoding == format.RLEDictionary || c.encoding == plainDictionary
	count, textLimit := min(c.inPage, c.reader.batchSize), c.reader.batchTextSize()
	c.text, entries = emptied(c.text, textLimit), slices.Grow(entries, count)
	for len(entries) < count && len(c.text) < textLimit {
		rep, def := c.reps.next(), c.defs.next()
		if rep > uint32(c.maxRep) || def > uint32(c.maxDef) {
			fail(brokenf("a value is nested deeper than the schema allows"))
		}
		// Levels mostly come in long runs, whose values are then taken together.
		run := entries[len(entries):count]
		run = run[:1+min(c.reps.repeats, c.defs.repeats, uint64(len(run)-1))]
		e := entry{rep: uint8(rep), def: uint8(def)}
		if e.def == c.maxDef && !c.started {
			c.startValues(indexed)
		}
		switch {
		case e.def < c.maxDef:
			for i := range run {
				run[i] = e
			}
		case indexed:
			c.lookUp(run, e)
		default:
			run = c.renderValues(run, e, textLimit)
		}
		c.reps.repeats -= uint64(len(run) - 1)
		c.defs.repeats -= uint64(len(run) - 1)
		entries = entries[:len(entries)+len(run)]
	}
	c.inPage -= len(entries)
	if indexed {
		return batch{entries: entries, text: c.dictionary}
	}
	return batch{entries: entries, text: c.text}
}

func (c *chunk) startValues(indexed bool) {
	if c.started = true; indexed {
		c.indexes.reset(&c.page, int(c.page.take(1)[0]))
	} else {
		c.values = newValues(c.encoding, c.physical, &c.page)
	}
}

// lookUp fills run with the next values of the dictionary, at the levels of e.
func (c *chunk) lookUp(run []entry, e entry) {
	for bounds := c.bounds; len(run) > 0; {
		indexes := c.indexes.take(len(run))
		for i, index := range indexes {
			if int64(index)+1 >= int64(len(bounds)) {
				fail(brokenf("a value is not in the dictionary"))
			}
			e.start, e.end = bounds[index], bounds[int64(index)+1]
			run[i] = e
		}
		run = run[len(indexes):]
	}
}

// renderValues is lookUp for values that the page itself holds. It cuts run short when the text is full.
func (c *chunk) renderValues(run []entry, e entry, textLimit int) []entry {
	text := c.text
	for i := range run {
		e.start = uint32(len(text))
		text = c.appendValue(text, c.values())
		e.end = uint32(len(text))
		if run[i] = e; len(text) >= textLimit {
			run = run[:i+1]
			break
		}
	}
	c.text = text
	return run
}

func (c *chunk) appendValue(dst, value []byte) []byte {
	if len(value) > maxRowSize {
		return appendFault(dst, faultTooLarge)
	}
	return c.render(dst, value)
}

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
	crowded := size > max(cap(c.buffer), c.streamSize) && r.held+size > r.budget.resident*3/4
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
