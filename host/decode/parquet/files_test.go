package parquet

import (
	"bytes"
	"encoding/binary"
	"slices"
	"strings"
	"testing"

	"github.com/parquet-go/parquet-go/deprecated"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"
)

// This file lays out Parquet files byte by byte, for the shapes and the damage that no writer at hand makes.

type element = format.SchemaElement

const (
	required = format.Required
	optional = format.Optional
	repeated = format.Repeated
)

func leaf(repetition format.FieldRepetitionType, name string, t format.Type) []element {
	return []element{{Name: name, RepetitionType: thrift.New(repetition), Type: thrift.New(t)}}
}

func group(repetition format.FieldRepetitionType, name string, fields ...[]element) []element {
	head := element{Name: name, RepetitionType: thrift.New(repetition), NumChildren: thrift.New(int32(len(fields)))}
	return append([]element{head}, slices.Concat(fields...)...)
}

func logical(t format.LogicalTypeValue, field []element) []element {
	field[0].LogicalType.Value = t
	return field
}

func converted(t deprecated.ConvertedType, field []element) []element {
	field[0].ConvertedType = thrift.New(t)
	return field
}

func fixed(name string, size int32) []element {
	field := leaf(required, name, format.FixedLenByteArray)
	field[0].TypeLength = thrift.New(size)
	return field
}

// plain encodes numbers and byte slices as they are, and strings behind their lengths.
func plain(values ...any) (data []byte) {
	for _, v := range values {
		if s, ok := v.(string); ok {
			data = append(binary.LittleEndian.AppendUint32(data, uint32(len(s))), s...)
			continue
		}
		var err error
		if data, err = binary.Append(data, binary.LittleEndian, v); err != nil {
			panic(err)
		}
	}
	return data
}

// run encodes count repeats of a level or an index of up to eight bits.
func run(count int, value byte) []byte {
	return append(binary.AppendUvarint(nil, uint64(count)<<1), value)
}

// levels encodes a digit for each entry.
func levels(digits string) []byte {
	if digits == "" {
		return nil
	}
	var runs []byte
	for _, digit := range []byte(digits) {
		runs = append(runs, run(1, digit-'0')...)
	}
	return plain(string(runs))
}

type testPage struct {
	format.PageHeader
	body []byte
}

func (p *testPage) count() int64 {
	return int64(p.DataPageHeader.V.NumValues) + int64(p.DataPageHeaderV2.V.NumValues)
}

func dataPage(count int, encoding format.Encoding, body ...[]byte) testPage {
	p := testPage{body: slices.Concat(body...)}
	p.UncompressedPageSize = int32(len(p.body))
	p.DataPageHeader = thrift.New(format.DataPageHeader{
		NumValues: int32(count), Encoding: encoding, DefinitionLevelEncoding: format.RLE, RepetitionLevelEncoding: format.RLE,
	})
	return p
}

func dictionaryOf(values ...any) testPage {
	p := testPage{body: plain(values...)}
	p.Type, p.UncompressedPageSize = format.DictionaryPage, int32(len(p.body))
	p.DictionaryPageHeader = thrift.New(format.DictionaryPageHeader{NumValues: int32(len(values))})
	return p
}

// entries is a column of one page, with its levels as digits.
func entries(reps, defs string, values ...any) []testPage {
	return []testPage{dataPage(max(len(defs), len(values)), format.Plain, levels(reps), levels(defs), plain(values...))}
}

// repeatsOf is a page that has the dictionary's first value count times.
func repeatsOf(count int, levels ...[]byte) testPage {
	return dataPage(count, format.RLEDictionary, slices.Concat(levels...), []byte{1}, run(count, 0))
}

type testFile struct {
	schema  []element // of the root's one field, unless fields says otherwise
	fields  int
	rows    int64
	columns [][]testPage
	codec   format.CompressionCodec
	edit    func(*format.FileMetaData)
}

func (f testFile) bytes() []byte {
	file := []byte(magic)
	rowGroup := format.RowGroup{NumRows: max(f.rows, 1)}
	for _, pages := range f.columns {
		meta := format.ColumnMetaData{Codec: f.codec, DataPageOffset: int64(len(file))}
		for _, p := range pages {
			p.CompressedPageSize = int32(len(p.body))
			meta.NumValues += p.count()
			file = append(append(file, marshal(&p.PageHeader)...), p.body...)
		}
		rowGroup.Columns = append(rowGroup.Columns, format.ColumnChunk{MetaData: meta})
	}
	root := element{Name: "schema", NumChildren: thrift.New(int32(max(f.fields, 1)))}
	meta := format.FileMetaData{Schema: append([]element{root}, f.schema...), RowGroups: []format.RowGroup{rowGroup}}
	if f.edit != nil {
		f.edit(&meta)
	}
	return withFooter(file, marshal(&meta))
}

func withFooter(file, footer []byte) []byte {
	return slices.Concat(file, footer, plain(uint32(len(footer))), []byte(magic))
}

func marshal(v any) []byte {
	data, err := thrift.Marshal(new(thrift.CompactProtocol), v)
	if err != nil {
		panic(err)
	}
	return data
}

// lines collects rows, and rejections behind a "!".
type lines []string

func (l *lines) Row(json []byte) error      { *l = append(*l, string(json)); return nil }
func (l *lines) Reject(reason string) error { *l = append(*l, "!"+reason); return nil }

// budgets lead a file down each of the three ways to read a page.
var budgets = map[string]budget{
	"in memory": defaultBudget,
	"streamed":  {page: 0, resident: 1 << 40},
	"spilled":   {page: 1 << 20, resident: 0},
}

func readWithin(t testing.TB, file []byte, b budget) (lines, error) {
	var got lines
	err := newReader(t.Context(), bytes.NewReader(file), int64(len(file)), b).read(&got)
	return got, err
}

func expectRows(t *testing.T, file []byte, want ...string) {
	t.Helper()
	for name, b := range budgets {
		got, err := readWithin(t, file, b)
		if err != nil || len(got) != len(want) {
			t.Fatalf("%s: got %d rows and error %v, want %d rows", name, len(got), err, len(want))
		}
		for i := range want {
			if got[i] != want[i] {
				t.Fatalf("%s, row %d:\n got %.2000s\nwant %.2000s", name, i, got[i], want[i])
			}
		}
	}
}

func expectRefusal(t *testing.T, file []byte, cause string) {
	t.Helper()
	var got lines
	if err := Read(t.Context(), bytes.NewReader(file), int64(len(file)), &got); err == nil || !strings.Contains(err.Error(), cause) {
		t.Fatalf("got %d rows and error %v, want an error with %q", len(got), err, cause)
	}
}
