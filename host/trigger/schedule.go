package trigger

import (
	"cmp"
	"math/rand/v2"
	"time"
)

// RetryAfter is how soon a run that has failed so many times in a row is tried again.
func RetryAfter(failures int) time.Duration { return min(time.Second<<min(failures, 6), time.Minute) }

// A Clock is where a job stands in its schedule. All workers share it.
type Clock struct {
	// Started is when the schedule began. Times before it are never due.
	Started time.Time `json:"started,omitzero"`
	// Share is the part of random-offset that the job's ticks wait.
	Share float64 `json:"share"`
	// Last is the time of the latest tick, without that wait.
	Last time.Time `json:"last,omitzero"`
	// Retry is when the latest tick, which left work pending, is tried again.
	Retry    time.Time `json:"retry,omitzero"`
	Failures int       `json:"failures,omitzero"`
	// Next is what Due last gave, for those who do not have the job's options.
	Next time.Time `json:"next,omitzero"`
	// Runs counts the scheduled runs that left nothing pending.
	Runs int64 `json:"runs"`

	// Mark is where the next window starts, and Origin where the first did.
	Mark   time.Time `json:"mark,omitzero"`
	Origin time.Time `json:"origin,omitzero"`
}

// Start begins the schedule again, as a first deployment or a new process does.
// The random offset and the windows go on as they were.
func (c *Clock) Start(now time.Time) {
	if c.Started.IsZero() {
		c.Share = rand.Float64()
	}
	c.Started, c.Last, c.Retry = now.UTC(), time.Time{}, time.Time{}
}

// Due is when the job runs next, which may be in the past. It is zero for never.
func (o Options) Due(c Clock) time.Time {
	due := o.nextTick(c)
	if !due.IsZero() {
		due = due.Add(o.delay(c))
	}
	if !c.Retry.IsZero() && (due.IsZero() || c.Retry.Before(due)) {
		return c.Retry
	}
	return due
}

func (o Options) delay(c Clock) time.Duration {
	return time.Duration(c.Share * float64(o.RandomOffset))
}

func (o Options) nextTick(c Clock) time.Time {
	switch {
	case !o.Ticks():
		return time.Time{}
	case c.Last.IsZero() && (o.Cron == nil || o.Immediate):
		return c.Started
	case o.Cron == nil:
		return c.Last.Add(time.Duration(o.Interval))
	case o.TimeZone == nil:
		return o.Cron.next(cmp.Or(c.Last, c.Started), time.UTC)
	default:
		return o.Cron.next(cmp.Or(c.Last, c.Started), o.TimeZone.Location)
	}
}

// latestTick is the tick that a run at this time stands for, along with all that were missed.
func (o Options) latestTick(c Clock, now time.Time) (tick time.Time, due bool) {
	tick, now = o.nextTick(c), now.Add(-o.delay(c))
	switch {
	case tick.IsZero() || tick.After(now):
		return now, false
	case o.Cron == nil:
		return tick.Add(now.Sub(tick).Truncate(time.Duration(o.Interval))), true
	case o.nextTick(Clock{Last: tick}).After(now):
		return tick, true
	default:
		return now, true
	}
}

// Ticked records that the run which began at the given time has dealt with every tick up to it.
func (o Options) Ticked(c *Clock, began time.Time) {
	if tick, due := o.latestTick(*c, began); due {
		c.Last = tick.UTC()
	}
	c.Retry = time.Time{}
}

// Failed records a run that did not end. Its window stays where it is.
func (o Options) Failed(c *Clock, began, now time.Time, retry bool) {
	o.Ticked(c, began)
	if c.Failures++; retry {
		c.Retry = now.UTC().Add(RetryAfter(c.Failures))
	}
}

// Delivered records a run that left nothing pending. The tick lasts while windows are ripe.
func (o Options) Delivered(c *Clock, began time.Time, w Window) {
	c.Runs, c.Failures = c.Runs+1, 0
	if o.Window != nil {
		c.Mark = w.End
		if _, ripe := o.NextWindow(*c, began); ripe {
			return
		}
	}
	o.Ticked(c, began)
}

// A Window is a range of object time: [Start, End).
type Window struct{ Start, End time.Time }

func (o Options) windowSize() time.Duration { return time.Duration(cmp.Or(o.Window.Size, o.Interval)) }

// PlaceWindows fixes where the first window starts, at the job's first run. A mark
// that was saved in a file wins.
func (o Options) PlaceWindows(c *Clock, now, saved time.Time) {
	first, _ := o.latestTick(*c, now)
	first = first.UTC().Truncate(time.Second)
	c.Origin = first.Add(-time.Duration(o.Window.Offset) - o.windowSize())
	if o.Window.StartTime != nil {
		c.Origin = o.Window.StartTime.from(first)
	}
	c.Mark = cmp.Or(saved, c.Origin)
}

// NextWindow is the window that starts at the mark, and whether it can be read by now.
func (o Options) NextWindow(c Clock, now time.Time) (w Window, ripe bool) {
	limit := now.UTC().Add(-time.Duration(o.Window.Offset))
	w = Window{Start: c.Mark, End: c.Mark.Add(o.windowSize())}
	if o.windowSize() == 0 {
		w.End = limit.Truncate(time.Second)
	}
	return w, w.End.After(w.Start) && !w.End.After(limit)
}

// LookBack is where the search for a window's late objects starts.
func (o Options) LookBack(c Clock, w Window, lateness time.Duration) time.Time {
	from := w.Start.Add(-lateness)
	if o.Window.StartTime != nil && from.Before(c.Origin) && !w.Start.Before(c.Origin) {
		return c.Origin
	}
	return from
}

// LatestWindow is a window that has just become ripe. One without a size stands for a day.
func (o Options) LatestWindow(now time.Time) Window {
	end := now.UTC().Add(-time.Duration(o.Window.Offset)).Truncate(time.Second)
	return Window{Start: end.Add(-cmp.Or(o.windowSize(), 24*time.Hour)), End: end}
}
