package corpus_test

import (
	"bytes"
	"encoding/json"
	"math"
	"testing"

	"github.com/bucketline/bucketline/internal/corpus"
)

func TestWebLogsHaveTheStatedShape(t *testing.T) {
	const count = 20_000
	lines := corpus.WebLogs(1, 0, count)
	var id int
	var debug, needles float64
	hours, traces := map[int]bool{}, map[string]bool{}
	for line := range bytes.Lines(lines) {
		var got struct {
			ID      int
			Message string
		}
		want := corpus.NewWebLog(1, id)
		if err := json.Unmarshal(line, &got); err != nil || got.ID != id || got.Message != want.Message {
			t.Fatalf("event %d is %s (%v)", id, line, err)
		}
		if want.Level == "debug" {
			debug++
		}
		if want.IsNeedle() {
			needles++
		}
		hours[want.Time.Hour()], traces[want.TraceID] = true, true
		id++
	}
	for _, c := range []struct {
		name             string
		got, want, slack float64
	}{
		{"bytes an event", float64(len(lines)) / count, 425, 5},
		{"share of debug", debug / count, 0.3, 0.01},
		{"share of needles", needles / count, 0.008, 0.002},
		{"hours", float64(len(hours)), 24, 0},
		{"trace ids", float64(len(traces)), count, 0},
	} {
		if math.Abs(c.got-c.want) > c.slack {
			t.Errorf("%s: %v, want %v", c.name, c.got, c.want)
		}
	}
}

func TestTheSeedDecides(t *testing.T) {
	whole := corpus.WebLogs(1, 0, 10)
	if !bytes.HasSuffix(whole, corpus.WebLogs(1, 5, 5)) {
		t.Error("a part of the corpus differs from the whole")
	}
	if bytes.Equal(whole, corpus.WebLogs(2, 0, 10)) {
		t.Error("two seeds give the same events")
	}
}

func TestCloudTrailRecordsAreJSON(t *testing.T) {
	for id := range 100 {
		if record := corpus.AppendCloudTrail(nil, 1, id); !json.Valid(record) || bytes.Contains(record, []byte("%!")) {
			t.Fatalf("record %d is %s", id, record)
		}
	}
}
