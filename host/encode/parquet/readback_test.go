package parquet

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"maps"
	"math/big"
	"os"
	"os/exec"
	"reflect"
	"strconv"
	"strings"
	"testing"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/format"

	"github.com/bucketline/bucketline/sdk/option"
)

const testMemory = 64 << 20

func newFormat(t testing.TB, options string) *Format {
	t.Helper()
	decoded, err := option.Decode[Options]([]byte(options))
	if err != nil {
		t.Fatal(err)
	}
	f, err := New(decoded)
	if err != nil {
		t.Fatal(err)
	}
	return f
}

func write(t testing.TB, f *Format, memory int64, events ...string) []byte {
	t.Helper()
	var out bytes.Buffer
	w := f.NewWriter(&out, memory)
	if _, err := w.Write([]byte(strings.Join(events, "\n"))); err != nil {
		t.Fatal(err)
	}
	if err := w.Close(); err != nil {
		t.Fatal(err)
	}
	return out.Bytes()
}

func open(t testing.TB, data []byte) *parquet.File {
	t.Helper()
	file, err := parquet.OpenFile(bytes.NewReader(data), int64(len(data)))
	if err != nil {
		t.Fatal(err)
	}
	return file
}

func logicalType[T format.LogicalTypeValue](c *parquet.Column) bool {
	logical := c.Type().LogicalType()
	if logical == nil {
		return false
	}
	_, ok := logical.Value.(T)
	return ok
}

// describe spells a column's type: {a:int64 b:[string]}.
func describe(c *parquet.Column) string {
	switch {
	case logicalType[*format.ListType](c):
		return "[" + describe(c.Column("list").Column("element")) + "]"
	case c.Leaf():
		return strings.ToLower(c.Type().String())
	}
	var members []string
	for _, child := range c.Columns() {
		members = append(members, child.Name()+":"+describe(child))
	}
	return "{" + strings.Join(members, " ") + "}"
}

// readRows reads a file with parquet-go and gives each row as JSON, without the columns that are null.
func readRows(t testing.TB, data []byte) []string {
	t.Helper()
	file := open(t, data)
	reader := parquet.NewReader(file)
	defer reader.Close()
	var texts []string
	for rows := make([]parquet.Row, 1); ; {
		n, err := reader.ReadRows(rows)
		if n > 0 {
			var values rowValues
			for _, column := range rows[0].Range {
				values = append(values, column)
			}
			texts = append(texts, values.assemble(file.Root()))
		}
		if errors.Is(err, io.EOF) {
			return texts
		} else if err != nil {
			t.Fatal(err)
		}
	}
}

// rowValues holds, for each column, the values of a row that are not yet assembled.
type rowValues [][]parquet.Value

func (r rowValues) next(c *parquet.Column) []parquet.Value {
	for !c.Leaf() {
		c = c.Columns()[0]
	}
	return r[c.Index()]
}

func (r rowValues) skip(c *parquet.Column) {
	if c.Leaf() {
		r[c.Index()] = r[c.Index()][1:]
	}
	for _, child := range c.Columns() {
		r.skip(child)
	}
}

func (r rowValues) assemble(c *parquet.Column) string {
	first := r.next(c)[0]
	var parts []string
	switch {
	case first.DefinitionLevel() < c.MaxDefinitionLevel():
		r.skip(c)
		return "null"
	case c.Leaf():
		r.skip(c)
		return leafJSON(c, first)
	case !logicalType[*format.ListType](c):
		for _, child := range c.Columns() {
			if value := r.assemble(child); value != "null" {
				parts = append(parts, quote(child.Name())+":"+value)
			}
		}
		return "{" + strings.Join(parts, ",") + "}"
	case first.DefinitionLevel() == c.MaxDefinitionLevel():
		r.skip(c)
		return "[]"
	}
	element := c.Column("list").Column("element")
	for len(parts) == 0 || len(r.next(c)) > 0 && r.next(c)[0].RepetitionLevel() == element.MaxRepetitionLevel() {
		parts = append(parts, r.assemble(element))
	}
	return "[" + strings.Join(parts, ",") + "]"
}

func leafJSON(c *parquet.Column, v parquet.Value) string {
	switch {
	case logicalType[*format.StringType](c):
		return quote(v.String())
	case v.Kind() == parquet.Double:
		return strconv.FormatFloat(v.Double(), 'g', -1, 64)
	case v.Kind() == parquet.FixedLenByteArray:
		n := new(big.Int).SetBytes(v.ByteArray())
		return n.Sub(n, new(big.Int).Lsh(big.NewInt(int64(n.Bit(127))), 128)).String()
	}
	return v.String()
}

func quote(s string) string {
	text, _ := json.Marshal(s)
	return string(text)
}

// sameValues checks that rows hold the events, counting _extra in, with a null as good as a missing field.
func sameValues(t testing.TB, events, rows []string) {
	t.Helper()
	if len(rows) != len(events) {
		t.Fatalf("read %d rows of %d events", len(rows), len(events))
	}
	for i := range events {
		if rows[i] != events[i] && !reflect.DeepEqual(rowMeaning(t, rows[i]), meaning(decode(t, events[i]))) {
			t.Fatalf("row %d\n got %.2000s\nwant %.2000s", i, rows[i], events[i])
		}
	}
}

func decode(t testing.TB, text string) (object map[string]any) {
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.UseNumber()
	if err := decoder.Decode(&object); err != nil {
		t.Fatalf("%v in %s", err, text)
	}
	return object
}

func rowMeaning(t testing.TB, text string) any {
	row := decode(t, text)
	if extra, ok := row[extraName].(map[string]any); ok {
		delete(row, extraName)
		maps.Copy(extra, row)
		row = extra
	}
	return meaning(row)
}

func meaning(value any) any {
	switch value := value.(type) {
	case json.Number:
		// A huge exponent would take long to expand, and is kept as text anyway.
		if _, exponent, _ := strings.Cut(strings.ToLower(value.String()), "e"); len(strings.TrimLeft(exponent, "+-0")) <= 3 {
			exact, _ := new(big.Rat).SetString(value.String())
			return json.Number(exact.String())
		}
		if mantissa, _, _ := strings.Cut(strings.ToLower(value.String()), "e"); strings.Trim(mantissa, "-0.") == "" {
			return meaning(json.Number("0"))
		}
	case []any:
		for i := range value {
			value[i] = meaning(value[i])
		}
	case map[string]any:
		for key := range value {
			if value[key] = meaning(value[key]); value[key] == nil {
				delete(value, key)
			}
		}
	}
	return value
}

// duckDB runs SQL in a folder that holds the data as in.parquet, and returns what it prints and the folder.
func duckDB(t *testing.T, data []byte, sql string) (output, dir string) {
	t.Helper()
	program := os.Getenv("BUCKETLINE_DUCKDB")
	if program == "" {
		t.Skip("BUCKETLINE_DUCKDB does not name DuckDB's program")
	}
	dir = t.TempDir()
	if err := os.WriteFile(dir+"/in.parquet", data, 0o600); err != nil {
		t.Fatal(err)
	}
	command := exec.CommandContext(t.Context(), program, "-list", "-noheader", "-c", "SET autoinstall_known_extensions=false; "+sql)
	command.Dir = dir
	printed, err := command.CombinedOutput()
	if err != nil {
		t.Fatalf("DuckDB: %v: %s", err, printed)
	}
	return strings.TrimSpace(string(printed)), dir
}

// duckDBRows has DuckDB read the file and write what it found. That is Parquet
// again, because its JSON export rounds the numbers inside JSON columns.
func duckDBRows(t *testing.T, data []byte) []string {
	t.Helper()
	_, dir := duckDB(t, data, "COPY (FROM 'in.parquet') TO 'out.parquet'")
	copied, err := os.ReadFile(dir + "/out.parquet")
	if err != nil {
		t.Fatal(err)
	}
	return readRows(t, copied)
}

// bothReaders checks the rows that parquet-go finds in the data, and those that DuckDB finds.
func bothReaders(t *testing.T, data []byte, check func(t *testing.T, rows []string)) {
	t.Helper()
	check(t, readRows(t, data))
	t.Run("DuckDB", func(t *testing.T) { check(t, duckDBRows(t, data)) })
}

func readsBack(t *testing.T, data []byte, events []string) {
	t.Helper()
	bothReaders(t, data, func(t *testing.T, rows []string) { sameValues(t, events, rows) })
}

func readsAs(t *testing.T, data []byte, want string) {
	t.Helper()
	bothReaders(t, data, func(t *testing.T, rows []string) {
		if got := strings.Join(rows, " "); got != want {
			t.Errorf("rows\n got %s\nwant %s", got, want)
		}
	})
}
