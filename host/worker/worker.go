// Package worker carries out one task: it stages the outputs, commits, and publishes.
package worker

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/bucketline/bucketline/host/about"
	"github.com/bucketline/bucketline/host/ledger"
)

// A Worker does the tasks of one job, any number at a time.
type Worker struct {
	*Pipeline
	ledger    *ledger.Ledger
	budget    *Budget
	log       *slog.Logger
	downloads *gate
	inHand    atomic.Int64
	parcels   sync.Pool
}

// New makes a worker for a job.
func New(pipeline *Pipeline, l *ledger.Ledger, budget *Budget, log *slog.Logger) *Worker {
	return &Worker{Pipeline: pipeline, ledger: l, budget: budget, log: log, downloads: newGate(pipeline.Input.Concurrency)}
}

// For gives a worker for another of the job's ledgers, within the same limit on downloads.
func (w *Worker) For(l *ledger.Ledger) *Worker {
	return &Worker{Pipeline: w.Pipeline, ledger: l, budget: w.budget, log: w.log, downloads: w.downloads}
}

// BytesInHand is how many stored bytes the unfinished tasks have read.
func (w *Worker) BytesInHand() int64 { return w.inHand.Load() }

// An Outcome is what became of a task.
type Outcome struct {
	Counts ledger.Counts
	// SetAside holds the objects that were not delivered.
	SetAside []ledger.Failure
	// Rejects holds the first few, without their text.
	Rejects []ledger.Reject
}

// Do takes a task to its end. After an error the task is still open, and loses nothing.
// Cancelling ctx drops work that is not committed.
func (w *Worker) Do(ctx context.Context, id ledger.ID) (outcome Outcome, err error) {
	attempt, err := w.ledger.Take(ctx, id)
	if err != nil {
		return outcome, err
	}
	ctx = about.With(ctx, "run", attempt.Plan.RunID)
	steadfast := context.WithoutCancel(ctx)
	defer func() {
		if err != nil {
			_ = attempt.Yield(steadfast) // at worst, a death too many is counted
		}
	}()

	if attempt.State() == ledger.Planned {
		staged, err := w.stage(ctx, attempt)
		if err != nil {
			return outcome, err
		}
		defer w.inHand.Add(-staged.bytesRead.Load())
		if err := staged.commit(steadfast); errors.Is(err, ledger.ErrReplaced) {
			return outcome, staged.drop(ctx, err)
		} else if err != nil {
			return outcome, err // The commit may have landed, so everything stays.
		}
		outcome.Rejects = staged.rejects.first
	}

	inDoubt, err := w.publish(steadfast, attempt)
	if err != nil {
		return outcome, err
	}
	if outcome.SetAside, err = attempt.SetAside(steadfast); err != nil {
		return outcome, err
	}
	err = attempt.Finish(steadfast, inDoubt...)
	outcome.Counts, outcome.SetAside = attempt.Counts(), append(outcome.SetAside, inDoubt...)
	if err == nil {
		w.Input.Figures.TaskFinished(outcome.Counts, outcome.SetAside)
	}
	return outcome, err
}

// Release ends a task that is not committed without delivering it, so that its
// objects can be planned afresh. It reports whether it did.
func (w *Worker) Release(ctx context.Context, id ledger.ID) (released bool, err error) {
	attempt, err := w.ledger.Take(ctx, id)
	if err != nil {
		return false, err
	}
	if attempt.State() != ledger.Planned {
		return false, attempt.Yield(ctx)
	}
	if err := w.discardLeftovers(ctx, attempt); err != nil {
		return false, errors.Join(err, attempt.Yield(ctx))
	}
	objects, err := remaining(ctx, attempt)
	if err != nil {
		return false, err
	}
	return true, attempt.Finish(ctx, w.failAll(objects, ledger.Released, "")...)
}

// remaining lists the task's objects that are not set aside.
func remaining(ctx context.Context, attempt *ledger.Attempt) ([]ledger.Object, error) {
	objects, err := attempt.Objects(ctx)
	if err != nil {
		return nil, err
	}
	setAside, err := attempt.SetAside(ctx)
	if err != nil {
		return nil, err
	}
	excluded := map[ledger.Fingerprint]bool{}
	for _, failure := range setAside {
		excluded[failure.Fingerprint] = true
	}
	return slices.DeleteFunc(objects, func(o ledger.Object) bool { return excluded[o.Fingerprint] }), nil
}

func (w *Worker) failAll(objects []ledger.Object, kind ledger.Kind, reason string) []ledger.Failure {
	failures := make([]ledger.Failure, len(objects))
	for i, object := range objects {
		failures[i] = object.Fail(w.Input.URL, kind, reason)
	}
	return failures
}
