package parquet

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"math"
	"math/rand/v2"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/klauspost/compress/s2"
	"github.com/klauspost/compress/zstd"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"
)

const rowTooLarge = "!the Parquet row is over the limit of 64 MiB as JSON"

func oneNumber(edit func(*testFile, *testPage)) []byte {
	f := testFile{schema: leaf(required, "v", format.Int32), columns: [][]testPage{entries("", "", int32(1))}}
	edit(&f, &f.columns[0][0])
	return f.bytes()
}

func withMetadata(edit func(*format.FileMetaData)) []byte {
	return oneNumber(func(f *testFile, _ *testPage) { f.edit = edit })
}

func withSchema(schema []element) []byte {
	return oneNumber(func(f *testFile, _ *testPage) { f.schema = schema })
}

func withPage(codec format.CompressionCodec, size int32, body []byte) []byte {
	return oneNumber(func(f *testFile, p *testPage) { f.codec, p.UncompressedPageSize, p.body = codec, size, body })
}

func TestRefusalsNameTheirCauseAndTakeLittleMemory(t *testing.T) {
	sound := oneNumber(func(*testFile, *testPage) {})
	deep := leaf(required, "v", format.Int32)
	for range maxDepth {
		deep = group(required, "v", deep)
	}
	zeros := make([]byte, 32<<20)
	for _, c := range []struct {
		cause string
		file  []byte
	}{
		{"only 0 bytes long", nil},
		{"may not be Parquet", []byte(`{"this is":"JSON"}`)},
		{"cut short", sound[:len(sound)-1]},
		{"encryption", slices.Concat(sound[:len(sound)-4], []byte(encryptedMagic))},
		{"encryption", withMetadata(func(m *format.FileMetaData) { m.EncryptionAlgorithm.Value = &format.AesGcmV1{} })},
		{"other files", withMetadata(func(m *format.FileMetaData) { m.RowGroups[0].Columns[0].FilePath = "part-0" })},
		{"outside the file", withMetadata(func(m *format.FileMetaData) { m.RowGroups[0].Columns[0].MetaData.DataPageOffset = 1e9 })},
		{"fewer values", withMetadata(func(m *format.FileMetaData) { m.RowGroups[0].NumRows = math.MaxInt64 })},
		{"more values", oneNumber(func(_ *testFile, p *testPage) { *p = entries("", "", int32(1), int32(2))[0] })},
		{"footer is longer", []byte(magic + "\xff\xff\xff\xff" + magic)},
		{"footer cannot be decoded", withFooter([]byte(magic), []byte("\x29\xfc\xff\xff\xff\xff\x07"))}, // two billion fields
		{"footer cannot be decoded", withFooter([]byte(magic), bytes.Repeat([]byte{0x1c}, 20<<20))},     // structs in structs
		{"footer cannot be decoded", withFooter([]byte(magic), bytes.Repeat([]byte{0x19}, 20<<20))},     // lists in lists
		{"over 100 levels", withSchema(deep)},
		{"cannot hold its type", withSchema(logical(&format.UUIDType{}, leaf(required, "v", format.Int32)))},
		{"scale", withSchema(logical(&format.DecimalType{Scale: math.MaxInt32}, leaf(required, "v", format.Int32)))},
		{"one repeated field", withSchema(logical(&format.ListType{}, group(required, "v", leaf(required, "x", format.Int32))))},
		{"LZO compression", withPage(format.LZO, 4, nil)},
		{`LZ4_RAW page does not decompress to its stated size, in column "v"`, withPage(format.Lz4Raw, 4, []byte{0xff, 0xff})},
		{"over the limit of 256 MiB", withPage(format.Lz4Raw, math.MaxInt32, []byte{0})},
		{"does not decompress", withPage(format.Snappy, math.MaxInt32, []byte{0})},
		{"does not decompress", withPage(format.Snappy, 4, s2.EncodeSnappy(nil, zeros))},
		{"does not decompress", withPage(format.Zstd, 4, zstd.EncodeTo(nil, zeros))},
		{"checksum", oneNumber(func(_ *testFile, p *testPage) { p.CRC = 1 })},
		{"encoding number 42", oneNumber(func(_ *testFile, p *testPage) { p.DataPageHeader.V.Encoding = 42 })},
		{"not in the dictionary", oneNumber(func(_ *testFile, p *testPage) { *p = repeatsOf(math.MaxInt32) })},
		{"ends before its last value", oneNumber(func(_ *testFile, p *testPage) { p.DataPageHeader.V.NumValues = math.MaxInt32 })},
		{"ends before its last value", oneNumber(func(_ *testFile, p *testPage) {
			p.Type, p.DictionaryPageHeader = format.DictionaryPage, thrift.New(format.DictionaryPageHeader{NumValues: math.MaxInt32})
		})},
	} {
		t.Run(c.cause, func(t *testing.T) {
			var before, after runtime.MemStats
			runtime.ReadMemStats(&before)
			expectRefusal(t, c.file, c.cause)
			runtime.ReadMemStats(&after)
			if used := after.TotalAlloc - before.TotalAlloc; used > 4<<20 {
				t.Errorf("allocated %d bytes", used)
			}
		})
	}
}

// longList is a file whose first row lists a mebibyte count times, and whose second is empty.
func longList(count int) []byte {
	reps, defs := slices.Concat(run(1, 0), run(count-1, 1), run(1, 0)), slices.Concat(run(count, 1), run(1, 0))
	pages := []testPage{dictionaryOf(strings.Repeat("x", 1<<20)), repeatsOf(count+1, plain(string(reps), string(defs)))}
	return testFile{schema: leaf(repeated, "v", format.ByteArray), rows: 2, columns: [][]testPage{pages}}.bytes()
}

func TestRowsThatGrowTooLarge(t *testing.T) {
	if got, err := readWithin(t, longList(100), defaultBudget); err != nil || !slices.Equal(got, lines{rowTooLarge, `{"v":[]}`}) {
		t.Errorf("got %.100q, %v", got, err)
	}
	expectRefusal(t, longList(1<<30), "a row of over 1 GiB")
}

// checkedRows fails a test on any row that is not a line of JSON, and stops a file that has very many.
type checkedRows struct {
	t    *testing.T
	left int
}

var errEnough = errors.New("enough rows")

func (c *checkedRows) Row(row []byte) error {
	if !json.Valid(row) || bytes.ContainsRune(row, '\n') {
		c.t.Fatalf("not a line of JSON: %.500q", row)
	}
	return c.Reject("")
}

func (c *checkedRows) Reject(string) error {
	if c.left--; c.left < 0 {
		return errEnough
	}
	return nil
}

// expectJSONOrCause accepts rows and diagnosed errors, but no panic that was merely recovered.
func expectJSONOrCause(t *testing.T, file []byte, b budget) {
	err := newReader(t.Context(), bytes.NewReader(file), int64(len(file)), b).read(&checkedRows{t: t, left: 1000})
	if err == nil || errors.Is(err, errEnough) {
		return
	}
	if e, ok := errors.AsType[*fileError](err); !ok || strings.Contains(e.cause, "unexpectedly") {
		t.Fatal(err)
	}
}

// withoutChecksums lets damage reach the decoders.
func withoutChecksums(t testing.TB, file []byte) []byte {
	r := newReader(t.Context(), bytes.NewReader(file), int64(len(file)), defaultBudget)
	footer := r.readFooter()
	f := testFile{schema: footer.Schema[1:], fields: int(footer.Schema[0].NumChildren.V), rows: footer.RowGroups[0].NumRows}
	for _, column := range footer.RowGroups[0].Columns {
		var pages []testPage
		rest := file[column.Meta.start():]
		for left := column.Meta.NumValues; left > 0; {
			var p testPage
			in := new(thrift.CompactProtocol).NewReaderFromBytes(rest)
			if err := thrift.NewDecoder(in).Decode(&p.PageHeader); err != nil {
				t.Fatal(err)
			}
			end := in.BytesRead() + int(p.CompressedPageSize)
			p.CRC, p.body, rest = 0, rest[in.BytesRead():end], rest[end:]
			pages, left = append(pages, p), left-p.count()
		}
		f.columns, f.codec = append(f.columns, pages), column.Meta.Codec
	}
	return f.bytes()
}

func smallFiles(t testing.TB) [][]byte {
	files := [][]byte{variantFile(encodeVariant(everyVariantType()))}
	for seed := range uint64(30) {
		file, _ := randomFile(t, seed, 20)
		files = append(files, withoutChecksums(t, file))
	}
	return files
}

func TestCutAndCorruptedFiles(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, file := range smallFiles(t) {
		expectRefusal(t, file[:random.IntN(len(file))], "is broken")
		for i := range 100 {
			damaged := slices.Clone(file)
			damaged[random.IntN(len(file))] = byte(random.Uint32())
			expectJSONOrCause(t, damaged, budget{page: i % 2 << 20, resident: 1 << 30})
		}
	}
}

func FuzzRead(f *testing.F) {
	for i, file := range smallFiles(f) {
		f.Add(file, uint16(i%2*math.MaxUint16))
	}
	f.Fuzz(func(t *testing.T, file []byte, pageBudget uint16) {
		expectJSONOrCause(t, file, budget{page: int(pageBudget), resident: defaultBudget.resident})
	})
}

// failingFile fails one read, after a number of good ones.
type failingFile struct {
	io.ReaderAt
	reads int
}

var errDisk = errors.New("the disk failed")

func (f *failingFile) ReadAt(p []byte, offset int64) (int, error) {
	if f.reads--; f.reads < 0 {
		return 0, errDisk
	}
	return f.ReaderAt.ReadAt(p, offset)
}

func TestErrorsOfOthersComeBack(t *testing.T) {
	file, _ := randomFile(t, 3, 20)
	size := int64(len(file))
	for name, b := range budgets {
		for reads := 0; ; reads++ {
			source := &failingFile{bytes.NewReader(file), reads}
			err := newReader(t.Context(), source, size, b).read(new(lines))
			if err == nil && reads > 0 {
				break
			}
			if !errors.Is(err, errDisk) {
				t.Fatalf("%s, after %d reads: %v", name, reads, err)
			}
		}
	}
	if err := Read(t.Context(), bytes.NewReader(file), size, &checkedRows{t: t, left: 3}); !errors.Is(err, errEnough) {
		t.Errorf("from the receiver: %v", err)
	}
	canceled, cancel := context.WithCancel(t.Context())
	cancel()
	if err := Read(canceled, bytes.NewReader(file), size, new(lines)); !errors.Is(err, context.Canceled) {
		t.Errorf("from the context: %v", err)
	}
	missing := filepath.Join(t.TempDir(), "missing")
	t.Setenv("TMPDIR", missing)
	t.Setenv("TMP", missing)
	if _, err := readWithin(t, file, budgets["spilled"]); !errors.Is(err, ErrTemporaryFile) {
		t.Errorf("from the temporary disk: %v", err)
	}
}
