package worker

import (
	"context"
	"slices"

	"github.com/bucketline/bucketline/host/ledger"
)

const (
	// After suspiciousDeaths workers have died on a task, its objects are tried singly.
	suspiciousDeaths = 3
	// An object that is running alone at guiltyDeaths deaths is failed. One could be chance.
	guiltyDeaths = 2
)

// probe finds the objects that kill workers. It runs each alone and throws the
// output away, so a death while staging or committing is never held against one.
func (w *Worker) probe(ctx context.Context, attempt *ledger.Attempt) error {
	w.budget.alone.Lock()
	defer w.budget.alone.Unlock()
	w.log.Warn("workers have died on a task; trying its objects one at a time", "run", attempt.Plan.RunID, "deaths", attempt.Deaths())

	objects, err := remaining(ctx, attempt)
	if err != nil {
		return err
	}
	// The objects before the last suspect have been cleared. If it is no longer there, it was failed.
	last := attempt.Probe()
	first := max(0, slices.IndexFunc(objects, func(o ledger.Object) bool { return o.Fingerprint == last.Suspect }))
	for _, suspect := range objects[first:] {
		probe := ledger.Probe{Suspect: suspect.Fingerprint}
		if probe.Suspect == last.Suspect {
			probe = last
		}
		if err := w.tryAlone(ctx, attempt, probe, suspect); err != nil {
			return err
		}
	}
	return attempt.SetProbe(ctx, ledger.Probe{})
}

func (w *Worker) tryAlone(ctx context.Context, attempt *ledger.Attempt, probe ledger.Probe, suspect ledger.Object) error {
	objects := []ledger.Object{suspect}
	if probe.Starts >= guiltyDeaths {
		return attempt.Exclude(ctx, w.failAll(objects, ledger.Broken, "the worker dies whenever it reads this object, perhaps for want of memory")...)
	}
	probe.Starts++
	if err := attempt.SetProbe(ctx, probe); err != nil {
		return err
	}
	p := w.newPass(attempt, objects)
	p.dry = true
	_ = p.run(ctx) // All that matters is that the process lives.
	w.inHand.Add(-p.bytesRead.Load())
	return context.Cause(ctx)
}
