// Package run carries one firing of a job to its end.
package run

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/bucketline/bucketline/host/ledger"
	"github.com/bucketline/bucketline/host/plan"
	"github.com/bucketline/bucketline/host/worker"
)

// grace is how long the tasks in hand have to commit once a run is stopped.
const grace = 5 * time.Second

// A Crew does a run's tasks.
type Crew interface {
	// Do returns when the task is done, or has failed for now. Its outcome leaves out what another run counts.
	Do(ctx context.Context, id ledger.ID) (worker.Outcome, error)
	// Release ends a task undelivered, unless it is committed.
	Release(ctx context.Context, id ledger.ID) (released bool, err error)
}

// Config is what a run is made of.
type Config struct {
	Job    *OpenJob
	Ledger *ledger.Ledger
	// StandsInFor is the job's own ledger, if Ledger is a side only so that the run can resume.
	StandsInFor *ledger.Ledger
	Crew        Crew
	// Parallel is how many tasks the crew is given at once.
	Parallel int
	Scope    plan.Scope
	Occasion Occasion
	// Outside counts notified objects that the job's names do not cover.
	Outside        int
	Fingerprinting bool
	// DryRun only counts what would be read.
	DryRun bool
	// ResumeFirst lists nothing until the tasks that earlier runs have left are done.
	ResumeFirst bool
	Log         *slog.Logger
}

// A Run is one firing of a job.
type Run struct {
	Config
	ID    string
	tally tally

	index   *ledger.Index
	backlog backlog
	queue   chan assignment
	// finished gets a token when a task ends, for a planner that waits for room.
	finished chan struct{}
	// unfinished counts the tasks that are queued or in hand.
	unfinished atomic.Int64

	// missing and gone are what the planner found out about failures.
	missing []ledger.Failure
	gone    []string
	shown   shown
}

type assignment struct {
	id      ledger.ID
	objects int
}

// New prepares a run.
func New(config Config) *Run {
	s := newSummary(config.Job.Job, config.Occasion)
	s.From, s.To, s.DryRun = config.Scope.Run.Start, config.Scope.Run.End, config.DryRun
	r := &Run{Config: config, ID: s.Run, queue: make(chan assignment, ledger.MaxOpenTasks), finished: make(chan struct{}, 1)}
	r.Log, r.tally.summary = r.Log.With("run", r.ID), s
	if r.Outside > 0 {
		r.tally.skip(plan.Outside, r.Outside)
	}
	if r.Job.prints() {
		r.Parallel = 1 // so that the events appear in the order of the listing
	}
	return r
}

// Summary gives the counts so far. It may be called at any time.
func (r *Run) Summary() Summary {
	s := r.tally.snapshot()
	s.Seconds = time.Since(s.Started).Seconds()
	return s
}

// Do finishes the job's open tasks, and plans and does new ones. Cancelling ctx, or
// the first error, stops the listing and starts no further task.
func (r *Run) Do(ctx context.Context) Summary {
	planning, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	working, abandon := context.WithCancel(worker.FlushWhen(context.WithoutCancel(ctx), ctx))
	defer abandon()
	defer context.AfterFunc(planning, func() { time.AfterFunc(grace, abandon) })()

	var crew sync.WaitGroup
	for range r.Parallel {
		crew.Go(func() {
			for task := range r.queue {
				if planning.Err() == nil {
					if err := r.do(working, task); err != nil {
						stop(err)
					}
				}
			}
		})
	}
	planErr := r.plan(planning)
	close(r.queue)
	crew.Wait()

	err := planErr
	if planErr != nil || r.Summary().Objects.Pending > 0 {
		err = cmp.Or(context.Cause(planning), planErr)
	}
	if err = cmp.Or(err, r.tidy(context.WithoutCancel(ctx), planErr == nil)); err != nil {
		r.tally.change(func(s *Summary) { s.Err, s.Error = err, r.Job.Redact(err.Error()) })
	}
	return r.Summary()
}

func (r *Run) do(ctx context.Context, task assignment) error {
	outcome, err := r.Crew.Do(ctx, task.id)
	r.unfinished.Add(-1)
	select {
	case r.finished <- struct{}{}:
	default:
	}
	unheard := errors.Is(err, ledger.ErrFinished)
	if unheard {
		outcome = worker.Outcome{}
	} else if err != nil {
		return err
	}
	r.tally.change(func(s *Summary) {
		s.unconfirmed = s.unconfirmed || unheard
		if elsewhere := int64(task.objects-len(outcome.SetAside)) - outcome.Counts.Read; elsewhere > 0 {
			s.Objects.Pending -= elsewhere
			s.Objects.Skipped[plan.Claimed] += elsewhere
		}
		s.addCounts(outcome.Counts)
		for _, failure := range outcome.SetAside {
			s.settle(failure)
		}
	})
	r.report(outcome)
	return nil
}

// tidy folds the done tasks into the head, and ages the fingerprints.
func (r *Run) tidy(ctx context.Context, listedAll bool) error {
	if r.index == nil || r.DryRun {
		return nil
	}
	if err := r.Ledger.Fold(ctx); err != nil {
		return err
	}
	if err := r.Ledger.ReplaceFailures(ctx, r.gone, r.missing); err != nil {
		return err
	}
	if listedAll && r.Summary().Objects.Pending == 0 {
		if err := r.backlog.dropMet(ctx); err != nil {
			return err
		}
	}
	planner := r.Job.Planner
	complete := listedAll && r.Fingerprinting && planner.CoversAll(r.Scope)
	if err := r.index.Age(ctx, complete, time.Duration(planner.MaximumFingerprintAge), time.Now()); err != nil {
		return err
	}
	return r.Ledger.Sweep(ctx)
}
