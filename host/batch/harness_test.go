package batch_test

import (
	"bytes"
	"cmp"
	"context"
	"io"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/bucketline/bucketline/host/batch"
	"github.com/bucketline/bucketline/host/event"
	"github.com/bucketline/bucketline/sdk/option"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

var (
	objects = batch.Sink{Kind: batch.Objects}
	stream  = batch.Sink{Kind: batch.Stream}
	events  = batch.Sink{Kind: batch.Events}
	binary  = batch.Sink{Kind: batch.Objects, Binary: true}
	testRun = &event.Run{Now: time.Date(2026, 12, 1, 9, 5, 0, 0, time.UTC)}
)

type stored struct {
	batch.Object
	body string
}

// A store is a destination and counters in memory.
type store struct {
	// put, when set, takes each Put in place of the store.
	put func(context.Context, batch.Object, io.Reader) error

	mu      sync.Mutex
	bodies  []stored
	sends   [][]batch.Message
	deletes [][]string
	batches int64
	schema  int64
	fields  map[string]bool
}

func (s *store) Put(ctx context.Context, object batch.Object, body io.Reader) error {
	if s.put != nil {
		return s.put(ctx, object, body)
	}
	data, err := io.ReadAll(body)
	if err != nil {
		return err
	}
	return s.Post(ctx, object, data)
}

func (s *store) Post(_ context.Context, object batch.Object, body []byte) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.bodies = append(s.bodies, stored{object, string(body)})
	return nil
}

func (s *store) Send(_ context.Context, messages []batch.Message) error {
	messages = slices.Clone(messages)
	for i := range messages {
		messages[i].Data = bytes.Clone(messages[i].Data)
	}
	s.sends = append(s.sends, messages)
	return nil
}

func (s *store) Delete(_ context.Context, keys []string) error {
	s.deletes = append(s.deletes, keys)
	return nil
}

func (s *store) NextBatch(context.Context) (int64, error) {
	s.batches++
	return s.batches, nil
}

func (s *store) SchemaNumber(_ context.Context, fields []string) (int64, error) {
	known := len(s.fields)
	for _, field := range fields {
		s.fields[field] = true
	}
	if len(s.fields) > known {
		s.schema++
	}
	return s.schema, nil
}

// written returns the bodies so far by key. GUIDs rise, so that is the order of writing.
func (s *store) written() []stored {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.SortedStableFunc(slices.Values(s.bodies), func(a, b stored) int { return cmp.Compare(a.Key, b.Key) })
}

var guid = regexp.MustCompile(`[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}`)

// listing returns each body after its key, in which GUID stands for the GUID.
func (s *store) listing() []string {
	var lines []string
	for _, object := range s.written() {
		lines = append(lines, guid.ReplaceAllString(object.Key, "GUID")+" "+object.body)
	}
	return lines
}

func newLayout(options string, sink batch.Sink) (*batch.Layout, error) {
	decoded, err := option.Decode[batch.Options]([]byte(options))
	if err != nil {
		return nil, err
	}
	return batch.New(decoded, sink)
}

// A task drives a router and a writer as the worker does.
type task struct {
	*store
	*batch.Writer
	t        testing.TB
	layout   *batch.Layout
	router   *batch.Router
	routed   batch.Routed
	event    event.Event
	text     []byte
	inputs   int
	rejected []string
}

func newTask(t testing.TB, options string, sink batch.Sink) *task {
	t.Helper()
	return newTaskWithin(t, options, sink, batch.Limits{Memory: 16 << 20})
}

func newTaskWithin(t testing.TB, options string, sink batch.Sink, limits batch.Limits) *task {
	t.Helper()
	layout, err := newLayout(options, sink)
	must(t, err)
	s := &store{fields: map[string]bool{}}
	k := &task{t: t, store: s, layout: layout, router: layout.NewRouter(s), Writer: layout.NewWriter(t.Context(), s, s, limits)}
	t.Cleanup(k.Abort)
	return k
}

func (k *task) newOrigin(key string) *event.Origin {
	k.inputs++
	return &event.Origin{Index: k.inputs - 1, Key: key, URL: "s3://raw/" + key, Run: testRun}
}

// read writes the lines as the events of one input.
func (k *task) read(key string, lines ...string) error {
	if err := k.write(k.newOrigin(key), lines...); err != nil {
		return err
	}
	return k.EndDocument()
}

func (k *task) write(origin *event.Origin, lines ...string) error {
	line := int64(0)
	for chunk := range slices.Chunk(lines, 600) {
		k.routed.Reset()
		for _, text := range chunk {
			line, k.text = line+1, append(k.text[:0], text...)
			must(k.t, k.event.Parse(k.text))
			k.event.Locate(origin, event.Position{Line: line})
			if err := k.router.Route(&k.event, &k.routed); err != nil {
				k.rejected = append(k.rejected, err.Error())
			}
		}
		must(k.t, k.router.Finish(k.t.Context(), &k.routed))
		if err := k.Write(&k.routed); err != nil {
			return err
		}
	}
	return nil
}

// deliver reads one input and closes the writer.
func (k *task) deliver(lines ...string) *task {
	k.t.Helper()
	must(k.t, k.read("in/a.json", lines...))
	must(k.t, k.Close())
	return k
}

func must(t testing.TB, err error) {
	if err != nil {
		t.Helper()
		t.Fatal(err)
	}
}

func equal[T comparable](t testing.TB, got []T, want ...T) {
	t.Helper()
	if !slices.Equal(got, want) {
		t.Errorf("got  %#v\nwant %#v", got, want)
	}
}

func equalMaps(t testing.TB, got, want map[string]string) {
	t.Helper()
	if !maps.Equal(got, want) {
		t.Errorf("got %d entries that differ from the %d wanted", len(got), len(want))
	}
}

func linesOf(text []byte) []string {
	return strings.Split(strings.TrimSuffix(string(text), "\n"), "\n")
}

func joined(lines []string) string { return strings.Join(lines, "\n") + "\n" }
