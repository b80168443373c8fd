package parquet

import (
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
