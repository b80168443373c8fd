package main

import (
	"bytes"
	"fmt"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/bucketline/bucketline/internal/corpus"
	"github.com/bucketline/bucketline/internal/testbed"
)

func TestDigestSeesValuesAndNotSpelling(t *testing.T) {
	const events = `{"a":1,"b":{"c":"é/","d":[1,2]}} {"a":2,"b":{"c":"y","d":[]}}`
	want, err := digestEvents(strings.NewReader(events), "")
	if err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct {
		name, old, text string
		same            bool
	}{
		{"other order", events, `{"b":{"d":[],"c":"y"},"a":2} {"a":1,"b":{"c":"é/","d":[1,2]}}`, true},
		{"other escapes", `é/`, `\u00e9\/`, true},
		{"a whole number as a double", `"a":1`, `"a":1.0`, true},
		{"another number", `"a":1`, `"a":10`, false},
		{"a number as a string", `"a":1`, `"a":"1"`, false},
		{"another name", `"a":1`, `"e":1`, false},
		{"a null more", `"a":1`, `"a":1,"e":null`, false},
		{"elements swapped", `[1,2]`, `[2,1]`, false},
		{"an object for an array", `[]`, `{}`, false},
		{"a member moved up", `"b":{"c":"y",`, `"c":"y","b":{`, false},
		{"values traded between events", events, `{"a":2,"b":{"c":"é/","d":[1,2]}} {"a":1,"b":{"c":"y","d":[]}}`, false},
		{"a cut event", `[]}}`, `[]}} {"a":3,`, false},
	} {
		got, err := digestEvents(strings.NewReader(strings.Replace(events, c.old, c.text, 1)), "")
		if same := err == nil && got == want; same != c.same {
			t.Errorf("%s: same is %t (%v)", c.name, same, err)
		}
	}
}

func TestCheckRefusesAWrongOutput(t *testing.T) {
	ctx := t.Context()
	r := &rig{server: testbed.S3(t), cache: t.TempDir()}
	shard := func(b []byte, id int) []byte { return addMembers(webLog(b, id), `"part":"1"`) }
	want, err := r.wantedDigest(ctx, benchCase{data: dataset{objects: 2, events: 50}, want: shard})
	if err != nil {
		t.Fatal(err)
	}
	first, second := corpus.WebLogs(seed, 0, 50), corpus.WebLogs(seed, 50, 50)
	for _, c := range []struct {
		name, key string
		second    []byte
		complaint string
	}{
		{"right", "part=1/b", second, "<nil>"},
		{"an event lost", "part=1/b", corpus.WebLogs(seed, 50, 49), "count is 99"},
		{"one repeated and one lost", "part=1/b", corpus.WebLogs(seed, 49, 50), "values are not"},
		{"a value changed", "part=1/b", bytes.Replace(second, []byte("GET"), []byte("GOT"), 1), "values are not"},
		{"the wrong folder", "part=2/b", second, "values are not"},
		{"broken JSON", "part=1/b", second[:len(second)-5], "cannot read"},
	} {
		bucket, err := r.server.NewBucket(ctx, "")
		for key, text := range map[string][]byte{"part=1/a": first, c.key: c.second} {
			if err == nil {
				err = bucket.Put(ctx, key, corpus.Gzip(text))
			}
		}
		if err != nil {
			t.Fatal(err)
		}
		if _, err := r.check(ctx, bucket, gzipLines, want); !strings.Contains(fmt.Sprint(err), c.complaint) {
			t.Errorf("%s: got %v, want %s", c.name, err, c.complaint)
		}
	}
}

func TestTheBoundSamplesOnlyCompressedObjects(t *testing.T) {
	ctx := t.Context()
	bucket, err := testbed.S3(t).NewBucket(ctx, "")
	if err != nil {
		t.Fatal(err)
	}
	text := corpus.WebLogs(seed, 0, 100)
	packed := corpus.Gzip(text)
	for key, body := range map[string][]byte{"a.gz": packed, "b.gz": packed, "c.jsonl": text} {
		if err := bucket.Put(ctx, key, body); err != nil {
			t.Fatal(err)
		}
	}
	s, err := samplePacked(ctx, bucket)
	var inflated bytes.Buffer
	s.unpack(&inflated)
	if err != nil || s.objects != 2 || s.total != 2*int64(len(packed)) || !bytes.Equal(inflated.Bytes(), bytes.Repeat(text, 2)) {
		t.Errorf("%d objects of %d bytes gave %d bytes of text, %v", s.objects, s.total, inflated.Len(), err)
	}
}

func TestEveryCaseWantsJSON(t *testing.T) {
	for _, c := range allCases() {
		if c.format == exactBytes || c.name == "trace-first" { // A trace writes nothing.
			continue
		}
		if d, err := digestEvents(bytes.NewReader(eventText(c.want, 0, min(1000, c.data.totalEvents()/8+10))), ""); err != nil || d.Count == 0 {
			t.Errorf("%s: %d events, %v", c.name, d.Count, err)
		}
	}
}

func TestVerdict(t *testing.T) {
	want := target{ratio: 6, memory: 256 * megabyte, growth: 0.1}
	for got, text := range map[target]string{
		{ratio: 6.1, memory: 100 * megabyte, growth: 0.05}: "met: 6x, 256 MB, size +10%",
		{ratio: 5.9, memory: 100 * megabyte, growth: 0.11}: "**missed**: 6x, size +10%; met: 256 MB",
		{memory: 300 * megabyte}:                           "**missed**: 256 MB; not measured: 6x, size +10%",
	} {
		if verdict := want.verdict(got); verdict != text {
			t.Errorf("got %q, want %q", verdict, text)
		}
	}
}

func TestMemoryIncludesChildren(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("memory is read from /proc")
	}
	// The shell is the root. Its child, dd, fills a buffer and waits on a full pipe.
	got, err := measure(t.Context(), []command{{"sh", "-c", "dd if=/dev/zero bs=32M count=1 | sleep 1"}})
	if err != nil || got.rss < 32*megabyte || got.pss < 30*megabyte {
		t.Errorf("got %v, %v", got, err)
	}
}

func TestDelayHoldsEachRequestOnAKeptConnection(t *testing.T) {
	const latency, requests = 30 * time.Millisecond, 4
	address, err := startDelay(t.Context(), strings.TrimPrefix(testbed.S3(t).Endpoint, "http://"), latency)
	if err != nil {
		t.Fatal(err)
	}
	client, start := testbed.NewClient("http://"+address), time.Now()
	for range requests {
		if _, err := client.API.ListBuckets(t.Context(), nil); err != nil {
			t.Fatal(err)
		}
	}
	if took := time.Since(start); took < requests*latency {
		t.Errorf("%d requests took %v", requests, took)
	}
}

func TestTenfoldIsJudgedAgainstTheUsualSize(t *testing.T) {
	cases := withTenfold([]benchCase{{name: "usual", data: webLogs}})
	ran := func(c benchCase, wall time.Duration, rss int64) result {
		return result{c, map[string][]sample{ourName: {{wall: wall, rss: rss}}}}
	}
	usual := ran(cases[0], time.Second, 100)
	for want, grown := range map[string]result{
		"met: 91%, memory +20%":             ran(cases[1], 10900*time.Millisecond, 119),
		"**missed**: 91%; met: memory +20%": ran(cases[1], 11100*time.Millisecond, 100),
		"**missed**: memory +20%; met: 91%": ran(cases[1], 9*time.Second, 121),
	} {
		if cells := grown.cells(usual); cells[len(cells)-1] != want {
			t.Errorf("got %q, want %q", cells[len(cells)-1], want)
		}
	}
}
