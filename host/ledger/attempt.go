package ledger

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"sync"

	"github.com/bucketline/bucketline/host/bus"
)

var (
	// ErrReplaced means that another attempt has taken the task, and this one will never commit.
	ErrReplaced = errors.New("another worker has taken the task")
	// ErrOvertaken means that another attempt has taken the task, perhaps after this
	// one's commit. What this one staged must stay.
	ErrOvertaken = errors.New("another worker has taken the task, perhaps after its commit")
)

// A Sink is an output as a later worker needs it to publish or discard, even after
// the job has been edited.
type Sink struct {
	// Name is the output's place in the job.
	Name   string `json:"name"`
	Plugin string `json:"plugin"`
	URL    string `json:"url"`
	// Options hold the names of secrets, never their values.
	Options json.RawMessage `json:"options"`
}

// Staged is one output object of a task.
type Staged struct {
	// Sink is the name of one of the task's sinks.
	Sink      string `json:"sink"`
	Key       string `json:"key"`
	WriteID   string `json:"write-id"`
	Unique    bool   `json:"unique,omitempty"`
	Overwrite bool   `json:"overwrite,omitempty"`
	// Receipt is empty until the body is staged.
	Receipt []byte `json:"receipt,omitempty"`
}

// An Attempt is a worker's hold on a task. Each change is a compare-and-set against
// its own last write, so it fails with ErrReplaced once the task is someone else's.
type Attempt struct {
	Task

	writing sync.Mutex
	// unsure is the error of a write that may have landed. The attempt writes nothing after it.
	unsure error

	queue   sync.Mutex
	intents []Staged
}

func (a *Attempt) change(ctx context.Context, edit func(*entry) error) error {
	a.writing.Lock()
	defer a.writing.Unlock()
	if a.unsure != nil {
		return a.unsure
	}
	e := a.record.Value
	switch err := edit(&e); {
	case errors.Is(err, bus.Unchanged):
		return nil
	case errors.Is(err, bus.ErrMissing): // the task's lists went with it
		return ErrReplaced
	case err != nil:
		return err
	}
	// A write that is cut short would leave the attempt unsure of its own revision.
	ctx = context.WithoutCancel(ctx)
	switch err := a.record.Swap(ctx, e); {
	case errors.Is(err, bus.ErrMaybeLanded) && e.State == Done:
		a.record.Value = e // Either it landed, or a successor has only this left to do.
		return nil
	case errors.Is(err, bus.ErrMaybeLanded) && e.State == Committed:
		return a.whoCommitted(ctx, e.Attempt)
	case errors.Is(err, bus.ErrConflict):
		return ErrReplaced
	default:
		a.unsure = err
		return err
	}
}

// whoCommitted settles a commit whose reply was lost before the task changed hands.
func (a *Attempt) whoCommitted(ctx context.Context, attempt int) error {
	now, err := a.ledger.Task(ctx, a.ID)
	if err != nil || now.record.Value.Committer == attempt {
		return ErrOvertaken
	}
	return ErrReplaced
}

// Number is 1 for the first attempt at a task.
func (a *Attempt) Number() int { return a.record.Value.Attempt }

// Deaths counts the workers that died before committing the task.
func (a *Attempt) Deaths() int { return a.record.Value.Deaths }

// Probe says how far the search for a killing object has come.
func (a *Attempt) Probe() Probe { return a.record.Value.Probe }

// SetProbe records the search's next step before it is taken. The zero Probe ends the search.
func (a *Attempt) SetProbe(ctx context.Context, probe Probe) error {
	return a.change(ctx, func(e *entry) error {
		if e.Probe = probe; probe == (Probe{}) {
			e.Deaths = 0
		}
		return nil
	})
}

// Staged lists what may be staged or, once committed, what is to be published, with its sinks.
func (a *Attempt) Staged(ctx context.Context) ([]Staged, []Sink, error) {
	staged, err := a.record.Value.Staged.load(ctx, a.ledger)
	return staged, a.record.Value.Sinks, err
}

// Intend records an output before it is staged, so that a successor can discard it.
// Concurrent calls share a write.
func (a *Attempt) Intend(ctx context.Context, sink Sink, staged Staged) error {
	a.queue.Lock()
	a.intents = append(a.intents, staged)
	a.queue.Unlock()

	return a.change(ctx, func(e *entry) (err error) {
		a.queue.Lock()
		unrecorded := a.intents[e.Intended:]
		a.queue.Unlock()

		known := slices.ContainsFunc(e.Sinks, func(s Sink) bool { return s.Name == sink.Name })
		if known && len(unrecorded) == 0 {
			return bus.Unchanged
		}
		if !known {
			e.Sinks = append(slices.Clip(e.Sinks), sink)
		}
		e.Intended += len(unrecorded)
		e.Staged, err = e.Staged.with(ctx, a.ledger, a.ID, unrecorded...)
		return err
	})
}

// Intended lists what is on record since the last call to Discarded, without asking NATS.
func (a *Attempt) Intended() []Staged {
	a.queue.Lock()
	defer a.queue.Unlock()
	return slices.Clone(a.intents)
}

// Discarded records that nothing is staged any more, but for what is left. It comes
// before an attempt's first Intend.
func (a *Attempt) Discarded(ctx context.Context, left ...Staged) error {
	a.intents = left
	return a.change(ctx, func(e *entry) (err error) {
		if len(e.Sinks) == 0 {
			return bus.Unchanged
		}
		e.Sinks = slices.DeleteFunc(slices.Clone(e.Sinks), func(sink Sink) bool {
			return !slices.ContainsFunc(left, func(s Staged) bool { return s.Sink == sink.Name })
		})
		e.Intended = len(left)
		e.Staged, err = list[Staged]{}.with(ctx, a.ledger, a.ID, left...)
		return err
	})
}

// Exclude records objects that the task goes on without.
func (a *Attempt) Exclude(ctx context.Context, failures ...Failure) error {
	return a.change(ctx, func(e *entry) (err error) {
		if len(failures) == 0 {
			return bus.Unchanged
		}
		e.SetAside, err = e.SetAside.with(ctx, a.ledger, a.ID, failures...)
		return err
	})
}

// A Result is what an attempt commits.
type Result struct {
	Staged   []Staged
	SetAside []Failure
	Rejects  []Reject
	Counts   Counts
}

// Commit is the commit point: after it, the result's outputs and no others will be
// published. They may be discarded only if the error is ErrReplaced.
func (a *Attempt) Commit(ctx context.Context, result Result) error {
	return a.change(ctx, func(e *entry) error {
		var errs [3]error
		e.Staged, errs[0] = list[Staged]{}.with(ctx, a.ledger, a.ID, result.Staged...)
		e.SetAside, errs[1] = e.SetAside.with(ctx, a.ledger, a.ID, result.SetAside...)
		e.Rejects, errs[2] = list[Reject]{}.with(ctx, a.ledger, a.ID, result.Rejects...)
		e.State, e.Committer, e.Counts = Committed, e.Attempt, result.Counts
		return errors.Join(errs[:]...)
	})
}

// Finish marks the task done. The objects in undelivered get no fingerprint.
func (a *Attempt) Finish(ctx context.Context, undelivered ...Failure) error {
	return a.change(ctx, func(e *entry) (err error) {
		for _, f := range undelivered {
			if e.State == Committed {
				e.Counts.Read--
				e.Counts.Bytes -= f.Size
			}
		}
		e.State, e.Held, e.Staged, e.Sinks = Done, false, list[Staged]{}, nil
		e.SetAside, err = e.SetAside.with(ctx, a.ledger, a.ID, undelivered...)
		return err
	})
}

// Yield gives the task up for a later attempt, without it counting as a death.
func (a *Attempt) Yield(ctx context.Context) error {
	return a.change(ctx, func(e *entry) error {
		e.Held, e.Probe.Starts = false, 0
		return nil
	})
}

// Confirm fails with ErrReplaced if the task has changed hands.
func (a *Attempt) Confirm(ctx context.Context) error {
	return a.change(ctx, func(*entry) error { return nil })
}
