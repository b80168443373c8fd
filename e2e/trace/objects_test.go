package trace_test

import (
	"bytes"
	"maps"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/bucketline/bucketline/host/trace"
	"github.com/bucketline/bucketline/internal/corpus"
	"github.com/bucketline/bucketline/internal/e2e"
	"github.com/bucketline/bucketline/internal/testbed"
)

func TestItReadsLittleAndWritesNothing(t *testing.T) {
	s, store := newScene(t), e2e.NewStore(t, testbed.S3(t))
	large := bytes.Repeat(corpus.Gzip(corpus.WebLogs(1, 0, 5000)), 50)
	store.Put("in/a.gz", large)
	store.Fill("in/b", 2, 10)
	r := s.trace(0, s.Job("name: test\ninput: {s3: {%s, object-names: [in/]}}\noutput: {s3: {%[1]s, object-name: {name: out}}}", store.Options()))

	expect(t, "samples", len(r.samples), trace.DefaultLimit)
	expect(t, "the key", r.samples[0].Destinations[0].URL, "s3://"+store.Bucket.Name+"/out/{guid}.jsonl")
	expect(t, "requests", slices.Sorted(maps.Keys(store.Proxy.Counts())), []string{"GetObject", "ListObjectsV2"})
	expect(t, "downloads", store.Proxy.Counts()["GetObject"], 1)
	if r.BytesRead > int64(len(large)/10) {
		t.Errorf("it read %d bytes of %d", r.BytesRead, len(large))
	}
	state, _ := os.ReadDir(s.State)
	expect(t, "entries in the state folder", len(state), 0)
}

func TestALongListingStopsEarly(t *testing.T) {
	s := newScene(t)
	const objects = 3500
	for i := range objects {
		s.in.Put(strconv.Itoa(i), []byte("{}"))
	}
	if r := s.trace(0, s.job("", "", "")); r.Complete || r.Listed >= objects || len(r.samples) != trace.DefaultLimit {
		t.Errorf("it listed %d of %d objects, and showed %d events", r.Listed, objects, len(r.samples))
	}
}

func TestItShowsWhatTheLedgerWouldSkip(t *testing.T) {
	s := newScene(t)
	s.in.Put("old", []byte(`{"id":"old"}`))
	s.in.Put("notes.txt", []byte("text"))
	s.in.Put("_SUCCESS", nil)
	job := s.job(`exclude-regex: '\.txt$'`, "", "")
	s.Run("run", job).Expect(0)

	r := s.trace(0, job)
	expect(t, "skipped", r.skipped(), map[string]int64{"already delivered": 1, "excluded by regex": 1, "marker": 1})
	expect(t, "why the traced object is skipped", r.objects[0].Skipped, "already delivered")

	s.in.Put("new", []byte(`{"id":"new"}`))
	r = s.trace(0, job)
	expect(t, "chosen", r.Chosen.Keys, []string{"new"})
	expect(t, "ways", r.ways(), []string{"line 1: read written"})
	expect(t, "objects that the next run reads", s.Run("run", job, "--json").Expect(0).Summary().Objects.Read, 1)
}

func TestItTellsHowEachObjectIsDecoded(t *testing.T) {
	s := newScene(t)
	s.in.Put("1.csv.gz", e2e.Gzip([]byte("a;b\n1;2\n")))
	s.in.Put("2", e2e.Gzip(e2e.Gzip([]byte(`{"a":1}`))))
	s.in.Put("3.gz", []byte("\x1f\x8bbroken"))
	s.in.Put("4", []byte("\xff\xfeh\x00i\x00"))
	r := s.trace(1, s.job("", "", ""))
	var decodings []string
	for _, object := range r.objects {
		decodings = append(decodings, strings.Join(object.Decoding, " > "))
	}
	expect(t, "decodings", decodings, []string{"gzip > CSV with the delimiter ';'", "gzip > gzip > JSON", "gzip", "UTF-16 > lines of text"})
	if len(r.failures) != 1 || !strings.HasSuffix(r.failures[0].URL, "/3.gz") || !strings.Contains(r.failures[0].Reason, "gzip") {
		t.Errorf("the failures are %+v", r.failures)
	}
}

func TestJobsWithoutEventsToRead(t *testing.T) {
	s := newScene(t)
	s.in.Put("a.bin", []byte{0, 1, 2})
	r := s.trace(0, s.job("payload-mode: binary", "", "object-name: {name: 'copy/${object|name}'}, disable-object-name-guid: true"))
	expect(t, "the copy", r.objects[0].Copies[0].URL, "file://"+s.out.Path+"/copy/a.bin")

	r = s.trace(0, s.Job("name: test\ninput: {file: {%s, mode: list-objects}}\noutput: {file: {%[1]s, mode: delete, object-name: {field: object_name}}}", s.in.Options()))
	expect(t, "the deletion", r.samples[0].Destinations, []trace.Destination{{Output: "output.file", URL: "file://" + s.in.Path + "/a.bin", Deletes: true}})
	expect(t, "objects left", len(s.in.Objects("")), 1)
}

func TestTheScopeCanBeNarrowed(t *testing.T) {
	s := newScene(t)
	s.in.Put("logs/2020-01-01/a", []byte("{}"))
	s.in.Put("logs/2020-01-02/a", []byte("{}"))
	job := s.job(`object-names: [logs/], interval: 1h, window: {}, timestamp-mode: {blob-name-pattern: '(?P<Y>\d{4})-(?P<m>\d\d)-(?P<d>\d\d)'}`, "", "")
	expect(t, "outside the latest window", s.trace(0, job).skipped(), map[string]int64{"too old": 2})
	expect(t, "by time", s.trace(0, job, "--from", "2020-01-02").Chosen.Keys, []string{"logs/2020-01-02/a"})
	expect(t, "by name", s.trace(0, job, "--from", "2020-01-01", "--object-names", "logs/2020-01-01").Chosen.Keys, []string{"logs/2020-01-01/a"})
	s.Run("trace", job, "--object-names", "other/").Expect(2, "outside the job's own")
	s.Run("trace", job, "--limit", "-1").Expect(2, "from 1 to 1000")

	if hint := s.trace(0, s.job("object-names: ['logs/*']", "", "")).Hint; !strings.Contains(hint, "not globs") {
		t.Errorf("the hint is %q", hint)
	}
}
