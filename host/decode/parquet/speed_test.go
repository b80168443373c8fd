package parquet

import (
	"bytes"
	"testing"

	parquetgo "github.com/parquet-go/parquet-go"

	"github.com/bucketline/bucketline/internal/corpus"
)

// byteCount adds up the size of rows.
type byteCount struct {
	lines
	size int64
}

func (c *byteCount) Row(json []byte) error { c.size += int64(len(json)); return nil }

const webLogRows = 20_000

// webLogReader returns a function that reads a file of web logs, and gives their size as JSON.
func webLogReader(t testing.TB) func() int64 {
	var file bytes.Buffer
	logs := make([]corpus.WebLog, webLogRows)
	for i := range logs {
		logs[i] = corpus.NewWebLog(1, i)
	}
	err := parquetgo.Write(&file, logs,
		parquetgo.Compression(&parquetgo.Snappy), parquetgo.DefaultEncodingFor(parquetgo.ByteArray, &parquetgo.RLEDictionary))
	if err != nil {
		t.Fatal(err)
	}
	return func() int64 {
		var out byteCount
		if err := Read(t.Context(), bytes.NewReader(file.Bytes()), int64(file.Len()), &out); err != nil || len(out.lines) > 0 {
			t.Fatal(err, out.lines)
		}
		return out.size
	}
}

func TestNoAllocationPerRow(t *testing.T) {
	read := webLogReader(t)
	if n := testing.AllocsPerRun(1, func() { read() }); n > webLogRows/10 {
		t.Errorf("%v allocations for %d rows", n, webLogRows)
	}
}

func BenchmarkWebLogs(b *testing.B) {
	read := webLogReader(b)
	for b.Loop() {
		b.SetBytes(read())
	}
}
