package decode

import (
	"bytes"
	"slices"
	"strings"

	"github.com/bucketline/bucketline/host/event"
	"github.com/bucketline/bucketline/host/event/csvrow"
)

// Spreadsheets annotate a table with units below its header and totals at its end. A
// record can look like either, so by default such a row is rejected, with the reason.

const (
	longestUnit = 16
	// unitsEvidence is how many numbers must stand below each unit.
	unitsEvidence = 3
	// totalsReach is how far from the end a row of totals may start.
	totalsReach = 16 << 10
)

var (
	totalLabels   = []string{"total", "totals", "grand total", "sum"}
	missingValues = []string{"-", "?", "na", "n/a", "nan", "null", "none", `\n`}
)

// passAnnotation moves past a row that looks like what it names.
func (c *csvReader) passAnnotation(what string) {
	c.rows++
	at := event.Position{Line: c.line, Record: c.rows}
	c.passLine()
	if c.options.TotalsAndUnits != SkipRow {
		c.out.reject(at, "the row looks like "+what+", not a record; set csv.totals-and-units to skip or keep", trimLineEnd(c.held()))
	}
}

// atUnits reports whether the next row has only short words, each above a column of numbers.
func (c *csvReader) atUnits() bool {
	if c.options.TotalsAndUnits == KeepRow || len(c.columns.keys) < 2 {
		return false
	}
	head := c.ahead(readSize)
	rows := sampleRows(head, c.newline, len(head) < readSize)
	if len(rows) <= unitsEvidence || bytes.IndexByte(rows[0], c.newline) >= 0 {
		return false
	}
	numbersBelow := map[int]int{} // for each column that has a unit
	fields, _ := c.splitter.Split(rows[0])
	for i, field := range fields {
		switch {
		case c.isMissing(field):
		case isNumeric(field) || len(field.Text) > longestUnit:
			return false
		default:
			numbersBelow[i] = 0
		}
	}
	for _, row := range rows[1:] {
		fields, _ = c.splitter.Split(row)
		for i := range numbersBelow {
			if i < len(fields) && isNumeric(fields[i]) {
				numbersBelow[i]++
			} else if i < len(fields) && !c.isMissing(fields[i]) {
				return false
			}
		}
	}
	for _, count := range numbersBelow {
		if count < unitsEvidence {
			return false
		}
	}
	return len(numbersBelow) > 0
}

// mayBeTotals rules out nearly every row by its first two letters.
func (c *csvReader) mayBeTotals() bool {
	const lower = 0x20
	text := bytes.TrimPrefix(c.ahead(3), []byte{'"'})
	if len(text) < 2 {
		return false
	}
	start := [2]byte{text[0] | lower, text[1] | lower}
	return start == [2]byte{'t', 'o'} || start == [2]byte{'g', 'r'} || start == [2]byte{'s', 'u'}
}

// atTotals reports whether the next row is the last of several, and has only a label such as "Total" and numbers.
func (c *csvReader) atTotals() bool {
	if !c.mayBeTotals() || c.rows < 2 || c.directives || c.options.TotalsAndUnits == KeepRow {
		return false
	}
	tail := c.ahead(totalsReach)
	row, rest, _ := bytes.Cut(tail, []byte{c.newline})
	if len(tail) == totalsReach || len(bytes.TrimLeft(rest, " \t\r\n"+string(rune(c.splitter.Delimiter)))) > 0 {
		return false
	}
	fields, err := c.splitter.Split(trimLineEnd(row))
	if err != nil || !slices.Contains(totalLabels, strings.TrimSuffix(folded(fields[0]), ":")) {
		return false
	}
	return slices.ContainsFunc(fields[1:], isNumeric) &&
		!slices.ContainsFunc(fields[1:], func(f csvrow.Field) bool { return !isNumeric(f) && !c.isMissing(f) })
}

func folded(f csvrow.Field) string { return strings.ToLower(string(bytes.TrimSpace(f.Text))) }

func (c *csvReader) isMissing(f csvrow.Field) bool {
	return isBlank(f.Text) || isNull(c.options.NullValue, f.Text, f.Quoted) || slices.Contains(missingValues, folded(f))
}

// isNumeric takes in amounts, dates and times, however they are spelt.
func isNumeric(f csvrow.Field) bool {
	return bytes.ContainsAny(f.Text, "0123456789") && len(bytes.Trim(f.Text, "0123456789+-.,:/'()% eETZ$€£¥")) == 0
}
