package ledger_test

import (
	"fmt"
	"log/slog"
	"testing"
	"time"

	"github.com/bucketline/bucketline/host/bus"
	"github.com/bucketline/bucketline/host/ledger"
	"github.com/bucketline/bucketline/internal/testbed"
	"github.com/bucketline/bucketline/sdk"
)

const storeURL = "s3://raw/"

// A rig is one job's ledger on a real server.
type rig struct {
	*ledger.Ledger
	t    *testing.T
	bus  *bus.Bus
	node *testbed.Node
}

func newRig(t *testing.T) *rig {
	t.Parallel()
	node := testbed.StartNATS(t, 1).Nodes[0]
	return (&rig{t: t, node: node}).connect(node.Address)
}

// connect gives another process's view of the same ledger.
func (r *rig) connect(url string) *rig {
	b, err := bus.Open(bus.Options{URL: url}, slog.New(slog.DiscardHandler))
	r.must(err)
	r.t.Cleanup(b.Close)
	store, err := ledger.Open(r.t.Context(), b)
	r.must(err)
	return &rig{Ledger: store.For("job"), t: r.t, bus: b, node: r.node}
}

func (r *rig) must(err error) {
	r.t.Helper()
	if err != nil {
		r.t.Fatal(err)
	}
}

func equal[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Fatalf("%s: got %v, want %v", what, got, want)
	}
}

// objects makes those numbered from first up to, and not including, end.
func objects(first, end int) (list []ledger.Object) {
	for n := first; n < end; n++ {
		list = append(list, ledger.Pin(storeURL, sdk.Object{Key: fmt.Sprint("logs/", n), Size: 1, ETag: "e"}))
	}
	return list
}

func (r *rig) index() *ledger.Index {
	r.t.Helper()
	index, err := r.Index(r.t.Context(), true)
	r.must(err)
	return index
}

func (r *rig) claim(list []ledger.Object) ledger.ID {
	r.t.Helper()
	id, won, err := r.index().Claim(r.t.Context(), ledger.Plan{RunID: "run"}, list)
	r.must(err)
	equal(r.t, "objects won", len(won), len(list))
	return id
}

func (r *rig) take(id ledger.ID) *ledger.Attempt {
	r.t.Helper()
	attempt, err := r.Take(r.t.Context(), id)
	r.must(err)
	return attempt
}

func (r *rig) finish(id ledger.ID, result ledger.Result) {
	r.t.Helper()
	attempt := r.take(id)
	r.must(attempt.Commit(r.t.Context(), result))
	r.must(attempt.Finish(r.t.Context()))
}

// poll does to the ledger what a run does, and returns the objects that it delivered.
func (r *rig) poll(listed []ledger.Object, complete bool, maxAge time.Duration, now time.Time) (delivered []ledger.Object) {
	r.t.Helper()
	ctx, index := r.t.Context(), r.index()
	for _, object := range listed {
		if index.Meet(object.Fingerprint) == ledger.New {
			delivered = append(delivered, object)
		}
	}
	if len(delivered) > 0 {
		id, _, err := index.Claim(ctx, ledger.Plan{}, delivered)
		r.must(err)
		r.finish(id, ledger.Result{})
	}
	r.must(r.Fold(ctx))
	r.must(index.Age(ctx, complete, maxAge, now))
	r.must(r.Sweep(ctx))
	return delivered
}

// size is what the server holds for the ledger.
func (r *rig) size() (keys, bytes int) {
	r.t.Helper()
	stream, err := r.bus.JetStream.Stream(r.t.Context(), "KV_"+ledger.BucketName)
	r.must(err)
	state := stream.CachedInfo().State
	return int(state.Msgs), int(state.Bytes)
}
