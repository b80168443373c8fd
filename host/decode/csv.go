package decode

import (
	"bytes"
	"errors"
	"slices"
	"unicode/utf8"

	"github.com/bucketline/bucketline/host/event"
	"github.com/bucketline/bucketline/host/event/csvrow"
)

// fieldsDirective opens the header of a W3C extended log, such as CloudFront's or IIS's.
const fieldsDirective = "#Fields:"

// A csvReader turns rows into JSON objects.
type csvReader struct {
	*window
	options  CSVOptions
	splitter csvrow.Splitter
	// directives says that lines which start with # are not rows.
	directives bool
	columns    columns
	rows       int64
	scratch    []byte
}

// readCSV reads a payload whose name has this ending.
func (d *Decoder) readCSV(w *window, ending string) {
	head, options := w.ahead(readSize), d.options.CSV
	layout := findLayout(head, len(head) < readSize, options, ending)
	d.explainCSV(layout)
	w.newline = layout.newline
	for range layout.preambleLines {
		w.setMark()
		w.passLine()
	}
	c := csvReader{window: w, options: options, splitter: newSplitter(layout.delimiter), directives: layout.directives}
	for _, name := range options.Fields {
		c.columns.add([]byte(name))
	}
	for w.setMark(); w.peek() != endOfText && w.out.err == nil; w.setMark() {
		switch {
		case c.directives && w.peek() == '#':
			c.readDirective()
		case c.atTotals():
			c.passAnnotation("totals")
		case !c.readPlainRow():
			c.readRow()
		}
	}
}

func newSplitter(delimiter byte) csvrow.Splitter {
	return csvrow.Splitter{Delimiter: csvrow.Delimiter(delimiter), Brackets: delimiter == ' '}
}

// readDirective takes the columns from a #Fields: line, which may come again with others.
func (c *csvReader) readDirective() {
	line := c.line
	c.passLine()
	list, isHeader := bytes.CutPrefix(c.held(), []byte(fieldsDirective))
	if !isHeader || len(c.options.Fields) > 0 {
		return
	}
	names := bytes.Fields(list)
	if len(names) > csvrow.MaxFields {
		c.failHeader(line, csvrow.ErrTooWide.Error())
		return
	}
	c.setHeader(line, names)
}

// readHeader takes the columns from the row just split.
func (c *csvReader) readHeader(line int64, fields []csvrow.Field, err error) {
	// A space after each of the header's delimiters is the writer's style, and no part of a value.
	unpadded := func(f csvrow.Field) bool { return f.Quoted || !bytes.HasPrefix(f.Text, []byte(" ")) }
	if len(fields) > 1 && !slices.ContainsFunc(fields[1:], unpadded) {
		c.splitter.Padded = true
		fields, err = c.splitter.Split(trimLineEnd(c.held()))
	}
	if err != nil {
		c.failHeader(line, err.Error())
		return
	}
	names := make([][]byte, len(fields))
	for i, field := range fields {
		names[i] = bytes.TrimSpace(field.Text)
	}
	c.setHeader(line, names)
}

func (c *csvReader) setHeader(line int64, names [][]byte) {
	c.columns = columns{}
	for _, name := range names {
		if !utf8.Valid(name) {
			c.failHeader(line, c.invalidText)
			return
		}
		c.columns.add(name)
	}
}

func (c *csvReader) failHeader(line int64, reason string) {
	c.out.fail(broken("the CSV header on line %d cannot be read: %s", line, reason))
}

var errOversized = errors.New("it is larger than max-record-size")

func (c *csvReader) readRow() {
	line := c.line
	fields, err := c.splitRow()
	if err == nil && !slices.ContainsFunc(fields, func(f csvrow.Field) bool { return !isBlank(f.Text) }) {
		return
	}
	if len(c.columns.keys) == 0 {
		c.readHeader(line, fields, err)
		if c.setMark(); c.atUnits() {
			c.passAnnotation("units")
		}
		return
	}
	c.rows++
	at := event.Position{Line: line, Record: c.rows}
	switch row, fits := c.heldLines(); {
	case !fits:
		c.out.rejectOversized(at)
	case err != nil:
		c.out.reject(at, "the row is not valid CSV: "+err.Error(), row)
	case !utf8.Valid(row):
		c.out.reject(at, c.invalidText, row)
	default:
		c.out.extend(at, c.appendObject(c.out.batch().Text, fields))
	}
}

func isBlank(text []byte) bool {
	return len(text) == 0 || text[0] <= ' ' && len(bytes.TrimSpace(text)) == 0
}

// splitRow moves past a row, which is more than a line if a quoted field holds a line break.
func (c *csvReader) splitRow() ([]csvrow.Field, error) {
	c.passLine()
	if c.dropped {
		return nil, c.passOversizedRow()
	}
	fields, err := c.splitter.Split(trimLineEnd(c.held()))
	// In a log, with its spaces, a row is a line. An open quote there is a client's doing.
	if !errors.Is(err, csvrow.ErrOpenQuote) || c.splitter.Brackets || c.directives || c.overworked() {
		return fields, err
	}
	for errors.Is(err, csvrow.ErrOpenQuote) && c.peek() != endOfText {
		start := c.offset()
		if c.passLine(); c.dropped {
			return nil, c.passOversizedRow()
		}
		// The line starts inside a quoted field, so it splits as if a quote opened it.
		c.scratch = append(append(c.scratch[:0], '"'), c.buf[start-c.base:c.pos]...)
		_, err = c.splitter.Split(trimLineEnd(c.scratch))
	}
	if err == nil {
		return c.splitter.Split(trimLineEnd(c.held()))
	}
	if c.dropped {
		return nil, c.passOversizedRow()
	}
	// The quote was a stray one: it spoils its own line, and the next ones are rows.
	c.rewind()
	c.passLine()
	return nil, csvrow.ErrOpenQuote
}

// passOversizedRow finds the end of a row that is too large to split, by counting its quotes.
func (c *csvReader) passOversizedRow() error {
	for c.drop(); c.droppedQuotes%2 == 1; c.drop() {
		if c.peek() == endOfText {
			c.out.fail(broken("a quote in the row on line %d is never closed, and hides all the rows after it", c.markLine))
			break
		}
		c.passLine()
	}
	return errOversized
}

// appendObject leaves out the columns that a short row lacks, and the empty fields that
// have no name, which are a spreadsheet's padding.
func (c *csvReader) appendObject(json []byte, fields []csvrow.Field) []byte {
	for len(c.columns.keys) < len(fields) {
		c.columns.add(nil)
	}
	start, null := len(json), c.options.NullValue
	for i, key := range c.columns.keys[:len(fields)] {
		switch text := fields[i].Text; {
		case len(text) == 0 && !key.named:
		case isNull(null, text, fields[i].Quoted):
			json = append(append(json, key.label...), "null"...)
		default:
			json = event.AppendString(append(json, key.label...), text)
		}
	}
	json[start] = '{' // in place of the first comma: a row that is not blank has a member
	return append(json, '}')
}

// isNull keeps "" apart from nothing, as databases do when they export.
func isNull(null *string, text []byte, quoted bool) bool {
	return null != nil && string(text) == *null && (len(text) > 0 || !quoted)
}
