package board

import (
	"context"
	"slices"
	"time"

	"github.com/bucketline/bucketline/host/bus"
)

// Work counts what was done in some time.
type Work struct {
	Objects       int64 `json:"objects,omitzero"`
	Bytes         int64 `json:"bytes,omitzero"`
	EventsIn      int64 `json:"events-in,omitzero"`
	Written       int64 `json:"written,omitzero"`
	Rejected      int64 `json:"rejected,omitzero"`
	FailedObjects int64 `json:"failed-objects,omitzero"`
	// StoppedRuns counts the runs that an error ended.
	StoppedRuns int64 `json:"stopped-runs,omitzero"`
}

func (w *Work) add(other Work) {
	w.Objects += other.Objects
	w.Bytes += other.Bytes
	w.EventsIn += other.EventsIn
	w.Written += other.Written
	w.Rejected += other.Rejected
	w.FailedObjects += other.FailedObjects
	w.StoppedRuns += other.StoppedRuns
}

// A Span is how far back a graph looks.
type Span string

// The spans.
const (
	Hour  Span = "hour"
	Day   Span = "day"
	Month Span = "month"
)

// A scale cuts a span into steps, which bounds what is stored.
type scale struct{ seconds, steps int64 }

var scales = map[Span]scale{Hour: {60, 60}, Day: {15 * 60, 96}, Month: {6 * 60 * 60, 120}}

func (s scale) step(t time.Time) int64  { return t.Unix() / s.seconds * s.seconds }
func (s scale) first(t time.Time) int64 { return s.step(t) - (s.steps-1)*s.seconds }

// Valid reports whether s is one of the spans.
func (s Span) Valid() bool { return scales[s] != scale{} }

// A Point is the work of one step.
type Point struct {
	// At is the step's start, in Unix seconds.
	At int64 `json:"at"`
	Work
}

// A series holds the steps in which there was work.
type series map[Span][]Point

func (s series) add(now time.Time, work Work) {
	for span, scale := range scales {
		points := slices.DeleteFunc(s[span], func(p Point) bool { return p.At < scale.first(now) })
		// The workers' clocks differ, so it need not be the last.
		i := slices.IndexFunc(points, func(p Point) bool { return p.At == scale.step(now) })
		if i < 0 {
			i, points = len(points), append(points, Point{At: scale.step(now)})
		}
		points[i].add(work)
		s[span] = points
	}
}

// Activity is the work of a span, step by step and in all.
type Activity struct {
	StepSeconds int64   `json:"step-seconds"`
	Points      []Point `json:"points"`
	Total       Work    `json:"total"`
}

func (s series) activity(now time.Time, span Span) Activity {
	scale := scales[span]
	a := Activity{StepSeconds: scale.seconds, Points: make([]Point, scale.steps)}
	for i := range a.Points {
		a.Points[i].At = scale.first(now) + int64(i)*scale.seconds
	}
	for _, p := range s[span] {
		if p.At >= scale.first(now) {
			a.Points[min((p.At-scale.first(now))/scale.seconds, scale.steps-1)].add(p.Work)
			a.Total.add(p.Work)
		}
	}
	return a
}

// AllJobs stands for a job's name, and means their sum.
const AllJobs = ""

func seriesKey(job string) string {
	if job == AllJobs {
		return "series"
	}
	return "series." + job
}

// Activity gives a job's work over a valid span that ends now.
func (b *Board) Activity(ctx context.Context, job string, span Span) (Activity, error) {
	s, err := bus.Read[series](ctx, b.runs, seriesKey(job))
	return s.activity(time.Now(), span), err
}

// addWork adds to one series.
func (b *Board) addWork(ctx context.Context, job string, at time.Time, work Work) error {
	_, err := bus.Update(ctx, b.runs, seriesKey(job), func(s *series, _ uint64) error {
		if *s == nil {
			*s = series{}
		}
		s.add(at, work)
		return nil
	})
	return err
}
