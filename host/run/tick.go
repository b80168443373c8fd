package run

import (
	"context"
	"fmt"
	"time"

	"github.com/bucketline/bucketline/host/event"
	"github.com/bucketline/bucketline/host/ledger"
	"github.com/bucketline/bucketline/host/plan"
	"github.com/bucketline/bucketline/host/trigger"
)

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
