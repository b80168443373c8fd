package metrics_test

import (
	"bytes"
	"testing"
	"time"

	"github.com/bucketline/bucketline/host/action"
	"github.com/bucketline/bucketline/host/event"
	"github.com/bucketline/bucketline/host/metrics"
	"github.com/bucketline/bucketline/internal/corpus"
)

// BenchmarkCost takes turns at filtering one batch and at all the measuring that a
// batch causes. Their ratio is an upper bound, since a job also spends most of its time in gzip.
func BenchmarkCost(b *testing.B) {
	// A batch has one each for decode, actions and encode, and two for each 32 KiB that is read or sent, if nothing is compressed.
	const timings = 3 + 2*2*event.BatchSize/(32<<10)
	figures := metrics.NewRegistry("").Job("filter", time.Now())
	condition, err := event.ParseCondition(`level != "debug"`)
	if err != nil {
		b.Fatal(err)
	}
	chain, err := action.Compile([]action.Options{{Filter: &action.Filter{Condition: condition}}})
	if err != nil {
		b.Fatal(err)
	}
	var batch event.Batch
	for id := 0; !batch.Full(); id++ {
		start := len(batch.Text)
		batch.Text = corpus.NewWebLog(1, id).AppendJSON(batch.Text)
		batch.Records = append(batch.Records, event.Record{Start: start, End: len(batch.Text)})
	}

	runner, out := chain.NewRunner(), &copier{}
	var filtering, measuring time.Duration
	for b.Loop() {
		out.Reset()
		start := time.Now()
		if _, err := runner.Run(b.Context(), &batch, out); err != nil || out.Len() == 0 {
			b.Fatalf("%d bytes passed: %v", out.Len(), err)
		}
		filtered := time.Now()
		for range timings {
			figures.Since(metrics.Actions, time.Now())
		}
		filtering, measuring = filtering+filtered.Sub(start), measuring+time.Since(filtered)
	}
	b.ReportMetric(float64(measuring.Nanoseconds())/float64(b.N), "ns-measuring/batch")
	b.ReportMetric(100*measuring.Seconds()/filtering.Seconds(), "%-of-filtering")
}

type copier struct{ bytes.Buffer }

func (c *copier) Accept(e *event.Event) { c.Write(e.AppendJSON(c.AvailableBuffer())) }
func (*copier) Reject(event.Rejection)  {}
