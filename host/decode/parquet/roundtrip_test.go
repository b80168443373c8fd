package parquet

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"

	parquetgo "github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/compress"
	"github.com/parquet-go/parquet-go/encoding"
)

// A shape is a random schema that makes random values, both as columns and as JSON.
type shape struct {
	node       parquetgo.Node
	first, end int // its columns
	make       func(rep, def, depth int) string
}

type generator struct {
	*rand.Rand
	columns [][]parquetgo.Value // of the row being made
}

func pick[T any](g *generator, choices ...T) T { return choices[g.IntN(len(choices))] }

func (g *generator) leaf(asKey bool) shape {
	type encodings = []encoding.Encoding
	var (
		node    parquetgo.Node
		allowed encodings
		value   func() (parquetgo.Value, string)
	)
	choice := g.IntN(5)
	switch {
	case asKey || choice == 0:
		node, allowed = parquetgo.String(), encodings{&parquetgo.RLEDictionary, &parquetgo.DeltaByteArray, &parquetgo.DeltaLengthByteArray}
		value = func() (parquetgo.Value, string) {
			s := strings.Repeat(pick(g, "a", "é", `"`), g.IntN(20)) + strconv.Itoa(g.IntN(50))
			return parquetgo.ValueOf(s), strconv.Quote(s)
		}
	case choice == 1:
		node, allowed = parquetgo.Int(64), encodings{&parquetgo.RLEDictionary, &parquetgo.DeltaBinaryPacked, &parquetgo.ByteStreamSplit}
		value = func() (parquetgo.Value, string) {
			n := int64(g.Uint64()) >> g.IntN(64)
			return parquetgo.ValueOf(n), fmt.Sprint(n)
		}
	case choice == 2:
		node, allowed = parquetgo.Int(32), encodings{&parquetgo.RLEDictionary, &parquetgo.DeltaBinaryPacked, &parquetgo.ByteStreamSplit}
		value = func() (parquetgo.Value, string) {
			n := int32(g.Uint32()) >> g.IntN(32)
			return parquetgo.ValueOf(n), fmt.Sprint(n)
		}
	case choice == 3:
		node, allowed = parquetgo.Leaf(parquetgo.FixedLenByteArrayType(3)), encodings{&parquetgo.DeltaByteArray, &parquetgo.ByteStreamSplit}
		value = func() (parquetgo.Value, string) {
			s := strconv.Itoa(100 + g.IntN(900))
			return parquetgo.FixedLenByteArrayValue([]byte(s)), strconv.Quote(s)
		}
	default:
		node, allowed = parquetgo.Leaf(parquetgo.BooleanType), encodings{&parquetgo.RLE}
		value = func() (parquetgo.Value, string) {
			b := g.IntN(4) == 0
			return parquetgo.ValueOf(b), fmt.Sprint(b)
		}
	}
	column := len(g.columns)
	g.columns = append(g.columns, nil)
	return shape{parquetgo.Encoded(node, pick(g, append(allowed, &parquetgo.Plain)...)), column, column + 1, func(rep, def, _ int) string {
		v, json := value()
		g.columns[column] = append(g.columns[column], v.Level(rep, def, column))
		return json
	}}
}

func (g *generator) absent(first, end, rep, def int) {
	for column := first; column < end; column++ {
		g.columns[column] = append(g.columns[column], parquetgo.NullValue().Level(rep, def, column))
	}
}

func (g *generator) object(room int) shape {
	first, fields := len(g.columns), parquetgo.Group{}
	members := make([]shape, 1+g.IntN(4))
	for i := range members {
		members[i] = g.field(room - 1)
		fields[strconv.Itoa(i)] = members[i].node
	}
	return shape{fields, first, len(g.columns), func(rep, def, depth int) string {
		var parts []string
		for i, m := range members {
			parts = append(parts, fmt.Sprintf(`"%d":%s`, i, m.make(rep, def, depth)))
		}
		return "{" + strings.Join(parts, ",") + "}"
	}}
}

// collection repeats its parts: an element, or a key and a value.
func (g *generator) collection(node parquetgo.Node, brackets string, parts ...shape) shape {
	first, end := parts[0].first, len(g.columns)
	return shape{node, first, end, func(rep, def, depth int) string {
		var items []string
		for range g.IntN(4) {
			var texts []string
			for _, part := range parts {
				texts = append(texts, part.make(rep, def+1, depth+1))
			}
			items, rep = append(items, strings.Join(texts, ":")), depth+1
		}
		if len(items) == 0 {
			g.absent(first, end, rep, def)
		}
		return brackets[:1] + strings.Join(items, ",") + brackets[1:]
	}}
}

func (g *generator) field(room int) shape {
	var s shape
	switch choice := g.IntN(5); {
	case room == 0 || choice < 2:
		s = g.leaf(false)
	case choice == 2:
		s = g.object(room)
	case choice == 3:
		element := g.field(room - 1)
		s = g.collection(parquetgo.List(element.node), "[]", element)
	default:
		key, value := g.leaf(true), g.field(room-1)
		s = g.collection(parquetgo.Map(key.node, value.node), "{}", key, value)
	}
	if g.IntN(2) == 0 {
		return s
	}
	return shape{parquetgo.Optional(s.node), s.first, s.end, func(rep, def, depth int) string {
		if g.IntN(4) > 0 {
			return s.make(rep, def+1, depth)
		}
		g.absent(s.first, s.end, rep, def)
		return "null"
	}}
}

// randomFile has parquet-go write a random schema and random rows, with random settings.
func randomFile(t testing.TB, seed uint64, rows int) (file []byte, want []string) {
	g := &generator{Rand: rand.New(rand.NewPCG(seed, 0))}
	root := g.object(4)
	var out bytes.Buffer
	writer := parquetgo.NewWriter(&out, parquetgo.NewSchema("root", root.node),
		parquetgo.Compression(pick[compress.Codec](g,
			&parquetgo.Uncompressed, &parquetgo.Snappy, &parquetgo.Gzip, &parquetgo.Zstd, &parquetgo.Brotli, &parquetgo.Lz4Raw)),
		parquetgo.DataPageVersion(1+g.IntN(2)), parquetgo.PageBufferSize(pick(g, 2000, 1<<20)),
		parquetgo.MaxRowsPerRowGroup(pick[int64](g, 150, 1<<20)), parquetgo.DictionaryMaxBytes(pick[int64](g, 500, 1<<20)))
	for range rows {
		clear(g.columns)
		want = append(want, root.make(0, 0, 0))
		if _, err := writer.WriteRows([]parquetgo.Row{parquetgo.MakeRow(g.columns...)}); err != nil {
			t.Fatal(err)
		}
	}
	if err := writer.Close(); err != nil {
		t.Fatal(err)
	}
	return out.Bytes(), want
}

func TestRandomRoundTrips(t *testing.T) {
	for seed := range uint64(80) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			file, want := randomFile(t, seed, 400)
			expectRows(t, file, want...)
		})
	}
}

func TestPagesLargerThanTheStreamBuffers(t *testing.T) {
	for seed := range uint64(6) {
		file, want := randomFile(t, seed, 10_000)
		expectRows(t, file, want...)
	}
}

func TestFileWithoutRows(t *testing.T) {
	file, _ := randomFile(t, 1, 0)
	expectRows(t, file)
}
