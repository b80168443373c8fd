package decode

import (
	"bytes"
	"slices"
	"unicode"
	"unicode/utf8"

	"github.com/bucketline/bucketline/host/event/csvrow"
)

const (
	// sampleSize is the number of rows that decide a layout.
	sampleSize = 24
	// maxTitleRows is how far down a header is looked for.
	maxTitleRows = 10
	// delimiters are those that are found without being named. Of two that fit
	// alike, the earlier wins, as the less likely to be part of a value.
	delimiters = "\t;|, "
)

// A layout is what the first lines of a CSV payload say about all of it.
type layout struct {
	newline, delimiter byte
	// preambleLines come before the header: a sep= line, or a title.
	preambleLines int
	// directives says that it is a W3C extended log, with a #Fields: line.
	directives bool
}

// findLayout looks at head, the start of a payload or, if whole, all of it.
func findLayout(head []byte, whole bool, options CSVOptions, ending string) layout {
	l := layout{newline: firstNewline(head)}
	candidates := []byte(delimiters)
	first, rest, _ := bytes.Cut(head, []byte{l.newline})
	if named, ok := bytes.CutPrefix(bytes.Trim(first, "\"\r"), []byte("sep=")); ok && len(named) == 1 {
		candidates, head, l.preambleLines = named, rest, 1
	}
	if options.Delimiter != nil {
		candidates = []byte{byte(*options.Delimiter)}
	}

	width := len(options.Fields)
	if names, rows, ok := cutDirectives(head, l.newline); ok {
		l.directives, head, width = true, rows, max(width, len(names))
	}
	rows := sampleRows(head, l.newline, whole)
	if width > 0 || l.directives {
		l.delimiter = delimiterForWidth(rows, candidates, width)
		return l
	}
	best := bestTable(rows, candidates, ending)
	l.delimiter = best.delimiter
	for _, title := range rows[:best.header] {
		l.preambleLines += bytes.Count(title, []byte{l.newline}) + 1
	}
	return l
}

// firstNewline is a line feed, unless the first line ends in a carriage return alone, as a Mac's Excel writes.
func firstNewline(head []byte) byte {
	if end := bytes.IndexAny(head, "\r\n"); end >= 0 {
		if after := bytes.TrimLeft(head[end:], "\r"); len(after) > 0 && after[0] != '\n' {
			return '\r'
		}
	}
	return '\n'
}

// cutDirectives splits off the # lines that open a payload, if one of them names the fields.
func cutDirectives(head []byte, newline byte) (names [][]byte, rest []byte, found bool) {
	for rest = bytes.TrimSpace(head); bytes.HasPrefix(rest, []byte("#")); rest = bytes.TrimLeft(rest, "\r\n") {
		var line []byte
		line, rest, _ = bytes.Cut(rest, []byte{newline})
		if list, ok := bytes.CutPrefix(line, []byte(fieldsDirective)); ok {
			names, found = bytes.Fields(list), true
		}
	}
	return names, rest, found
}

// sampleRows returns the first rows. Without knowing the delimiter, it takes a line
// break between two quotes to be inside a field.
func sampleRows(head []byte, newline byte, whole bool) (rows [][]byte) {
	for len(head) > 0 && len(rows) < sampleSize {
		end := bytes.IndexByte(head, newline)
		if end < 0 {
			if whole || len(rows) == 0 {
				rows = append(rows, trimLineEnd(head))
			}
			break
		}
		if next := bytes.IndexByte(head[end:], '"'); next >= 0 && hasOddQuotes(head[:end]) {
			if closing, _, ok := bytes.Cut(head[end+next:], []byte{newline}); ok && hasOddQuotes(closing) {
				end += next + len(closing)
			}
		}
		rows, head = append(rows, trimLineEnd(head[:end])), head[end+1:]
	}
	return rows
}

func hasOddQuotes(text []byte) bool { return bytes.Count(text, []byte{'"'})%2 == 1 }

// delimiterForWidth picks the delimiter that gives the first row most nearly this many fields.
func delimiterForWidth(rows [][]byte, candidates []byte, width int) byte {
	best, bestMiss := candidates[0], csvrow.MaxFields
	if len(candidates) > 1 {
		best = ','
	}
	if first := slices.IndexFunc(rows, func(row []byte) bool { return !isBlank(row) }); first >= 0 {
		for _, delimiter := range candidates {
			got := shapesOf(rows[first:min(first+3, len(rows))], delimiter)
			// A row that is broken says nothing, so the next may speak for it.
			i := max(slices.IndexFunc(got, func(s shape) bool { return s.width > 0 }), 0)
			if miss := max(got[i].width-width, width-got[i].width); miss < bestMiss && got[i].width > 1 && width > 1 {
				best, bestMiss = delimiter, miss
			}
		}
	}
	return best
}

// A shape is what a row looks like under one delimiter. A row that does not split has no width.
type shape struct {
	width, filled int
	// names counts the fields that could be a column's name, as a number or a date could not.
	names               int
	comment, opensEmpty bool
}

func (s shape) blank() bool { return s.width > 0 && s.filled == 0 }

func shapesOf(rows [][]byte, delimiter byte) []shape {
	splitter := newSplitter(delimiter)
	shapes := make([]shape, len(rows))
	for i, row := range rows {
		fields, _ := splitter.Split(row)
		s := shape{width: len(fields), comment: bytes.HasPrefix(row, []byte("#")), opensEmpty: len(row) > 0 && row[0] == delimiter}
		for _, field := range fields {
			if text := bytes.TrimSpace(field.Text); len(text) > 0 {
				s.filled++
				if first, _ := utf8.DecodeRune(text); !unicode.IsDigit(first) && first != '-' {
					s.names++
				}
			}
		}
		shapes[i] = s
	}
	return shapes
}

// A table is one way to read the sample.
type table struct {
	delimiter byte
	// header is the header's index among the rows, and width its number of fields.
	header, width int
	// Of the rows below that are not blank, split have several fields and regular have the header's number.
	rows, split, regular int
}

func tableAt(shapes []shape, header int) table {
	t := table{header: header, width: shapes[header].width}
	for _, s := range shapes[header+1:] {
		if s.blank() {
			continue
		}
		t.rows++
		if s.width > 1 {
			t.split++
		}
		if s.width == t.width {
			t.regular++
		}
	}
	return t
}

// findTable takes the first row that is not blank as the header, unless it is clearly a title.
func findTable(shapes []shape) table {
	first := slices.IndexFunc(shapes, func(s shape) bool { return !s.blank() })
	if first < 0 {
		return table{}
	}
	for header := first + 1; header < min(len(shapes), first+1+maxTitleRows); header++ {
		s, t := shapes[header], tableAt(shapes, header)
		heads := s.names > 1 && 2*s.names > s.filled && t.rows > 0 && 2*t.regular > t.rows
		// Names alone, above rows that each hold a number, hardly leave a doubt.
		certain := s.names == s.width && !slices.ContainsFunc(shapes[header+1:], func(row shape) bool { return !row.blank() && row.names == row.filled })
		if heads && areTitles(shapes[first:header], s, certain) {
			return t
		}
	}
	return tableAt(shapes, first)
}

// areTitles reports whether none of the rows above a header could be the header itself. A title
// has one value. With more, it must be narrow, and be a # comment or stand apart: above a blank
// row, or above a header that is certain.
func areTitles(above []shape, header shape, apart bool) bool {
	for _, s := range slices.Backward(above) {
		apart = apart || s.blank()
		alone := s.filled == 1 && !s.opensEmpty && (s.width == 1 || header.filled > 2 || apart)
		narrow := s.width > 0 && s.filled < header.filled && (s.comment || apart && 2*s.filled <= header.filled && !s.opensEmpty)
		if !s.blank() && !alone && !narrow {
			return false
		}
	}
	return true
}

// bestTable picks the delimiter under which the sample looks most like a table.
func bestTable(rows [][]byte, candidates []byte, ending string) table {
	var best table
	for _, delimiter := range candidates {
		t := findTable(shapesOf(rows, delimiter))
		t.delimiter = delimiter
		if len(candidates) == 1 {
			return t
		}
		// Spaces are in values too, so they yield to any delimiter that splits the same header.
		if delimiter == ' ' && (best.width > 1 && best.header <= t.header || !t.couldUseSpaces(ending)) {
			continue
		}
		if t.width > 1 && slices.Compare(t.score(), best.score()) > 0 {
			best = t
		}
	}
	if best.width > 1 {
		return best
	}
	if ending == ".tsv" {
		return table{delimiter: '\t'}
	}
	return table{delimiter: ','}
}

func (t table) couldUseSpaces(ending string) bool {
	if ending == ".csv" || ending == ".tsv" {
		return t.width > 2 && t.regular == t.rows
	}
	return 2*t.split >= t.rows
}

func (t table) score() []int { return []int{t.split, t.regular, t.width} }
