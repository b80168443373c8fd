package service

import (
	"context"
	"errors"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/bucketline/bucketline/host/board"
	"github.com/bucketline/bucketline/host/bus"
	"github.com/bucketline/bucketline/host/ledger"
	"github.com/bucketline/bucketline/host/queue"
	"github.com/bucketline/bucketline/host/worker"
)

const (
	// drainTime is how long the tasks in hand have to commit when the worker stops.
	drainTime = 30 * time.Second
	// partingTime is how long they then have to publish or discard.
	partingTime = 15 * time.Second
	// changeTime replaces drainTime when their job is changed, after which they run under the new revision.
	changeTime = 500 * time.Millisecond
)

// takeTasks asks for a task whenever the job has room for one here.
func (j *liveJob) takeTasks() {
	working, abandon := context.WithCancel(context.WithoutCancel(j.ctx))
	context.AfterFunc(j.ctx, func() {
		if errors.Is(context.Cause(j.ctx), errChanged) {
			time.AfterFunc(changeTime, abandon)
		} else {
			time.AfterFunc(drainTime, abandon)
		}
	})

	feed, room := j.Queue.Tasks(j.name()), semaphore.NewWeighted(int64(j.budget.Tasks()))
	var inHand sync.Map
	for room.Acquire(j.ctx, 1) == nil && j.ctx.Err() == nil {
		task, err := feed.Next(j.ctx)
		if err != nil {
			room.Release(1)
			j.backOff(err)
			continue
		}
		// After an outage of NATS, a lease can come back to the worker that still holds it.
		if _, again := inHand.LoadOrStore(task.ID, nil); again {
			task.Drop()
			room.Release(1)
			continue
		}
		// The jobs queue for the slots, so they take turns.
		if j.slots.Acquire(j.ctx, 1) != nil {
			task.Return(0)
			return
		}
		j.busy.Go(func() {
			defer room.Release(1)
			defer j.slots.Release(1)
			settle := j.work(working, task)
			inHand.Delete(task.ID)
			settle()
		})
	}
}

// work does a task, and returns what is to become of its message.
func (j *liveJob) work(ctx context.Context, task *queue.HeldTask) (settle func()) {
	j.presence.tasks.Add(1)
	defer j.presence.tasks.Add(-1)
	if !j.current() {
		return func() { task.Return(0) }
	}
	v, err := j.variant(ctx, task.Output)
	if lacksSomething(err) {
		j.log.Warn("a task is left to other workers: " + err.Error())
		return func() { task.Return(time.Second) }
	}
	var outcome worker.Outcome
	if err == nil {
		outcome, err = v.do(ctx, j.Ledgers.For(task.Ledger), task.ID)
	}
	if err == nil {
		j.count(board.WorkOf(outcome))
	}
	switch {
	case errors.Is(err, ledger.ErrReplaced), errors.Is(err, ledger.ErrOvertaken):
		j.log.Info("a task is dropped: " + err.Error())
		return task.Drop
	case err != nil && ctx.Err() != nil:
		return func() { task.Return(0) }
	case err != nil && !errors.Is(err, ledger.ErrFinished):
		err = errors.New(j.launcher.Job.Redact(err.Error()))
	}
	return func() { task.Report(outcome, err) }
}

// do delivers a task, or releases it if it was planned for an input that the job no longer has.
func (v *variant) do(ctx context.Context, l *ledger.Ledger, id ledger.ID) (worker.Outcome, error) {
	task, err := l.Task(ctx, id)
	if errors.Is(err, bus.ErrMissing) {
		return worker.Outcome{}, ledger.ErrFinished
	} else if err != nil {
		return worker.Outcome{}, err
	}
	w := v.worker.For(l)
	if task.State() == ledger.Planned && task.Plan.Input != v.Input.Digest {
		if released, err := w.Release(ctx, id); err != nil {
			return worker.Outcome{}, err
		} else if released {
			return worker.Outcome{}, ledger.ErrFinished
		}
	}
	outcome, err := w.Do(ctx, id)
	if err == nil {
		v.Recovered()
	}
	return outcome, err
}
