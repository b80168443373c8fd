package decode_test

import (
	"bytes"
	"compress/gzip"
	"io"
	"testing"

	"github.com/bucketline/bucketline/host/event"
	"github.com/bucketline/bucketline/internal/samples"
)

// A tally counts records and keeps nothing.
type tally struct {
	batch             event.Batch
	records, rejected int
}

func (t *tally) Next() *event.Batch {
	t.batch.Reset(nil)
	return &t.batch
}

func (t *tally) Emit(b *event.Batch) error {
	t.records += len(b.Records)
	t.rejected += len(b.Rejected)
	return nil
}

func gunzip(t testing.TB, packed []byte) []byte {
	t.Helper()
	z, err := gzip.NewReader(bytes.NewReader(packed))
	if err != nil {
		t.Fatal(err)
	}
	text, err := io.ReadAll(z)
	if err != nil {
		t.Fatal(err)
	}
	return text
}

func BenchmarkDecode(b *testing.B) {
	const events = 10_000
	m := samples.New(1)
	for _, bench := range []struct {
		name, options string
		body          []byte
	}{
		{"lines", "", gunzip(b, m.WAF(events).Body)},
		{"concatenated", "", m.Firehose(events).Body},
		{"events-field", records, gunzip(b, m.CloudTrail(events).Body)},
		{"csv-cloudfront", asCSV, gunzip(b, m.CloudFront(events).Body)},
		{"csv-flow-log", asCSV, gunzip(b, m.FlowLog(events).Body)},
		{"csv-cost-report", asCSV, gunzip(b, m.CostReport(events)[0].Body)},
		{"raw", "", gunzip(b, m.ALB(events).Body)},
		{"tiny-gzip", "", m.WAF(20).Body},
		{"tiny-csv", asCSV, m.FlowLog(20).Body},
	} {
		b.Run(bench.name, func(b *testing.B) {
			decoder := newDecoder(b, bench.options)
			var out tally
			b.SetBytes(int64(len(bench.body)))
			b.ReportAllocs()
			for b.Loop() {
				if err := decoder.Decode(b.Context(), "object", bytes.NewReader(bench.body), &out); err != nil || out.rejected > 0 {
					b.Fatal(err, out.rejected)
				}
			}
		})
	}
}
