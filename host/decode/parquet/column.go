package parquet

// An entry is one value of a column, or the mark of a null or an empty list on the way to it.
type entry struct {
	start, end uint32 // of its JSON in the batch's text
	rep, def   uint8  // the repetition and definition levels
}

type batch struct {
	entries []entry
	text    []byte
}

// columnType is what the schema says about a column.
type columnType struct {
	name           string
	physical       physicalType
	render         renderer
	maxRep, maxDef uint8
}

// A column is a cursor on the entries of one leaf of the schema.
type column struct {
	batch
	at    int
	ended bool // the batch holds only a mark that ends every list
	columnType

	reader  *reader
	chunk   *chunk
	spilled *spilledChunk // replaces chunk for the rest of a row group
	held    int           // its share of reader.held
}

func (c *column) open(meta chunkMeta) {
	if c.chunk == nil {
		c.chunk = &chunk{columnType: &c.columnType, reader: c.reader}
	}
	c.chunk.open(meta)
	c.spilled, c.ended, c.at = nil, false, len(c.entries)
}

func (c *column) peek() entry {
	if c.at == len(c.entries) {
		c.fill()
	}
	return c.entries[c.at]
}

// take moves past an entry and returns its text, which is empty for a null and valid until the
// column's next use.
func (c *column) take() []byte {
	e := c.peek()
	if c.ended {
		fail(brokenf("column %q has fewer values than its row group has rows", c.name))
	}
	c.at++
	return c.text[e.start:e.end]
}

func (c *column) fill() {
	r := c.reader
	r.filling = c
	r.checkCanceled()
	if c.spilled == nil {
		c.batch = c.chunk.nextBatch(c.entries[:0])
		grew := c.hold(c.chunk.memory())
		if grew && r.held > r.budget.resident && c.held > r.budget.resident/len(r.columns) {
			c.spilled, c.chunk = r.spill.write(c.batch, c.chunk), nil
		}
	}
	if c.spilled != nil {
		c.batch = c.spilled.nextBatch(c.entries[:0])
		c.hold(c.spilled.memory())
	}
	if r.held > maxHeld {
		fail(unsupportedf("values that together are over the limit of %d MiB", maxHeld>>20))
	}
	if c.at, c.ended = 0, len(c.entries) == 0; c.ended {
		c.entries = append(c.entries, entry{})
	}
	r.filling = nil
}

func (c *column) hold(size int) (grew bool) {
	grew = size > c.held
	c.reader.held += size - c.held
	c.held = size
	return grew
}

// batchTextSize is the amount of text that ends a batch early.
func (r *reader) batchTextSize() int { return 32 * r.batchSize }

func (r *reader) checkCanceled() {
	if err := r.ctx.Err(); err != nil {
		fail(err)
	}
}
