package main

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"path/filepath"
	"time"

	"github.com/bucketline/bucketline/host/trace"
)

var gigabyteGzip = dataset{name: "gigabyte-gzip", objects: 1, events: 3_400_000, event: webLogWithBody, layout: lines, ending: ".jsonl.gz"}

func traceCase(filter benchCase) benchCase {
	return benchCase{
		name: "trace-first", about: "a trace of filter on one gzip object of 1 GB, from start to exit",
		data: gigabyteGzip, job: filter.job, scenario: traceFirst,
		want:   func(b []byte, _ int) []byte { return b }, // A trace writes nothing.
		target: target{wall: time.Second},
	}
}

// traceFirst times the whole command, which ends just after its first samples.
func traceFirst(ctx context.Context, f *fleet) (got sample, err error) {
	var shown bytes.Buffer
	if err := f.command("trace", filepath.Join(f.dir, "job.yaml"), "--json").run(ctx, &shown, &got); err != nil {
		return got, err
	}
	for line := range bytes.Lines(shown.Bytes()) {
		var item trace.Item
		if err := json.Unmarshal(line, &item); err != nil {
			return got, err
		}
		if item.Object != nil {
			got.note = "of " + size(item.Object.Size)
		} else if s := item.Sample; s != nil && s.Position == "line 1" && s.Steps[0].Event == string(webLogWithBody(nil, 0)) {
			return got, nil
		}
	}
	return got, fmt.Errorf("the trace does not show the first event:\n%s", &shown)
}
