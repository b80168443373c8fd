// Package csvrow splits one row of delimited text into its fields, without allocating.
package csvrow

import (
	"bytes"
	"errors"
	"fmt"
	"unicode/utf8"
)

// MaxFields is the most fields that a row may have. A spreadsheet holds 16,384.
const MaxFields = 20_000

// The ways in which a row can be broken.
var (
	ErrOpenQuote  = errors.New("a quoted field is never closed")
	ErrStrayQuote = errors.New("a quoted field holds a quote that is not doubled")
	ErrTooWide    = fmt.Errorf("the row has more than %d fields", MaxFields)
)

// A Delimiter is the character between fields.
type Delimiter byte

// UnmarshalText reads one ASCII character, or `\t` or "tab" for a tab.
func (d *Delimiter) UnmarshalText(text []byte) error {
	switch {
	case string(text) == `\t` || string(text) == "tab":
		*d = '\t'
	case len(text) == 1 && text[0] < utf8.RuneSelf && !bytes.ContainsAny(text, "\"\r\n\x00"):
		*d = Delimiter(text[0])
	default:
		return errors.New(`a delimiter is one ASCII character other than a quote or a line break, such as "," or "\t"`)
	}
	return nil
}

// A Field is one value of a row.
type Field struct {
	// Text is the value without its quotes or brackets.
	Text []byte
	// Quoted tells "-" from a bare -, and "" from nothing.
	Quoted bool
}

// A Splitter splits rows. It reuses its memory, so it belongs to one goroutine.
type Splitter struct {
	Delimiter Delimiter
	// Brackets makes [01/Mar/2026:10:04:52 +0000] one field, as in access logs.
	Brackets bool
	// Padded skips the spaces after each delimiter, as in: a, "b, c", d.
	Padded bool

	fields   []Field
	unquoted []byte
}

// Split returns the fields of a row, which has no line ending. They are valid
// until the next call, and as long as row is.
//
// A quote has meaning only at the start of a field. From there the field runs to
// the next quote that is not doubled, which a delimiter or the row's end must
// follow. Anything else is an error, since a guess would shift the later columns.
func (s *Splitter) Split(row []byte) ([]Field, error) {
	fields, delimiter := s.fields[:0], byte(s.Delimiter)
	s.unquoted = s.unquoted[:0]
	for {
		var field Field
		var width int
		switch {
		case len(row) == 0:
		case row[0] == '"':
			var err error
			if field.Text, width, err = s.quoted(row); err != nil {
				return nil, err
			}
			field.Quoted = true
		case row[0] == '[' && s.Brackets:
			field.Text, width = bracketed(row, delimiter)
		default:
			width = bareWidth(row, delimiter)
			field.Text = row[:width]
		}
		fields = append(fields, field)
		if width == len(row) {
			s.fields = fields
			return fields, nil
		}
		if len(fields) == MaxFields {
			s.fields = fields
			return nil, ErrTooWide
		}
		if row = row[width+1:]; s.Padded {
			row = bytes.TrimLeft(row, " ")
		}
	}
}

func bareWidth(row []byte, delimiter byte) int {
	if width := bytes.IndexByte(row, delimiter); width >= 0 {
		return width
	}
	return len(row)
}

// quoted reads the quoted field that opens row, and says how much of row it takes.
func (s *Splitter) quoted(row []byte) (text []byte, width int, err error) {
	copied := len(s.unquoted)
	for from := 1; ; {
		length := bytes.IndexByte(row[from:], '"')
		if length < 0 {
			return nil, 0, ErrOpenQuote
		}
		after := from + length + 1
		switch {
		case after < len(row) && row[after] == '"':
			s.unquoted = append(s.unquoted, row[from:after]...)
			from = after + 1
		case after < len(row) && row[after] != byte(s.Delimiter):
			return nil, 0, ErrStrayQuote
		case from == 1:
			return row[1 : after-1], after, nil
		default:
			s.unquoted = append(s.unquoted, row[from:after-1]...)
			return s.unquoted[copied:], after, nil
		}
	}
}

// maxBracketed is room for any way of writing a time. It keeps a row full of
// opening brackets from taking quadratic time.
const maxBracketed = 64

// bracketed reads the field that opens row with a bracket. Unless the closing
// bracket also ends a field, it is a bare one, such as [2001:db8::1]:443.
func bracketed(row []byte, delimiter byte) (text []byte, width int) {
	near := row[1:min(len(row), maxBracketed)]
	if end := bytes.IndexAny(near, `[]"`); end >= 0 && near[end] == ']' {
		if width = end + 2; width == len(row) || row[width] == delimiter {
			return near[:end], width
		}
	}
	width = bareWidth(row, delimiter)
	return row[:width], width
}
