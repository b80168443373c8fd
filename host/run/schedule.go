package run

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/bucketline/bucketline/host/event"
	"github.com/bucketline/bucketline/host/ledger"
	"github.com/bucketline/bucketline/host/plan"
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

// tick runs the job once, or once for each ripe window. It returns the sum of those runs.
func (l *Launcher) tick(ctx context.Context, occasion Occasion, message []byte) (total Summary, err error) {
	t := &tick{Launcher: l, when: l.Job.Input.When, began: time.Now()}
	if err := t.begin(ctx); err != nil {
		return total, err
	}
	// The last run's leader may have died between recording its end and closing its side.
	if l.Shared {
		if err := l.Ledger.Side(tickKey(t.clock.Runs-1)).CloseLife(ctx, ""); err != nil {
			return total, err
		}
	}
	if !l.Job.ReadsMessage {
		message = nil
	}
	total = newSummary(l.Job, occasion)
	for first := true; ctx.Err() == nil; first = false {
		f := firing{scope: plan.Scope{Run: event.Run{Now: time.Now().UTC(), Message: message}}, resumeFirst: t.when.Block, ticked: true}
		if t.when.Window != nil && !t.nextWindow(&f) {
			if first {
				l.Log.Info(fmt.Sprintf("%s: the window from %s is not over yet", l.Job.Name, t.clock.Mark.Format(time.RFC3339)))
			}
			_, err = l.Ledger.SetClock(ctx, func(c *trigger.Clock) { t.when.Ticked(c, t.began) })
			return total, err
		}
		occasion.Key, occasion.Record = tickKey(t.clock.Runs), t
		s := l.launch(ctx, occasion, f)
		if total.add(s); s.Unfinished() || t.when.Window == nil {
			return total, t.unkept
		}
	}
	return total, context.Cause(ctx)
}

func tickKey(runs int64) string { return fmt.Sprint("tick-", runs) }

// A tick is the Record of a scheduled run, kept in the job's clock.
type tick struct {
	*Launcher
	when   trigger.Options
	began  time.Time
	clock  trigger.Clock
	window trigger.Window
	// unkept is why the last run's end could not be recorded.
	unkept error
}

func (t *tick) begin(ctx context.Context) (err error) {
	if t.clock, err = t.Ledger.Clock(ctx); err != nil || t.when.Window == nil || !t.clock.Mark.IsZero() {
		return err
	}
	saved, err := readMark(string(t.when.Window.HighwatermarkFile))
	if err != nil {
		return err
	}
	t.clock, err = t.Ledger.SetClock(ctx, func(c *trigger.Clock) {
		if c.Mark.IsZero() {
			t.when.PlaceWindows(c, t.began, saved)
		}
	})
	return err
}

func (t *tick) nextWindow(f *firing) (ripe bool) {
	t.window, ripe = t.when.NextWindow(t.clock, t.began)
	f.scope.Run.Start, f.scope.From = t.window.Start, t.window.Start
	f.scope.Run.End, f.scope.To = t.window.End, t.window.End
	f.lookBack = t.when.LookBack(t.clock, t.window, time.Duration(t.Job.Input.Plan.Lateness))
	return ripe
}

func (t *tick) Join(ctx context.Context, _ string, _ Summary) (bool, error) {
	clock, err := t.Ledger.Clock(ctx)
	return err == nil && clock.Runs != t.clock.Runs, err
}

func (t *tick) Keep(ctx context.Context, s Summary) error {
	runs, overtaken := t.clock.Runs, false
	t.clock, t.unkept = t.Ledger.SetClock(ctx, func(c *trigger.Clock) {
		switch overtaken = c.Runs != runs; {
		case overtaken:
		case s.Unfinished():
			t.when.Failed(c, t.began, time.Now(), s.Retryable())
		default:
			t.when.Delivered(c, t.began, t.window)
		}
	})
	if t.unkept == nil && overtaken {
		return ledger.ErrClosed
	}
	if t.unkept == nil && t.when.Window != nil && !s.Unfinished() {
		if err := writeMark(string(t.when.Window.HighwatermarkFile), t.clock.Mark); err != nil {
			t.Log.Warn(err.Error())
		}
	}
	return t.unkept
}
