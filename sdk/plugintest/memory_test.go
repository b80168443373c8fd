package plugintest_test

import (
	"bytes"
	"context"
	"crypto/rand"
	"io"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/bucketline/bucketline/sdk"
)

// A flaw is one mistake that a plugin's author could make.
type flaw string

type config struct {
	Store string `json:"store" default:"good"`
}

type blob struct {
	data          []byte
	etag, writeID string
}

// A memory is a store that outlasts its plugin's instances. It is right but for its flaw.
type memory struct {
	flaw flaw

	mu              sync.Mutex
	objects, staged map[string]blob
	received        []byte
}

func newMemory(f flaw) *memory {
	return &memory{flaw: f, objects: map[string]blob{}, staged: map[string]blob{}}
}

func (m *memory) locked() (unlock func()) {
	m.mu.Lock()
	return m.mu.Unlock
}

// A session is one instance of the plugin.
type session struct {
	*memory
	config
	id string
	// pool has room for the calls that may be under way.
	pool chan struct{}
}

func (m *memory) open(_ context.Context, c config) (*session, error) {
	return &session{m, c, rand.Text(), make(chan struct{}, 16)}, nil
}

func (m *memory) plugin() sdk.Plugin {
	return sdk.Plugin{Name: "memory", Input: sdk.SourceInput(m.open), Output: sdk.StagedOutput(m.open)}
}

// fail gives an error its class, unless the flaw is the one that forgets to.
func (s *session) fail(class sdk.Class, unless flaw) error {
	if s.flaw == unless {
		return io.ErrUnexpectedEOF
	}
	return class
}

func (s *session) reach() error {
	if s.Store != "good" {
		return s.fail(sdk.ErrConfig, "retries a wrong store")
	}
	return nil
}

func (s *session) take(ctx context.Context) error {
	select {
	case s.pool <- struct{}{}:
		return s.reach()
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (s *session) Location() sdk.Location {
	switch s.flaw {
	case "has a session in its location":
		return sdk.Location{URL: "memory://" + s.id}
	case "has no location":
		return sdk.Location{}
	}
	return sdk.Location{URL: "memory://"}
}

func (s *session) describe(key string, b blob) sdk.Object {
	object := sdk.Object{Key: key, Size: int64(len(b.data)), ETag: b.etag}
	switch s.flaw {
	case "has no ETags":
		object.ETag = ""
	case "has ETags that differ by process":
		object.ETag += s.id
	case "lists no sizes":
		object.Size = 0
	}
	return object
}

func (s *session) List(_ context.Context, query sdk.Query, page func([]sdk.Object) error) error {
	if err := s.reach(); err != nil {
		return err
	}
	unlock := s.locked()
	var all []sdk.Object
	for _, key := range slices.Sorted(maps.Keys(s.objects)) {
		if object := s.describe(key, s.objects[key]); object.Size > 0 || s.flaw != "hides empty objects" {
			all = append(all, object)
		}
	}
	unlock()
	switch s.flaw {
	case "takes a prefix for a folder":
		query.Prefix = strings.TrimSuffix(query.Prefix, "/") + "/"
	case "ignores the delimiter":
		query.Delimiter = ""
	case "stops after a page":
		all = all[:min(len(all), 1000)]
	case "repeats the end of a page":
		all = append(all, all[min(len(all), 999):min(len(all), 1000)]...)
	}
	return page(query.Select(all))
}

func (s *session) Stat(_ context.Context, query sdk.StatQuery) (sdk.Object, error) {
	defer s.locked()()
	b, found := s.objects[query.Key]
	if !found {
		return sdk.Object{}, s.fail(sdk.ErrGone, "retries Stat of a missing key")
	}
	if s.flaw == "quotes the ETag in Stat" {
		b.etag = `"` + b.etag + `"`
	}
	return s.describe(query.Key, b), nil
}

func (s *session) Read(ctx context.Context, object sdk.Object, offset int64) (io.ReadCloser, error) {
	unlock := s.locked()
	b, found := s.objects[object.Key]
	unlock()
	switch {
	case !found:
		return nil, s.fail(sdk.ErrGone, "retries a missing key")
	case b.etag != object.ETag && s.flaw != "reads whatever is there":
		return nil, sdk.ErrGone
	case s.flaw == "ignores the offset":
		offset = 0
	case s.flaw == "refuses the offset at the end" && offset == object.Size:
		return nil, sdk.ErrData
	case s.flaw == "reads only 64 KiB":
		b.data = b.data[:64<<10]
	}
	return download{bytes.NewReader(b.data[offset:]), s}, s.take(ctx)
}

type download struct {
	*bytes.Reader
	session *session
}

func (d download) Close() error {
	if d.Len() == 0 || d.session.flaw != "leaks a cancelled read" {
		<-d.session.pool
	}
	return nil
}

// receive reads a body, as a sink of any kind does.
func (s *session) receive(ctx context.Context, body io.Reader) ([]byte, error) {
	if err := s.take(ctx); err != nil {
		return nil, err
	}
	data, err := io.ReadAll(body)
	if err == nil || s.flaw != "leaks a cancelled write" {
		<-s.pool
	}
	return data, err
}

func (s *session) keyOf(target sdk.Target) string {
	if s.flaw == "tidies keys" {
		return strings.ReplaceAll(target.Key, "+", "_")
	}
	return target.Key
}

func (s *session) stagedName(target sdk.Target) string {
	if s.flaw == "stages in its own process" {
		return target.WriteID + s.id
	}
	return target.WriteID
}

func (s *session) Stage(ctx context.Context, target sdk.Target, body io.Reader) (sdk.Receipt, error) {
	data, err := s.receive(ctx, body)
	defer s.locked()()
	b := blob{data, rand.Text(), target.WriteID}
	if s.flaw == "takes the size for an ETag" {
		b.etag = strings.Repeat("x", len(data)%100+1)
	}
	if s.flaw == "loses its last part" {
		b.data = data[:min(len(data), 10<<20)]
	}
	_, taken := s.objects[target.Key]
	switch {
	case err != nil && s.flaw == "keeps half a body":
		s.objects[target.Key] = b
		return nil, err
	case err != nil:
		return nil, err
	case taken && (!target.Overwrite || s.flaw == "never overwrites") && s.flaw != "stages for a taken key":
		return nil, sdk.ErrExists
	case s.flaw == "stages in place":
		s.objects[target.Key] = b
	case s.flaw == "stages under a visible name":
		s.objects["tmp/"+target.WriteID] = b
	case s.flaw == "makes room when it stages":
		delete(s.objects, target.Key)
	}
	s.staged[s.stagedName(target)] = b
	return sdk.Receipt("receipt"), nil
}

func (s *session) Publish(_ context.Context, target sdk.Target, _ sdk.Receipt) error {
	defer s.locked()()
	holder, taken := s.objects[s.keyOf(target)]
	b, staged := s.staged[s.stagedName(target)]
	switch {
	case holder.writeID == target.WriteID && s.flaw != "publishes only once":
		return nil
	case !staged && s.flaw == "takes a lost body for a published one":
		return nil
	case !staged:
		return sdk.ErrGone
	case taken && !target.Overwrite && s.flaw != "publishes over another's object":
		return sdk.ErrExists
	}
	s.objects[s.keyOf(target)] = b
	delete(s.staged, s.stagedName(target))
	return nil
}

func (s *session) Discard(_ context.Context, target sdk.Target, receipt sdk.Receipt) error {
	defer s.locked()()
	_, staged := s.staged[s.stagedName(target)]
	switch {
	case s.flaw == "needs a receipt to discard" && len(receipt) == 0:
		return nil
	case s.flaw == "discards only once" && !staged:
		return sdk.ErrGone
	case s.flaw == "discards what is published":
		delete(s.objects, target.Key)
	}
	delete(s.staged, s.stagedName(target))
	return nil
}

func (s *session) Delete(_ context.Context, keys []string) error {
	defer s.locked()()
	for _, key := range keys {
		if _, found := s.objects[key]; !found && s.flaw == "stops deleting at a missing key" {
			break
		}
		maps.DeleteFunc(s.objects, func(other string, _ blob) bool {
			return other == key || s.flaw == "deletes by prefix" && strings.HasPrefix(other, key)
		})
	}
	return nil
}

// Write makes it a store that cannot stage, and a service for streams.
func (s *session) Write(ctx context.Context, target sdk.Target, body io.Reader) error {
	data, err := s.receive(ctx, body)
	if err != nil && s.flaw != "keeps half a body" {
		return err
	}
	defer s.locked()()
	if target.Key != "" {
		s.objects[target.Key] = blob{data, rand.Text(), target.WriteID}
	} else {
		s.received = append(s.received, data...)
	}
	return err
}

// Send makes it a service for events.
func (s *session) Send(_ context.Context, events []sdk.Event) ([]sdk.Refusal, error) {
	defer s.locked()()
	switch s.flaw {
	case "drops an event":
		events = events[1:]
	case "refuses a good event":
		return []sdk.Refusal{{Reason: "no"}}, nil
	}
	for _, event := range events {
		s.received = append(s.received, event.Data...)
	}
	return nil, s.reach()
}

func (m *memory) allReceived(context.Context) ([]byte, error) {
	defer m.locked()()
	return bytes.Clone(m.received), nil
}
