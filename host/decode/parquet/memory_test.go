package parquet

import (
	"bytes"
	"runtime"
	"strconv"
	"strings"
	"testing"

	"github.com/klauspost/compress/s2"
	"github.com/klauspost/compress/zstd"
	"github.com/parquet-go/parquet-go/format"
)

// wideFile has one row group, in which each column is one page of 1 KiB strings.
func wideFile(codec format.CompressionCodec, columns, rows int) []byte {
	page := dataPage(rows, format.Plain, bytes.Repeat(plain(strings.Repeat("x", 1<<10)), rows))
	if codec == format.Zstd {
		page.body = zstd.EncodeTo(nil, page.body)
	} else {
		page.body = s2.EncodeSnappy(nil, page.body)
	}
	f := testFile{fields: columns, rows: int64(rows), codec: codec}
	for i := range columns {
		f.schema = append(f.schema, leaf(required, strconv.Itoa(i), format.ByteArray)...)
		f.columns = append(f.columns, []testPage{page})
	}
	return f.bytes()
}

// heapWatcher counts rows, and measures the live heap at the first.
type heapWatcher struct {
	lines
	rows int
	live uint64
}

func (h *heapWatcher) Row([]byte) error {
	if h.rows++; h.rows == 1 {
		h.live = liveHeap()
	}
	return nil
}

func liveHeap() uint64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return stats.HeapAlloc
}

func TestMemoryStaysWithinTheBudget(t *testing.T) {
	for name, c := range map[string]struct {
		codec         format.CompressionCodec
		columns, rows int
	}{
		"huge Snappy pages": {format.Snappy, 3, 40_000},
		"many zstd columns": {format.Zstd, 200, 500},
	} {
		file, before := wideFile(c.codec, c.columns, c.rows), liveHeap()
		var got heapWatcher
		if err := Read(t.Context(), bytes.NewReader(file), int64(len(file)), &got); err != nil || got.rows != c.rows {
			t.Fatalf("%s: got %d rows, %v", name, got.rows, err)
		}
		if got.live > before+48<<20 {
			t.Errorf("%s: holds %d MiB", name, (got.live-before)>>20)
		}
	}
}
