package ledger_test

import (
	"bytes"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/bucketline/bucketline/host/ledger"
	"github.com/bucketline/bucketline/internal/testbed"
)

// sideWith gives a side whose one task has rejected the events.
func (r *rig) sideWith(name string, rejects ...ledger.Reject) *rig {
	side := *r
	side.Ledger = r.Side(name)
	r.must(side.Begin(r.t.Context(), 0, func(string) (bool, error) { return false, nil }))
	side.finish(side.claim(objects(0, 1)), ledger.Result{Rejects: rejects})
	return &side
}

func TestACloseThatStartsOverHandsItsRejectsOverOnce(t *testing.T) {
	r := newRig(t)
	proxy := r.node.NewProxy(t)
	side := r.connect(proxy.URL).sideWith("a", ledger.Reject{Position: "line 1"})
	var joined atomic.Bool
	proxy.SetHook(func(request testbed.Request) bool {
		if strings.HasSuffix(request.Subject, ledger.BucketName+".job.head") && request.After && joined.CompareAndSwap(false, true) {
			if err := r.Side("a").Begin(t.Context(), 0, func(string) (bool, error) { return false, nil }); err != nil {
				t.Error(err)
			}
		}
		return false
	})
	r.must(side.Close(t.Context()))
	rejects, err := r.Rejects(t.Context())
	r.must(err)
	equal(t, "a try joined during the close", joined.Load(), true)
	equal(t, "rejects", len(rejects), 1)
}

func TestASideSharesTheJobsRoomForRejects(t *testing.T) {
	r := newRig(t)
	r.must(r.sideWith("a", ledger.Reject{Text: bytes.Repeat([]byte("x"), 100_000)}).Close(t.Context()))
	room, err := r.Side("b").RejectRoom(t.Context())
	r.must(err)
	equal(t, "the first side's rejects take room", room < ledger.MaxRejectBytes-100_000, true)
}
