package decode

import (
	"bytes"
	"encoding/binary"
	"slices"
	"unicode/utf8"

	"github.com/bucketline/bucketline/host/event"
)

// readPlainRow is the fast way through CSV. It takes a row that is one line and needs no
// escapes, as nearly all are, and leaves any other to readRow, which would give the same result.
func (c *csvReader) readPlainRow() bool {
	text := c.unread()
	length := bytes.IndexByte(text, c.newline) + 1
	// Copying by words reads a little past the row.
	if length == 0 || length+wordSize > len(text) || len(c.columns.keys) == 0 || c.splitter.Padded {
		return false
	}
	row := trimLineEnd(text[:length])
	if len(row) > c.out.maxSize || !utf8.Valid(row) {
		return false
	}
	b := c.out.batch()
	b.Text = slices.Grow(b.Text, len(row)+c.columns.room)
	size := c.convertPlainRow(b.Text[len(b.Text):cap(b.Text)], text, len(row))
	if size == 0 {
		return false
	}
	c.rows++
	c.out.extend(event.Position{Line: c.line, Record: c.rows}, b.Text[:len(b.Text)+size])
	c.pos += length
	c.line++
	return true
}

// convertPlainRow writes text[:end] to json as an object, and returns its size, or 0 if the row is not plain.
func (c *csvReader) convertPlainRow(json, text []byte, end int) int {
	delimiter, null := byte(c.splitter.Delimiter), c.options.NullValue
	n, i, filled := 0, 0, false
	for k := range c.columns.keys {
		key := &c.columns.keys[k]
		member := n
		if len(key.label) <= shortLabel {
			*(*[shortLabel]byte)(json[n:]) = key.short // one move, where copy is a call
		} else {
			copy(json[n:], key.label)
		}
		n += len(key.label)
		json[n] = '"'
		n++

		stop, quoted := delimiter, text[i] == '"'
		if quoted {
			stop = '"'
			i++
		} else if text[i] == '[' && c.splitter.Brackets {
			return 0
		}
		start := i
		for size := wordSize; size == wordSize; i, n = i+size, n+size {
			word := binary.LittleEndian.Uint64(text[i:])
			binary.LittleEndian.PutUint64(json[n:], word)
			size = bytesBefore(word, stop)
		}
		value := text[start:i]
		if quoted {
			if text[i] != '"' {
				return 0
			}
			i++
		}

		filled = filled || len(value) > 0 && value[0] > ' '
		switch {
		case len(value) == 0 && !key.named:
			n = member
		case isNull(null, value, quoted):
			n += copy(json[n-len(value)-1:], "null") - len(value) - 1
		default:
			json[n] = '"'
			n++
		}
		if i == end && filled {
			json[0], json[n] = '{', '}'
			return n + 1
		}
		if text[i] != delimiter {
			return 0
		}
		i++
	}
	return 0
}
