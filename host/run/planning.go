package run

import (
	"context"
	"errors"
	"time"

	"github.com/bucketline/bucketline/host/about"
	"github.com/bucketline/bucketline/host/bus"
	"github.com/bucketline/bucketline/host/ledger"
	"github.com/bucketline/bucketline/host/plan"
	"github.com/bucketline/bucketline/host/retry"
	"github.com/bucketline/bucketline/sdk"
)

// plan queues the job's open tasks, and then new ones as the listing goes on.
func (r *Run) plan(ctx context.Context) error {
	open, err := r.openTasks(ctx)
	if err != nil {
		return err
	}
	index, err := r.Ledger.Index(ctx, r.Fingerprinting)
	if err != nil {
		return err
	}
	r.index = index
	if r.backlog, err = loadBacklog(ctx, r.StandsInFor); err != nil {
		return err
	}
	for _, task := range open {
		objects, err := task.Objects(ctx)
		if errors.Is(err, bus.ErrMissing) { // finished and folded meanwhile
			continue
		} else if err != nil {
			return err
		}
		// They count as listed here, and not again when the listing meets them.
		for _, object := range objects {
			index.Meet(object.Fingerprint)
		}
		r.enqueue(task.ID, objects)
	}
	if r.ResumeFirst {
		if err := r.awaitTasks(ctx, 0); err != nil {
			return err
		}
	}
	err = r.Job.Planner.Plan(about.With(ctx, "run", r.ID), r.Scope, known{index, r.backlog}, planReceiver{r})
	if mistake := r.Job.Planner.WhyEmpty(); err == nil && mistake != "" && r.Summary().Objects.Listed == 0 {
		r.Log.Warn(mistake)
	}
	return err
}

// openTasks lists what earlier runs have left, after releasing the tasks that were
// planned for another input, or that this run's listing would repeat.
func (r *Run) openTasks(ctx context.Context) (open []*ledger.Task, err error) {
	tasks, err := r.Ledger.Tasks(ctx)
	if err != nil || len(tasks) == 0 || r.DryRun {
		return nil, err
	}
	for _, task := range tasks {
		ended := task.State() == ledger.Done
		if task.State() == ledger.Planned && (task.Plan.Input != r.Job.Input.Digest || !task.Plan.Fingerprinting) {
			if ended, err = r.Crew.Release(ctx, task.ID); errors.Is(err, ledger.ErrFinished) {
				continue
			} else if err != nil {
				return nil, err
			}
		}
		if !ended {
			open = append(open, task)
		}
	}
	return open, r.Ledger.Fold(ctx)
}

func (r *Run) enqueue(id ledger.ID, objects []ledger.Object) {
	r.tally.change(func(s *Summary) { s.addPending(objects) })
	for _, object := range objects {
		r.backlog.meet(object.Key)
	}
	r.unfinished.Add(1)
	r.queue <- assignment{id: id, objects: len(objects)}
}

// A planReceiver takes the planner's findings. It implements plan.Receiver.
type planReceiver struct{ *Run }

func (r planReceiver) Skip(object sdk.Object, why plan.Reason) {
	if r.tally.skip(why, 1); why == plan.Delivered { // by an earlier try of this run
		r.backlog.meet(object.Key)
	}
}

func (r planReceiver) Forget(key string) {
	r.gone = append(r.gone, key)
	r.backlog.meet(key)
}

func (r planReceiver) Fail(failure ledger.Failure, earlier bool) {
	r.tally.change(func(s *Summary) {
		s.Objects.Listed++
		s.Objects.Failed++
		if earlier {
			s.Objects.FailedEarlier++
		}
	})
	if earlier {
		failure.Reason = "failed in an earlier run: " + failure.Reason
	} else {
		r.missing = append(r.missing, failure)
		if !r.DryRun {
			r.Job.figures.SetAside(failure)
		}
	}
	r.reportFailure(failure)
}

func (r planReceiver) Task(ctx context.Context, objects []ledger.Object) error {
	if r.DryRun {
		r.tally.change(func(s *Summary) { s.addPending(objects) })
		return nil
	}
	origin := ledger.Plan{RunID: r.ID, Run: r.Scope.Run, Input: r.Job.Input.Digest, Source: r.Job.Pipeline.Input.URL}
	for {
		id, won, err := r.index.Claim(ctx, origin, objects)
		if errors.Is(err, ledger.ErrFull) {
			if err := r.makeRoom(ctx); err != nil {
				return err
			}
			continue
		} else if err != nil {
			return err
		}
		if lost := len(objects) - len(won); lost > 0 {
			r.tally.skip(plan.Claimed, lost)
		}
		if len(won) > 0 {
			r.enqueue(id, won)
		}
		return nil
	}
}

// makeRoom folds done tasks out of a full head. It first lets the queue run down,
// so that one fold frees many places.
func (r *Run) makeRoom(ctx context.Context) error {
	if r.unfinished.Load() <= ledger.MaxOpenTasks/2 { // the tasks are done, or another run's
		retry.Sleep(ctx, 100*time.Millisecond)
	}
	if err := r.awaitTasks(ctx, ledger.MaxOpenTasks/2); err != nil {
		return err
	}
	return r.Ledger.Fold(ctx)
}

// awaitTasks returns when no more than so many of the run's tasks are unfinished.
func (r *Run) awaitTasks(ctx context.Context, most int64) error {
	for r.unfinished.Load() > most && ctx.Err() == nil {
		select {
		case <-r.finished:
		case <-ctx.Done():
		}
	}
	return context.Cause(ctx)
}
