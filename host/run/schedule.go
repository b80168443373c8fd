package run

import (
	"context"
	"errors"
	"time"

	"github.com/bucketline/bucketline/host/ledger"
	"github.com/bucketline/bucketline/host/retry"
	"github.com/bucketline/bucketline/host/trigger"
)

const (
	// recheckEvery is how soon a worker looks again at a tick that another is running.
	recheckEvery = 3 * time.Second
	// longestSleep bounds how late a tick is after the machine has slept or its clock was set.
	longestSleep = time.Minute
)

// Follow runs the job's ticks until ctx ends. Any number of workers may follow one job.
func (l *Launcher) Follow(ctx context.Context) {
	for restart := !l.Shared; l.Job.Input.When.Ticks() && ctx.Err() == nil; {
		wait, err := l.tickIfDue(ctx, restart)
		if err == nil {
			restart = false
		} else if wait = recheckEvery; ctx.Err() == nil && !errors.Is(err, ledger.ErrLocked) {
			l.Log.Warn("the schedule is held up: " + err.Error())
		}
		retry.Sleep(ctx, min(wait, longestSleep))
	}
}

func (l *Launcher) tickIfDue(ctx context.Context, restart bool) (wait time.Duration, err error) {
	untilDue := func() (time.Duration, error) {
		clock, err := l.Ledger.SetClock(ctx, func(c *trigger.Clock) {
			if restart || c.Started.IsZero() {
				c.Start(time.Now())
			}
			c.Next = l.Job.Input.When.Due(*c).UTC()
		})
		restart = false
		if !clock.Next.IsZero() {
			return time.Until(clock.Next), err
		}
		return longestSleep, err
	}
	if wait, err := untilDue(); err != nil || wait > 0 {
		return wait, err
	}
	if l.Admit != nil {
		leave, admitted := l.Admit(ctx)
		if !admitted {
			return time.Second, nil
		}
		defer leave()
	}
	unlock, err := l.lock(ctx)
	if err != nil {
		return 0, err
	}
	defer unlock()
	// Another worker may have run the tick before it gave up the lock.
	if wait, err := untilDue(); err != nil || wait > 0 {
		return wait, err
	}
	_, err = l.tick(ctx, Occasion{Cause: BySchedule}, nil)
	return 0, err
}

func (l *Launcher) lock(ctx context.Context) (unlock func(), err error) {
	if l.Shared {
		return l.Ledger.Lock(ctx)
	}
	l.turn.Lock()
	return l.turn.Unlock, nil
}

// tickOnRequest reads the windows that are ripe, as a tick would.
func (l *Launcher) tickOnRequest(ctx context.Context, occasion Occasion, request trigger.Request) Summary {
	unlock, err := l.lock(ctx)
	for errors.Is(err, ledger.ErrLocked) && ctx.Err() == nil {
		retry.Sleep(ctx, time.Second)
		unlock, err = l.lock(ctx)
	}
	var s Summary
	if err == nil {
		defer unlock()
		s, err = l.tick(ctx, occasion, request.Message)
	}
	if err != nil {
		return l.Refuse(ctx, occasion, err)
	}
	keep(context.WithoutCancel(ctx), occasion, &s)
	return s
}
