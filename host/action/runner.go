package action

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"hash"

	"github.com/bucketline/bucketline/host/event"
	"github.com/bucketline/bucketline/host/event/csvrow"
)

// A Receiver takes what comes out of the chain.
type Receiver interface {
	// Accept may read and change the event until it returns.
	Accept(*event.Event)
	Reject(event.Rejection)
}

// Counts add up: In + Added = Dropped + calls of Accept + calls of Reject.
type Counts struct {
	In, Added, Dropped int64
}

// A Runner runs a chain. It belongs to one goroutine.
type Runner struct {
	steps []step
	// workspaces has one entry for each step.
	workspaces []workspace
	event      event.Event

	// Of the batch in hand.
	ctx    context.Context
	out    Receiver
	counts Counts
	// failure is that of a module, which ends the batch.
	failure error
	// parsedRaw says that a step has parsed the _raw text of the event in hand.
	parsedRaw bool
}

// A workspace is the memory that one step of one Runner reuses for every event.
type workspace struct {
	runner *Runner
	step   int

	text, json            []byte
	values, shells, found []event.Value
	moves                 []move
	splitter              csvrow.Splitter
	inflater              inflater
	child                 event.Event
	digest                hash.Hash
	holding               *holding
}

// NewRunner returns a Runner for one goroutine.
func (c *Chain) NewRunner() *Runner {
	r := &Runner{steps: c.steps, workspaces: make([]workspace, len(c.steps))}
	for i := range r.workspaces {
		r.workspaces[i] = workspace{runner: r, step: i}
	}
	return r
}

// Run checks each record of the batch, gives it the facts of its origin, runs the
// steps and hands the outcome to out, in order. The batch's own rejections come
// first. It fails only when ctx ends or a module fails, and out then has part of the batch.
func (r *Runner) Run(ctx context.Context, in *event.Batch, out Receiver) (Counts, error) {
	r.ctx, r.out, r.failure, r.counts = ctx, out, nil, Counts{In: int64(len(in.Rejected))}
	for _, rejection := range in.Rejected {
		out.Reject(rejection)
	}
	e := &r.event
	for i := range in.Records {
		record := &in.Records[i]
		e.Load(in.Text[record.Start:record.End])
		for e.More() && ctx.Err() == nil {
			e.Locate(in.Origin, record.Position)
			r.counts.In++
			if err := admit(e); err != nil {
				out.Reject(e.Rejection(err))
				continue
			}
			r.parsedRaw = false
			r.runFrom(0, e)
		}
	}
	r.releaseAll()
	for i := range r.workspaces {
		r.workspaces[i].shed()
	}
	return r.counts, cmp.Or(ctx.Err(), r.failure)
}

// shed lets go of the memory that one huge event needed.
func (w *workspace) shed() {
	const huge, valueSize = 4 << 20, 16
	if cap(w.text)+cap(w.json)+valueSize*cap(w.values) > huge {
		*w = workspace{runner: w.runner, step: w.step}
	}
}

// admit parses the record's next value and makes an event of it.
func admit(e *event.Event) error {
	if err := e.Next(); err != nil {
		return err
	}
	origin := e.Origin()
	if origin != nil && origin.DataField != nil {
		if err := e.Nest(*origin.DataField); err != nil {
			return err
		}
	}
	if kind := e.Root().Kind(); kind != event.Object {
		return fmt.Errorf("the value is %s, not an object; set the input's data-field to nest it under a field", kind)
	}
	if origin == nil {
		return nil
	}
	for _, fact := range origin.Facts {
		if err := e.Set(fact.Field, fact.JSON); err != nil {
			return err
		}
	}
	return nil
}

// runFrom takes an event through the steps from first on, to its end.
//
//nolint:errorlint // These errors are never wrapped, and this runs for each event.
func (r *Runner) runFrom(first int, e *event.Event) {
	for i := first; i < len(r.steps); i++ {
		var err error
		if s, w := &r.steps[i], &r.workspaces[i]; s.OnError == OnErrorKeep {
			err = s.attemptOrUndo(e, w)
		} else {
			err = s.attempt(e, w)
		}
		switch err {
		case nil:
		case errDropped:
			r.counts.Dropped++
			return
		case errReplaced:
			return
		default:
			r.reject(i, e, err)
			return
		}
	}
	r.out.Accept(e)
}

func (r *Runner) reject(step int, e *event.Event, err error) {
	r.out.Reject(e.Rejection(fmt.Errorf("%s: %w", r.steps[step].label, err)))
}

func (s *step) attemptOrUndo(e *event.Event, w *workspace) error {
	before := e.Mark()
	err := s.attempt(e, w)
	if err == nil || errors.Is(err, errDropped) || errors.Is(err, errReplaced) {
		return err
	}
	e.Undo(before)
	s.spare(e.Position(), err)
	return nil
}

func (s *step) attempt(e *event.Event, w *workspace) error {
	if !s.Condition.IsZero() {
		if applies, err := s.Condition.Match(e); !applies {
			s.spare(e.Position(), err)
			if m, holds := s.action.(moduleAction); holds && err == nil {
				return m.pass(e, w)
			}
			return err
		}
	}
	return s.action.apply(e, w)
}
