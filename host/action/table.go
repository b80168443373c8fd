package action

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bucketline/bucketline/host/decode"
	"github.com/bucketline/bucketline/host/event"
	"github.com/bucketline/bucketline/sdk/option"
)

// maxTableText bounds a lookup file, measured as the JSON of its rows.
const maxTableText = 256 << 20

// A table is a lookup file. It is read as any CSV object is, and so takes the same
// delimiters, encodings and compression.
type table struct {
	name   string
	header []string
	rows   []row

	size  int
	batch event.Batch
	event event.Event
}

type row struct {
	line  int64
	cells []string
}

// cell is empty for the columns that a short row lacks.
func (r row) cell(column int) string {
	if column >= len(r.cells) {
		return ""
	}
	return r.cells[column]
}

// holdsRanges reports whether most of a column's cells are addresses or ranges, and one
// at least is a range. Compared as text, such a cell would match no address.
func (t *table) holdsRanges(column int) bool {
	parsed, ranged := 0, false
	for _, row := range t.rows {
		if _, ok := event.ParseRange(row.cell(column)); ok {
			parsed, ranged = parsed+1, ranged || strings.Contains(row.cell(column), "/")
		}
	}
	return ranged && 2*parsed > len(t.rows)
}

func readTable(path, encoding string) (*table, error) {
	decoder, err := decode.New(decode.Options{PayloadMode: decode.PayloadCSV, Encoding: encoding})
	if err != nil {
		return nil, err
	}
	t := &table{name: filepath.Base(path)}
	file, err := os.Open(path)
	if err == nil {
		defer file.Close()
		err = decoder.Decode(context.Background(), t.name, file, t)
	}
	if inPath, ok := errors.AsType[*fs.PathError](err); ok {
		return nil, option.Errorf("lookup-file", "cannot read %s: %v", path, inPath.Err)
	}
	if err != nil {
		return nil, option.Errorf("lookup-file", "%s: %v", t.name, err)
	}
	return t, nil
}

// Next and Emit make the table the receiver of its file's rows.
func (t *table) Next() *event.Batch {
	t.batch.Reset(&event.Origin{Key: t.name})
	return &t.batch
}

func (t *table) Emit(batch *event.Batch) error {
	if len(batch.Rejected) > 0 {
		return fmt.Errorf("line %d: %s", batch.Rejected[0].Position.Line, batch.Rejected[0].Reason)
	}
	if t.size += len(batch.Text); t.size > maxTableText {
		return errors.New("its rows take more than 256 MiB")
	}
	for _, record := range batch.Records {
		if err := t.event.Parse(batch.Text[record.Start:record.End]); err != nil {
			return fmt.Errorf("line %d: %w", record.Position.Line, err)
		}
		t.addRow(record.Position.Line, t.event.Root())
	}
	return nil
}

func (t *table) addRow(line int64, members event.Value) {
	cells := make([]string, 0, len(t.header))
	for name, cell := range members.Members() {
		column := len(cells)
		if column >= len(t.header) || t.header[column] != string(name) {
			if column = slices.Index(t.header, string(name)); column < 0 {
				column, t.header = len(t.header), append(t.header, string(name))
			}
		}
		cells = append(cells, make([]string, max(0, column+1-len(cells)))...)
		cells[column] = strings.TrimSpace(string(cell.Text()))
	}
	t.rows = append(t.rows, row{line, cells})
}

// column is the number of a named column. A table without rows matches nothing,
// so any name will do.
func (t *table) column(name string) (int, error) {
	column := slices.Index(t.header, name)
	if column < 0 && len(t.rows) > 0 {
		return 0, fmt.Errorf("%s has no column %q; it has %s", t.name, name, strings.Join(t.header, ", "))
	}
	return column, nil
}
