// Package trace shows what a job would do, on a sample. It runs the job's own planner,
// decoder, actions and routing, and writes and fingerprints nothing.
package trace

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/bucketline/bucketline/host/action"
	"github.com/bucketline/bucketline/host/ledger"
	"github.com/bucketline/bucketline/host/run"
	"github.com/bucketline/bucketline/host/trigger"
	"github.com/bucketline/bucketline/host/worker"
	"github.com/bucketline/bucketline/sdk"
)

// The defaults and limits of [Options].
const (
	DefaultLimit  = 3
	MaxLimit      = 1000
	DefaultSearch = 10 * time.Second
)

// maxFailures ends a trace, since the objects after them will mostly fail alike.
const maxFailures = 5

// Options say how much to trace. The zero value is fit for use.
type Options struct {
	// Limit is how many events that reach an output are shown. A few of each other
	// fate that is met on the way are shown besides.
	Limit int
	// Search is how long to go on listing, and then reading, in order to find them.
	Search time.Duration
	// Request narrows the trace as it would a run: by ObjectNames, From and To.
	Request trigger.Request
	// Ledgers, when set, tells which objects the job has delivered. It is only read.
	Ledgers *ledger.Store
}

// An OptionsError says that the options make no sense, or reach outside the job. It is an [sdk.ErrConfig].
type OptionsError struct{ error }

// Is gives the error its class.
func (OptionsError) Is(target error) bool { return target == sdk.ErrConfig }

func (o Options) check() error {
	switch {
	case o.Limit < 0 || o.Limit > MaxLimit:
		return fmt.Errorf("the limit is %d, and must be from 1 to %d", o.Limit, MaxLimit)
	case o.Search < 0:
		return errors.New("the time to search cannot be negative")
	case o.Request.Message != nil && !json.Valid(o.Request.Message):
		return errors.New("the message is not JSON")
	}
	return o.Request.Check()
}

// Run traces a job, and calls emit with each item as soon as it is known. An error
// from emit ends the trace.
func Run(ctx context.Context, job *run.OpenJob, options Options, emit func(Item) error) error {
	options.Limit, options.Search = cmp.Or(options.Limit, DefaultLimit), cmp.Or(options.Search, DefaultSearch)
	if err := options.check(); err != nil {
		return OptionsError{err}
	}
	if err := newTracer(job, options, emit).trace(ctx); err != nil {
		return redacted{err, job}
	}
	return nil
}

type redacted struct {
	error
	job *run.OpenJob
}

func (r redacted) Error() string { return r.job.Redact(r.error.Error()) }
func (r redacted) Unwrap() error { return r.error }

// A tracer is the state of one trace. It implements [worker.Audience].
type tracer struct {
	Options
	job     *run.OpenJob
	emit    func(Item) error
	actions []action.Outline
	summary Summary

	deadline time.Time
	// object is the one in hand, which is announced once its decoding is known.
	object    *Object
	announced bool
	trail     trail
	// passed counts the samples that reached an output, and shown the others of each kind.
	passed int
	shown  map[mishap]int
}

func newTracer(job *run.OpenJob, options Options, emit func(Item) error) *tracer {
	t := &tracer{Options: options, job: job, emit: emit, actions: job.Actions.Outlines(), shown: map[mishap]int{}}
	t.summary = Summary{Job: job.Name, Steps: []Tally{{Place: Place{Name: "input"}}}, Destinations: []Traffic{}}
	for i, outline := range t.actions {
		t.summary.Steps = append(t.summary.Steps, Tally{Place: Place{Index: i + 1, Name: outline.Kind, Description: job.Redact(outline.Description)}})
	}
	t.summary.Steps = append(t.summary.Steps, Tally{Place: Place{Index: len(t.actions) + 1, Name: "output"}})
	return t
}

func (t *tracer) trace(ctx context.Context) error {
	started := time.Now()
	scope, err := t.scope()
	if err != nil {
		return OptionsError{err}
	}
	candidates, err := t.list(ctx, scope)
	if err != nil {
		return err
	}
	t.deadline = time.Now().Add(t.Search)
	rehearsal := t.job.Pipeline.Rehearse(&scope.Run, t)
	for _, c := range candidates {
		if err := t.read(ctx, rehearsal, c); err != nil {
			return err
		}
		if t.over() {
			break
		}
	}
	t.summary.Ended = cmp.Or(t.summary.Ended, Exhausted)
	t.summary.BytesRead, t.summary.Seconds = rehearsal.BytesRead, time.Since(started).Seconds()
	return t.emit(Item{Summary: &t.summary})
}

// errOver stops a listing or a download that has given enough.
var errOver = errors.New("the trace has seen enough")

// over reports whether to stop, and notes why.
func (t *tracer) over() bool {
	switch {
	case t.passed >= t.Limit:
		t.summary.Ended = Enough
	case t.summary.Failed >= maxFailures:
		t.summary.Ended = Failing
	case time.Now().After(t.deadline):
		t.summary.Ended = TimedOut
	}
	return t.summary.Ended != ""
}

func (t *tracer) read(ctx context.Context, rehearsal *worker.Rehearsal, c candidate) error {
	t.summary.Objects++
	t.object, t.announced = &Object{URL: t.url(c.Key), Size: c.Size, Modified: c.Modified, Decoding: []string{}, Skipped: c.skipped}, false
	t.trail.reset()
	err := rehearsal.Read(ctx, c.Object)
	switch {
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case err == nil || errors.Is(err, errOver):
		return t.announce()
	case !worker.ObjectsFault(err):
		return err
	}
	if err := t.announce(); err != nil {
		return err
	}
	return t.fail(c.Key, err.Error())
}

func (t *tracer) url(key string) string {
	return t.job.Redact(t.job.Pipeline.Input.Source.Location.URL + key)
}

func (t *tracer) announce() error {
	if t.announced {
		return nil
	}
	t.announced = true
	return t.emit(Item{Object: t.object})
}

func (t *tracer) fail(key, reason string) error {
	t.summary.Failed++
	return t.emit(Item{Failure: &Failure{URL: t.url(key), Reason: t.job.Redact(reason)}})
}

// Decoding implements [worker.Audience].
func (t *tracer) Decoding(stage string) {
	// Each member of an archive has its stages, and those of the first are enough.
	const mostStages = 12
	if !t.announced && len(t.object.Decoding) < mostStages {
		t.object.Decoding = append(t.object.Decoding, stage)
	}
}

// Copied implements [worker.Audience].
func (t *tracer) Copied(routes []worker.Route) {
	t.passed++
	t.object.Copies = t.destinations(routes)
}
