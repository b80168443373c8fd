package suite

import (
	"errors"
	"fmt"
	"strings"

	"github.com/bucketline/bucketline/sdk"
)

// These are the rules that make delivery exactly once.

func checkInvisibleStaging(t *trial) error {
	older, newer := t.newWrite("object", randomBytes(1000)), t.newWrite("object", randomBytes(severalFrames))
	newer.Overwrite = true
	return inOrder(
		func() error { return t.stage(older) },
		func() error { return t.wantNothing("before Publish") },
		func() error { return t.publish(older) },
		func() error { return t.stage(newer) },
		func() error { return during("with a replacement staged", t.wantStored(older.Key, older.data)) },
		func() error { return t.wantNoTraceOf(newer) },
	)
}

// wantNoTraceOf looks for a staged body under a temporary name anywhere in the
// store, as far as a short listing goes.
func (t *trial) wantNoTraceOf(w *write) error {
	listed, err := t.list(sdk.Query{})
	if err != nil && !errors.Is(err, errTooMany) && !errors.Is(err, sdk.ErrDenied) {
		return err
	}
	for _, object := range listed {
		if strings.Contains(object.Key, w.WriteID) {
			return fmt.Errorf("%q is visible before Publish", object.Key)
		}
	}
	return nil
}

// After a crash, another worker publishes with nothing but the target and the receipt.
func checkPublishingElsewhere(t *trial) error {
	w := t.newWrite("object", randomBytes(severalFrames))
	return inOrder(
		func() error { return t.stage(w) },
		t.restart,
		func() error { return during("in another process than the one that staged", t.publish(w)) },
		func() error { return t.wantStored(w.Key, w.data) },
	)
}

// restart ends all of the trial's processes, and starts others.
func (t *trial) restart() error {
	t.stopAll()
	t.stops = nil
	return t.openStore()
}

// A worker may die between publishing and noting that it has.
func checkPublishingTwice(t *trial) error {
	plain, unique, replacing := t.newWrite("plain", randomBytes(100)), t.newWrite("unique", randomBytes(100)), t.newWrite("replacing", randomBytes(100))
	unique.Unique, replacing.Overwrite = true, true
	all := []*write{plain, unique, replacing}
	return inOrder(
		func() error { return each(all, t.deliver) },
		t.restart,
		func() error { return during("the second time", each(all, t.publish)) },
		func() error { return each(all, func(w *write) error { return t.wantStored(w.Key, w.data) }) },
	)
}

func checkTakenKeys(t *trial) error {
	winner, loser, late := t.newWrite("object", randomBytes(100)), t.newWrite("object", randomBytes(100)), t.newWrite("object", randomBytes(100))
	return inOrder(
		func() error { return t.stage(winner) },
		func() error { return t.stage(loser) },
		func() error { return t.publish(winner) },
		func() error {
			return wantClass(t.publish(loser), sdk.ErrExists, "publishing to a key that another write has taken")
		},
		// The host commits after Stage, so this is the last moment at which the refusal is harmless.
		func() error { return wantClass(t.stage(late), sdk.ErrExists, "staging for a key that is taken") },
		func() error { return t.wantStored(winner.Key, winner.data) },
	)
}

func checkDiscarding(t *trial) error {
	dropped, orphaned, unborn, kept := t.newWrite("dropped", []byte("a")), t.newWrite("orphaned", []byte("b")), t.newWrite("unborn", nil), t.newWrite("kept", []byte("c"))
	discard := func(what string, w *write, receipt sdk.Receipt) error {
		return during("discarding "+what, t.sink.Discard(t.ctx, w.Target, receipt))
	}
	return inOrder(
		func() error { return each([]*write{dropped, orphaned, kept}, t.stage) },
		t.restart,
		func() error { return discard("a staged body", dropped, dropped.receipt) },
		func() error { return discard("it again", dropped, dropped.receipt) },
		func() error { return wantClass(t.publish(dropped), sdk.ErrGone, "publishing a discarded body") },
		func() error { return discard("a body whose receipt was lost", orphaned, nil) },
		func() error {
			return wantClass(t.publish(orphaned), sdk.ErrGone, "publishing a body that was discarded without its receipt")
		},
		func() error { return discard("a write that never began", unborn, nil) },
		func() error { return during("after others were discarded", t.publish(kept)) },
		func() error { return discard("a published body", kept, kept.receipt) },
		func() error { return discard("a published body without its receipt", kept, nil) },
		func() error { return during("after Discard of a published body", t.wantStored(kept.Key, kept.data)) },
	)
}
