package batch_test

import (
	"context"
	"io"
	"testing"

	"github.com/bucketline/bucketline/host/batch"
	"github.com/bucketline/bucketline/internal/corpus"
)

// BenchmarkTask parses, routes and writes 85 MB of events within 16 MiB.
func BenchmarkTask(b *testing.B) {
	logs := corpus.WebLogs(1, 0, 200_000)
	lines := linesOf(logs)
	for _, format := range []string{``, `"gzip"`, `"parquet"`} {
		for _, layout := range []struct{ name, options string }{
			{"one", `"global-prefix":"a/"`},
			{"hours", `"partition-by":"hour","timestamp-field":"time"`},
			{"thousands", `"partition-by":"minute","timestamp-field":"time","object-name":{"field":"level"}`},
		} {
			b.Run(layout.name+format, func(b *testing.B) {
				b.SetBytes(int64(len(logs)))
				b.ReportAllocs()
				for b.Loop() {
					k := newTask(b, `{`+layout.options+`,"preprocessors":[`+format+`]}`, objects)
					k.put = func(_ context.Context, _ batch.Object, body io.Reader) error {
						_, err := io.Copy(io.Discard, body)
						return err
					}
					k.deliver(lines...)
				}
			})
		}
	}
}
