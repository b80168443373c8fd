package service

import (
	"cmp"
	"errors"
	"fmt"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/bucketline/bucketline/host/deploy"
	"github.com/bucketline/bucketline/host/job"
	"github.com/bucketline/bucketline/host/queue"
	"github.com/bucketline/bucketline/host/retry"
	"github.com/bucketline/bucketline/host/run"
	"github.com/bucketline/bucketline/host/trigger"
	"github.com/bucketline/bucketline/sdk"
)

// parallelReplays bounds the replays and dry runs of one job that one worker leads at once.
const parallelReplays = 4

// takeTriggers runs the job's triggers in turn. A replay goes on beside them, since it can take days.
func (j *liveJob) takeTriggers() {
	feed, replays := j.Queue.Triggers(j.name()), semaphore.NewWeighted(parallelReplays)
	for j.ctx.Err() == nil {
		held, err := feed.Next(j.ctx)
		if err != nil {
			j.backOff(err)
			continue
		}
		if !j.current() {
			held.Return(0)
			retry.Sleep(j.ctx, time.Second)
			continue
		}
		switch request, malformed := j.parse(held); {
		case !request.Replay && !request.DryRun:
			j.answer(held, request, malformed)
		case replays.TryAcquire(1):
			j.busy.Go(func() {
				defer replays.Release(1)
				j.answer(held, request, malformed)
			})
		default:
			held.Return(5 * time.Second)
		}
	}
}

func (j *liveJob) parse(held *queue.HeldTrigger) (trigger.Request, error) {
	if held.Heard {
		return trigger.ParseMessage(held.Body)
	}
	return trigger.ParseTrigger(held.Body, j.launcher.Job.ReadsMessage)
}

// answer runs or refuses a trigger, and settles its message.
func (j *liveJob) answer(held *queue.HeldTrigger, request trigger.Request, malformed error) {
	occasion := run.Occasion{ID: cmp.Or(request.ID, held.Stamp), Cause: run.ByTrigger, Key: "run-" + held.Stamp}
	if held.Heard {
		occasion.Cause = run.ByMessage
	}
	v, err := j.variant(j.ctx, request.Output)
	if _, unknown := errors.AsType[deploy.NotFoundError](err); unknown {
		malformed = cmp.Or(malformed, err)
	} else if lacksSomething(err) {
		j.log.Warn("a trigger is left to other workers: " + err.Error())
		held.Return(time.Second)
		return
	}

	// Where fingerprints make a second run harmless, only an id needs a receipt.
	if request.ID != "" || request.Replay || v == nil || !v.Planner.Fingerprints() {
		receipt := j.Queue.Receipt(j.name(), occasion.ID)
		if due, err := j.claim(receipt, held.Stamp, occasion, request); err != nil {
			held.Return(time.Second)
			return
		} else if !due {
			held.Done()
			return
		}
		occasion.Record = receipt
	}

	var s run.Summary
	switch {
	case malformed != nil:
		s = j.launcher.Refuse(j.ctx, occasion, sdk.ErrData.Errorf("the trigger is refused: %w", malformed))
	case request.Notified != nil && len(request.Notified) == 0: // It tells of no new object.
	default:
		s = j.launcher.Request(j.ctx, occasion, request)
	}
	switch {
	case s.Interrupted:
		held.Return(0)
	case s.Retryable():
		held.Return(trigger.RetryAfter(held.Tries))
	default:
		held.Done()
	}
}

// claim reports whether the message with that stamp has a run to make.
func (j *liveJob) claim(receipt queue.Receipt, stamp string, occasion run.Occasion, request trigger.Request) (due bool, err error) {
	switch standing, err := receipt.Claim(j.ctx, stamp); {
	case err != nil:
		return false, err
	case standing.Owner != stamp:
		j.log.Info(fmt.Sprintf("%s: a second trigger with the id %q is ignored", j.name(), request.ID), "run", request.ID)
		return false, nil
	case standing.Over:
		return false, j.launcher.Tidy(j.ctx, occasion, request, standing.Life, *standing.Last)
	}
	return true, nil
}

// lacksSomething reports whether a replay's output needs what another worker may have.
func lacksSomething(err error) bool {
	return errors.As(err, new(*job.MissingSecretError)) || errors.As(err, new(*job.MissingPluginError))
}
