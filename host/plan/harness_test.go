package plan

import (
	"context"
	"flag"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/bucketline/bucketline/host/event"
	"github.com/bucketline/bucketline/host/ledger"
	"github.com/bucketline/bucketline/host/retry"
	"github.com/bucketline/bucketline/sdk"
	"github.com/bucketline/bucketline/sdk/option"
)

const storeURL = "s3://raw/"

var now = time.Date(2026, 3, 2, 10, 30, 0, 0, time.UTC)

// TestMain makes the property tests repeat themselves, unless -rapid.seed says otherwise.
func TestMain(m *testing.M) {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		panic(err)
	}
	m.Run()
}

// A store is a Source in memory.
type store struct {
	objects  []sdk.Object
	pageSize int
	// beforePage, when set, can hold up or break a listing.
	beforePage func(ctx context.Context, number int) error

	mu     sync.Mutex
	listed []string
}

func storeOf(keys ...string) *store {
	s := &store{pageSize: 2}
	for _, key := range keys {
		s.objects = append(s.objects, sdk.Object{Key: key, Size: 1, ETag: "e", Modified: now})
	}
	return s
}

func (s *store) List(ctx context.Context, query sdk.Query, page func([]sdk.Object) error) error {
	s.mu.Lock()
	s.listed = append(s.listed, query.Prefix)
	s.mu.Unlock()
	var entries []sdk.Object
	for _, object := range s.objects {
		rest, under := strings.CutPrefix(object.Key, query.Prefix)
		if name, _, deeper := strings.Cut(rest, "/"); deeper && query.Delimiter != "" {
			object = sdk.Object{Key: query.Prefix + name + "/", Folder: true}
			under = under && !slices.ContainsFunc(entries, func(o sdk.Object) bool { return o.Key == object.Key })
		}
		if under {
			entries = append(entries, object)
		}
	}
	for number, objects := range slices.Collect(slices.Chunk(entries, s.pageSize)) {
		if s.beforePage != nil {
			if err := s.beforePage(ctx, number); err != nil {
				return err
			}
		}
		if err := page(objects); err != nil {
			return err
		}
	}
	return nil
}

func (s *store) Stat(_ context.Context, query sdk.StatQuery) (sdk.Object, error) {
	if i := slices.IndexFunc(s.objects, func(o sdk.Object) bool { return o.Key == query.Key }); i >= 0 {
		return s.objects[i], nil
	}
	return sdk.Object{}, sdk.ErrGone.Errorf("no such key")
}

// A notebook stands for the ledger and the run. It implements Known and Receiver.
type notebook struct {
	standings map[ledger.Fingerprint]ledger.Standing
	failures  []ledger.Failure

	tasks     [][]string
	skipped   map[string]Reason
	failed    []string
	forgotten []string
	// onTask, when set, hears of each task.
	onTask func()
}

func newNotebook() *notebook {
	return &notebook{standings: map[ledger.Fingerprint]ledger.Standing{}, skipped: map[string]Reason{}}
}

func (n *notebook) know(object sdk.Object, standing ledger.Standing) {
	n.standings[ledger.FingerprintOf(storeURL, object)] = standing
}

func (n *notebook) knowFailure(object sdk.Object, kind ledger.Kind) {
	failure := ledger.Pin(storeURL, object).Fail(storeURL, kind, "")
	if n.failures = append(n.failures, failure); !failure.Again {
		n.know(object, ledger.Failed)
	}
}

func (n *notebook) Meet(f ledger.Fingerprint) ledger.Standing {
	standing := n.standings[f]
	n.standings[f] = ledger.Met
	return standing
}

func (n *notebook) Failures() []ledger.Failure         { return n.failures }
func (n *notebook) Skip(object sdk.Object, why Reason) { n.skipped[object.Key] = why }
func (n *notebook) Fail(f ledger.Failure, _ bool)      { n.failed = append(n.failed, f.Key) }
func (n *notebook) Forget(key string)                  { n.forgotten = append(n.forgotten, key) }

func (n *notebook) Task(_ context.Context, objects []ledger.Object) error {
	var keys []string
	for _, object := range objects {
		keys = append(keys, object.Key)
	}
	if n.tasks = append(n.tasks, keys); n.onTask != nil {
		n.onTask()
	}
	return nil
}

func (n *notebook) planned() []string { return sorted(slices.Concat(n.tasks...)) }

func sorted(keys []string) []string { return slices.Sorted(slices.Values(keys)) }

// A tester is a *testing.T or a *rapid.T.
type tester interface {
	Helper()
	Fatalf(format string, args ...any)
}

func tryPlanner(options string, job Job) (*Planner, error) {
	parsed, err := option.Decode[Options]([]byte(options))
	if err != nil {
		return nil, err
	}
	job.Location.URL, job.ShownURL, job.Retry = storeURL, storeURL, retry.Policy{Options: retry.Options{Retries: 2}}
	return New(parsed, job)
}

func newPlanner(t tester, options string, job Job) *Planner {
	t.Helper()
	planner, err := tryPlanner(options, job)
	if err != nil {
		t.Fatalf("%s: %v", options, err)
	}
	return planner
}

func between(from, to time.Time) Scope { return Scope{Run: event.Run{Now: now}, From: from, To: to} }

var everything = Scope{Run: event.Run{Now: now}}

// plan makes one pass, which must succeed.
func (n *notebook) plan(t tester, options string, job Job, scope Scope) *notebook {
	t.Helper()
	if err := newPlanner(t, options, job).Plan(context.Background(), scope, n, n); err != nil {
		t.Fatalf("%s: %v", options, err)
	}
	return n
}

func expectKeys(t tester, what string, got []string, want ...string) {
	t.Helper()
	if !slices.Equal(sorted(got), sorted(want)) {
		t.Fatalf("%s: got %q, want %q", what, got, want)
	}
}

func expectError(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got %v, want an error with %q", err, want)
	}
}
