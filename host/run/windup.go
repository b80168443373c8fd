package run

import (
	"cmp"
	"context"
	"errors"
	"math"

	"github.com/bucketline/bucketline/host/ledger"
	"github.com/bucketline/bucketline/host/retry"
	"github.com/bucketline/bucketline/host/worker"
	"github.com/bucketline/bucketline/sdk/option"
)

// unending is the era of a job that runs from its file, which no removal ends.
const unending = math.MaxUint64

// A Removal is the end of a job on the workers.
type Removal struct {
	Ledger *ledger.Ledger
	// Era is the one that the removal begins.
	Era uint64
	// Redeployed says that a job of the same name is live, whose runs take up the open tasks of its own ledger.
	Redeployed bool
}

// WindUp deals with what a removed job's runs have left. It publishes what is committed, discards
// what is only staged, and closes the side ledgers. After an error it loses nothing, and can be repeated.
func (m Machine) WindUp(ctx context.Context, r Removal, budget *worker.Budget) error {
	sides, err := r.Ledger.SidesBefore(ctx, r.Era)
	if err != nil {
		return err
	}
	clock, err := r.Ledger.Clock(ctx)
	if err != nil {
		return err
	}
	var faults []error
	if !r.Redeployed {
		faults = append(faults, m.endTasks(ctx, r.Ledger, budget))
	}
	for _, side := range sides {
		err := m.endTasks(ctx, side, budget)
		// The mark stays, and so must the record of what has been delivered past it.
		if inWindow := !clock.Mark.IsZero() && side.Name() == r.Ledger.Side(tickKey(clock.Runs)).Name(); err == nil && !inWindow {
			err = side.CloseBefore(ctx, r.Era)
		}
		faults = append(faults, err)
	}
	return errors.Join(faults...)
}

func (m Machine) endTasks(ctx context.Context, l *ledger.Ledger, budget *worker.Budget) error {
	tasks, err := l.Tasks(ctx)
	if err != nil || len(tasks) == 0 {
		return err
	}
	unlock, err := l.Lock(ctx)
	if err != nil {
		return err
	}
	defer unlock()
	defaults, err := option.Decode[retry.Options]([]byte("{}"))
	if err != nil {
		return err
	}
	reopen := m.reopener(retry.Policy{Options: defaults})
	var first error
	for _, task := range tasks {
		bare := &worker.Pipeline{Input: worker.Input{URL: task.Plan.Source}, Reopen: reopen}
		if err := endTask(ctx, worker.New(bare, l, budget, m.Log), task); !errors.Is(err, ledger.ErrFinished) {
			first = cmp.Or(first, err)
		}
	}
	return cmp.Or(first, l.Fold(ctx))
}

func endTask(ctx context.Context, w *worker.Worker, task *ledger.Task) error {
	// Release would give up on an output that only another worker can open.
	for _, sink := range task.Sinks() {
		output, err := w.Reopen(ctx, sink)
		if err != nil {
			return err
		}
		output.Sink.Close()
	}
	released, err := w.Release(ctx, task.ID)
	if err == nil && !released {
		_, err = w.Do(ctx, task.ID)
	}
	return err
}
