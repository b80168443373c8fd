package decode

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/bucketline/bucketline/host/event"
)

// A jsonReader cuts JSON text into values, however they are laid out. Where the text
// is broken, lines and their indentation show where to go on.
type jsonReader struct {
	*window
	decoder *Decoder
	// parquetRow is the number of the row that the text is, if it is one.
	parquetRow int64

	// lineOpensAt is the offset of the latest token that was first on its line, and indent its column.
	lineOpensAt int64
	indent      int
	// outerIndent is the indentation of the top-level value being read.
	outerIndent int
	// count numbers the events since a top-level value last opened a line.
	count int64
}

// An outcome is how reading a value ended.
type outcome int

const (
	valueRead outcome = iota
	// valueBroken leaves the mark at the first text that is not accounted for.
	valueBroken
	// valueAbandoned means that the value stopped at a line's end, and that another starts here.
	valueAbandoned
	fieldMissing
	fieldNotArray
)

func (j *jsonReader) readAll() {
	plain := j.decoder.eventsPath == nil && !j.transcoded
	for j.setMark(); j.skipSpace() != endOfText && j.out.err == nil; j.setMark() {
		if j.opensLine() {
			j.count, j.outerIndent = 0, j.indent
			if plain && j.indent == 0 && j.readPlainLines() {
				continue
			}
		}
		j.setMark()
		line, opener := j.line, j.peek()
		switch j.readOuterValue() {
		case valueBroken:
			continuers := ""
			if opener == '{' || opener == '[' {
				continuers = `"}]`
			}
			j.rejectBroken(j.outerIndent, continuers)
		case valueAbandoned:
			j.out.reject(event.Position{Line: line}, "the JSON array is never closed", nil)
		}
	}
}

func (j *jsonReader) readOuterValue() outcome {
	path := j.decoder.eventsPath
	switch c := j.peek(); {
	case c == '[' && !j.opensArray():
		return valueBroken
	case c == '[' && path == nil:
		return j.readElements()
	case c == '[' && path[0].Kind == event.ByName:
		return j.eachItem(']', valueRead, func(int) outcome { return j.unwrap(path) })
	case c == '[' || c == '{' && path != nil:
		return j.unwrap(path)
	case c != '{':
		return j.readScalarLine()
	}
	at := j.outerPosition()
	if !j.skipValue() {
		return valueBroken
	}
	j.count++
	j.addHeld(at, j.pos-j.mark)
	return valueRead
}

// opensArray tells an array from a line of text such as "[12:00] started".
func (j *jsonReader) opensArray() bool {
	const enough = 256
	line, _, _ := bytes.Cut(j.ahead(enough), []byte("\n"))
	if bytes.HasPrefix(bytes.TrimSpace(line[1:]), []byte("{")) {
		return true
	}
	for values := json.NewDecoder(bytes.NewReader(line)); ; {
		if err := values.Decode(new(json.RawMessage)); err != nil {
			return err == io.EOF || errors.Is(err, io.ErrUnexpectedEOF)
		}
	}
}

// readScalarLine takes a string, number or literal only if it is the rest of its line,
// since a line of text or a piece of a broken value may well start with one.
func (j *jsonReader) readScalarLine() outcome {
	at := j.outerPosition()
	j.passLine()
	j.lineOpensAt, j.indent = j.offset(), 0
	text, fits := j.heldLines()
	switch {
	case !fits:
		j.out.rejectOversized(at)
	case !json.Valid(text):
		return valueBroken
	case j.decoder.eventsPath != nil:
		j.rejectWithoutEvents(at, fieldMissing)
	default:
		j.addJSON(at, bytes.TrimSpace(text))
	}
	return valueRead
}

// readElements makes an event of each element of the array that starts here.
func (j *jsonReader) readElements() outcome {
	for j.pos++; j.out.err == nil; {
		j.setMark()
		opener := j.skipSpace()
		if opener == ']' {
			j.pos++
			j.setMark()
			return valueRead
		}
		if opener == endOfText {
			break
		}
		j.setMark()
		at, ownLine, indent := j.position(), j.opensLine(), j.indent
		closed := j.skipValue()
		size := j.pos - j.mark
		// Only what follows shows that this was an element, not the line after one that was cut.
		switch next := j.skipSpace(); {
		case closed && (next == ',' || next == ']'):
			j.count++
			j.addHeld(at, size)
			if next == ',' {
				j.pos++
			}
		case !ownLine || j.dropped:
			return valueBroken
		case closed && indent <= j.outerIndent:
			j.rewind()
			j.lineOpensAt, j.indent = j.offset(), indent
			return valueAbandoned
		case opener == '[':
			j.rejectBroken(indent, `]`)
		case opener == '{':
			j.rejectBroken(indent, `"}`)
		default:
			j.rejectBroken(indent, "")
		}
	}
	return valueBroken
}

// position is that of the element that starts at the mark.
func (j *jsonReader) position() event.Position {
	if j.parquetRow > 0 {
		return event.Position{Record: j.parquetRow}
	}
	return event.Position{Line: j.markLine, Record: j.count + 1}
}

// outerPosition is like position, but leaves the number out where the line says it all.
func (j *jsonReader) outerPosition() event.Position {
	if j.count == 0 && j.parquetRow == 0 {
		return event.Position{Line: j.markLine}
	}
	return j.position()
}

// addHeld makes a record of size bytes from the mark.
func (j *jsonReader) addHeld(at event.Position, size int) {
	if j.dropped {
		j.out.rejectOversized(at)
		return
	}
	j.addJSON(at, j.held()[:size])
}

// rejectBroken rejects the text from the mark to the end of its line, and the lines that look
// like more of the same value: those indented deeper, and those as deep that start with one
// of continuers. So what is nested in a broken value never becomes an event.
func (j *jsonReader) rejectBroken(indent int, continuers string) {
	at := j.outerPosition()
	j.count++
	if !j.dropped {
		j.rewind()
		j.passLine()
	} else if !j.opensLine() {
		j.passLine()
	}
	for j.continues(indent, continuers) {
		j.passLine()
	}
	j.lineOpensAt, j.indent = j.offset(), 0

	text, fits := j.heldLines()
	reason := "the text is not JSON, or is cut short"
	switch {
	case !fits:
		reason = fmt.Sprintf("the JSON is broken, and the text from here to byte %d is larger than max-record-size", j.offset())
	case len(bytes.TrimSpace(text)) == 0:
		reason = "the JSON value ends before all of its brackets are closed"
	}
	j.out.reject(at, reason, text)
}

func (j *jsonReader) continues(indent int, continuers string) bool {
	const maxIndent = 1 << 10
	line := j.ahead(maxIndent)
	text := bytes.TrimLeft(line, " \t")
	depth := len(line) - len(text)
	return len(text) > 0 && (depth > indent || depth == indent && strings.IndexByte(continuers, text[0]) >= 0)
}
