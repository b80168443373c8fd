package parquet

import (
	"bytes"
	"crypto/sha512"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/format"

	"github.com/bucketline/bucketline/host/event"
	"github.com/bucketline/bucketline/internal/corpus"
)

const webLogSchema = `{"schema":{"id":"int64","time":"timestamp","level":"string","service":"string","host":"string","trace_id":"string",
	"http":{"method":"string","path":"string","status":"int32","bytes":"int64","duration_ms":"double"},
	"user":{"id":"int64","email":"string","ip":"string"},"user_agent":"string","message":"string"}}`

func webLogs(count int) []string {
	return strings.Split(strings.TrimSpace(string(corpus.WebLogs(1, 0, count))), "\n")
}

func TestOtherEnginesAcceptTheDefaults(t *testing.T) {
	data := write(t, newFormat(t, webLogSchema), testMemory, webLogs(2000)...)
	file := open(t, data)
	if got := describe(file.Root()); !strings.Contains(got, "time:timestamp(isadjustedtoutc=true,unit=micros) level:string") {
		t.Errorf("schema %s", got)
	}
	dictionaries := map[string]bool{}
	for _, chunk := range file.Metadata().RowGroups[0].Columns {
		meta := chunk.MetaData
		dictionaries[meta.PathInSchema[0]] = meta.DictionaryPageOffset != 0
		for _, pages := range meta.EncodingStats {
			if meta.Codec != format.Snappy || pages.PageType == format.DataPageV2 || pages.Encoding != format.Plain && pages.Encoding != format.RLEDictionary {
				t.Errorf("%v has %v pages %+v", meta.PathInSchema, meta.Codec, pages)
			}
		}
	}
	if !dictionaries["level"] || dictionaries["trace_id"] {
		t.Errorf("dictionaries: %v", dictionaries)
	}
}

func TestStatistics(t *testing.T) {
	data := write(t, newFormat(t, `{}`), testMemory,
		`{"i":5,"d":0.0,"s":"é","b":true,"j":1,"long":"`+strings.Repeat("x", maxBoundSize+1)+`"}`,
		`{"i":-7,"d":2.5,"s":"","b":true,"j":"x"}`,
		`{"s":"z","n":null}`)
	got, _ := duckDB(t, data, `SELECT path_in_schema, stats_min_value, stats_max_value, stats_null_count FROM parquet_metadata('in.parquet')`)
	want := "i|-7|5|1\nd|-0.0|2.5|1\ns||é|0\nb|true|true|1\nj|NULL|NULL|1\nlong|NULL|NULL|2\nn|NULL|NULL|3"
	if got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}

// The rows spill to disk and fill several row groups before a new shape and a conflict turn up.
func TestLateShapesInALargeFile(t *testing.T) {
	events := append(webLogs(8000), `{"user":"root","http":{"status":0.5,"new":[1]},"last":true}`)
	dir := t.TempDir()
	t.Setenv("TMPDIR", dir)
	var out bytes.Buffer
	w := newFormat(t, `{}`).NewWriter(&out, minMemory)
	for lines := range slices.Chunk(events, 700) {
		if _, err := io.WriteString(w, strings.Join(lines, "\n")+"\n"); err != nil {
			t.Fatal(err)
		}
	}
	if names, _ := os.ReadDir(dir); len(w.shelf.groups) == 0 || len(names) > 0 {
		t.Errorf("%d row groups are on disk, and the folder shows %v", len(w.shelf.groups), names)
	}
	if err := w.Close(); err != nil {
		t.Fatal(err)
	}
	groups, first := open(t, out.Bytes()).RowGroups(), int64(0)
	if len(groups) < 2 {
		t.Errorf("%d row groups", len(groups))
	}
	for _, group := range groups[:len(groups)-1] {
		low, high, _ := group.ColumnChunks()[0].(*parquet.FileColumnChunk).Bounds()
		if low.Int64() != first || high.Int64() != first+group.NumRows()-1 {
			t.Errorf("%d ids from %d have the bounds %v and %v", group.NumRows(), first, low, high)
		}
		first += group.NumRows()
	}
	readsBack(t, out.Bytes(), events)
}

// Whatever a column has been through in the row groups on disk, its JSON is that of the events.
func TestALateConflictGivesTheSameTextBack(t *testing.T) {
	for seed, compression := range []string{"snappy", "zstd", "gzip", "none"} {
		var events, want []string
		for i, value := range append(randomEvents(uint64(seed), 2500), "7") {
			value = strings.NewReplacer(`\/`, `/`, `\ud83d\ude00`, `😀`).Replace(value)
			row := fmt.Sprintf(`"pad":"%x","v":%s`, sha512.Sum512([]byte{byte(i), byte(i >> 8)}), value)
			events, want = append(events, "{"+row+"}"), append(want, "{"+row+"}")
			if i == 2000 { // This row is given up when its values are already in the columns.
				events[i], want[i] = `{`+row+`,"v":`+value+`}`, `{`+row+`,"_extra":{"v":`+value+`}}`
			}
		}
		data := write(t, newFormat(t, `{"compression":"`+compression+`"}`), minMemory, events...)
		if groups := len(open(t, data).RowGroups()); groups < 3 {
			t.Errorf("%s: %d row groups", compression, groups)
		}
		for i, got := range readRows(t, data) {
			if got != want[i] {
				t.Fatalf("%s: row %d is\n%s\nwant\n%s", compression, i, got, want[i])
			}
		}
	}
}

func FuzzNumbersReadAsStrconvReadsThem(f *testing.F) {
	for _, text := range []string{"0", "-0", "-0.0", "0.1", "-123456789.0123", "0.0000000000001", "999999999999999", "1E+2", "-9007199254740992"} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if !event.IsNumber([]byte(text)) {
			return
		}
		n := readNumber([]byte(text + ",1.5"))
		integer, _ := strconv.ParseInt(text, 10, 64)
		double, _ := strconv.ParseFloat(text, 64)
		if n.size != len(text) || n.class.kind() == kindInt64 && n.integer != integer ||
			n.class&(classInteger|classDouble) != 0 && math.Float64bits(n.double) != math.Float64bits(double) {
			t.Errorf("%s is read as %+v", text, n)
		}
	})
}

func TestDictionaryGivesWayToPlainPages(t *testing.T) {
	events := make([]string, 12_000)
	for i := range events {
		events[i] = fmt.Sprintf(`{"a":"%0200d"}`, max(i, 4000))
	}
	data := write(t, newFormat(t, `{}`), testMemory, events...)
	if pages := open(t, data).Metadata().RowGroups[0].Columns[0].MetaData.EncodingStats; len(pages) != 3 {
		t.Errorf("want indexed, plain and dictionary pages, got %+v", pages)
	}
	readsBack(t, data, events)
}

func TestDictionaryNoticesAHashCollision(t *testing.T) {
	var d dictionary
	d.reset(4)
	for i, value := range []string{"same", "else", "same", "else"} {
		if got := d.number([]byte(value), 1); int(got) != i%2 {
			t.Errorf("value %d has the number %d", i, got)
		}
	}
}

func TestSparseColumnsStaySmall(t *testing.T) {
	events := make([]string, 5000)
	for i := range events {
		events[i] = fmt.Sprintf(`{"k%d":%d}`, i%200, i)
	}
	data := write(t, newFormat(t, `{}`), minMemory, events...)
	if len(data) > 20*len(events) {
		t.Errorf("%d bytes for %d values", len(data), len(events))
	}
	readsBack(t, data, events)
}

func TestHugeRows(t *testing.T) {
	events := []string{
		`{"text":"` + strings.Repeat("x", 2*minMemory) + `"}`,
		`{"sparse":[` + object(0, 4, "1") + strings.Repeat(",{}", 1<<17) + `]}`,
		`{"text":"after"}`,
	}
	readsBack(t, write(t, newFormat(t, `{}`), minMemory, events...), events)
}

func TestNoEvents(t *testing.T) {
	readsBack(t, write(t, newFormat(t, `{}`), testMemory), nil)
}

func TestCoresDoNotChangeTheFile(t *testing.T) {
	events := randomEvents(2, 6000)
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	alone := write(t, newFormat(t, `{}`), testMemory, events...)
	runtime.GOMAXPROCS(8)
	if !bytes.Equal(alone, write(t, newFormat(t, `{}`), testMemory, events...)) {
		t.Error("the files differ")
	}
}

func TestFailuresComeBack(t *testing.T) {
	lines := corpus.WebLogs(1, 0, 8000)
	reader, broken := io.Pipe()
	reader.Close()
	for name, c := range map[string]struct {
		options, tempDir string
		want             error
	}{
		"output, inferred": {`{}`, t.TempDir(), io.ErrClosedPipe},
		"output, declared": {webLogSchema, "", io.ErrClosedPipe},
		"temporary disk":   {`{}`, filepath.Join(t.TempDir(), "missing"), fs.ErrNotExist},
	} {
		t.Setenv("TMPDIR", c.tempDir)
		w := newFormat(t, c.options).NewWriter(broken, minMemory)
		_, writeErr := w.Write(lines)
		if err := w.Close(); !errors.Is(err, c.want) || writeErr != nil && !errors.Is(writeErr, c.want) {
			t.Errorf("%s: Write gave %v and Close %v", name, writeErr, err)
		}
	}
}

func TestAbortWritesNothing(t *testing.T) {
	var out bytes.Buffer
	w := newFormat(t, `{}`).NewWriter(&out, minMemory)
	if _, err := w.Write(corpus.WebLogs(1, 0, 5000)); err != nil {
		t.Fatal(err)
	}
	w.Abort()
	if err := w.Close(); !errors.Is(err, fs.ErrClosed) || out.Len() > 0 {
		t.Errorf("Close gave %v and wrote %d bytes", err, out.Len())
	}
}

func BenchmarkWrite(b *testing.B) {
	for _, c := range []struct {
		name, options string
		events        int
	}{{"inferred", `{}`, 235_000}, {"declared", webLogSchema, 235_000}, {"tiny", `{}`, 20}} {
		b.Run(c.name, func(b *testing.B) {
			f, lines := newFormat(b, c.options), corpus.WebLogs(1, 0, c.events)
			b.SetBytes(int64(len(lines)))
			b.ReportAllocs()
			for b.Loop() {
				w := f.NewWriter(io.Discard, 16<<20)
				if _, err := w.Write(lines); err != nil {
					b.Fatal(err)
				}
				if err := w.Close(); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
