package ledger

import (
	"context"
	"errors"
	"slices"

	"github.com/bucketline/bucketline/host/bus"
)

// MaxOpenTasks bounds the head, and how far a listing runs ahead of the work.
const MaxOpenTasks = 256

// ErrFull means that a task has to finish before another can be claimed.
var ErrFull = errors.New("the job has too many open tasks")

// A Standing is what the ledger knows of an object.
type Standing int

// The standings.
const (
	// New is an object to read.
	New Standing = iota
	// Met is one that this run has already counted.
	Met
	Delivered
	Claimed
	// Failed is one that is not read until it changes or is retried.
	Failed
)

type marks uint8

const (
	delivered marks = 1 << iota
	// original is delivered, and was so when the run began.
	original
	claimed
	failed
	sighted
)

func (m marks) standing() Standing {
	switch {
	case m&delivered != 0:
		return Delivered
	case m&claimed != 0:
		return Claimed
	case m&failed != 0:
		return Failed
	default:
		return New
	}
}

// An Index is one run's view of the ledger, for one goroutine.
type Index struct {
	ledger         *Ledger
	fingerprinting bool
	marks          map[Fingerprint]marks
	// unsighted counts the original fingerprints that the run has not met.
	unsighted int

	packs    map[ID]bool
	claims   map[ID][]Fingerprint
	failures []Failure
}

// Index loads the job's fingerprints. Without fingerprinting it knows only what the run meets.
func (l *Ledger) Index(ctx context.Context, fingerprinting bool) (*Index, error) {
	x := &Index{ledger: l, fingerprinting: fingerprinting, packs: map[ID]bool{}, claims: map[ID][]Fingerprint{}}
	return x, l.view(ctx, func(record *bus.Record[head]) error {
		if x.marks == nil {
			size := 0
			for _, p := range record.Value.Packs {
				size += p.count()
			}
			x.marks = make(map[Fingerprint]marks, size)
		}
		return x.catchUp(ctx, record.Value, original)
	})
}

// Meet notes that the run has seen an object, and says what to do with it.
func (x *Index) Meet(f Fingerprint) Standing {
	m := x.marks[f]
	if m&sighted != 0 {
		return Met
	}
	if m&original != 0 {
		x.unsighted--
	}
	x.marks[f] = m | sighted
	return m.standing()
}

// Failures lists the job's failures as of the last look at the head.
func (x *Index) Failures() []Failure { return x.failures }

func (x *Index) catchUp(ctx context.Context, h head, age marks) error {
	if err := x.catchUpFailures(ctx, h); err != nil || !x.fingerprinting {
		return err
	}
	for _, p := range h.Packs {
		if x.packs[p.Owner] {
			continue
		}
		fingerprints, err := x.ledger.readPack(ctx, p)
		if err != nil {
			return err
		}
		for _, f := range fingerprints {
			m := x.marks[f]
			if age&^m != 0 {
				x.unsighted++
			}
			x.marks[f] = m | delivered | age
		}
		x.packs[p.Owner] = true
	}
	return x.catchUpClaims(ctx, h.Tasks)
}

func (x *Index) catchUpClaims(ctx context.Context, open []ID) error {
	for id, fingerprints := range x.claims {
		if slices.Contains(open, id) {
			continue
		}
		for _, f := range fingerprints {
			x.marks[f] &^= claimed
		}
		delete(x.claims, id)
	}
	for _, id := range open {
		if _, known := x.claims[id]; known {
			continue
		}
		task, err := x.ledger.Task(ctx, id)
		if err != nil {
			return err
		}
		objects, err := task.Objects(ctx)
		if err != nil {
			return err
		}
		x.noteClaim(id, objects)
	}
	return nil
}

func (x *Index) noteClaim(id ID, objects []Object) {
	fingerprints := make([]Fingerprint, len(objects))
	for i, object := range objects {
		fingerprints[i] = object.Fingerprint
		x.marks[object.Fingerprint] |= claimed
	}
	x.claims[id] = fingerprints
}

func (x *Index) catchUpFailures(ctx context.Context, h head) error {
	failures, err := h.Failures.load(ctx, x.ledger)
	if err != nil {
		return err
	}
	for _, f := range x.failures {
		x.marks[f.Fingerprint] &^= failed
	}
	for _, f := range failures {
		if !f.Again && x.fingerprinting {
			x.marks[f.Fingerprint] |= failed
		}
	}
	x.failures = failures
	return nil
}

// Claim makes a task of those objects that no one has delivered or claimed in the
// meantime, and returns them. The id is empty when none is left.
func (x *Index) Claim(ctx context.Context, plan Plan, objects []Object) (id ID, won []Object, err error) {
	l := x.ledger
	err = l.update(ctx, func(h *head, fresh func() ID) error {
		if id != "" && slices.Contains(h.Tasks, id) { // the last swap landed after all
			return bus.Unchanged
		}
		if len(h.Tasks) >= MaxOpenTasks {
			return ErrFull
		}
		if err := x.catchUp(ctx, *h, 0); err != nil {
			return err
		}
		id, won = "", slices.DeleteFunc(slices.Clone(objects), func(o Object) bool { return x.marks[o.Fingerprint].standing() != New })
		if len(won) == 0 {
			return bus.Unchanged
		}
		id = fresh()
		plan.Fingerprinting = x.fingerprinting
		h.Tasks = append(h.Tasks, id)
		return l.createTask(ctx, id, plan, won)
	})
	if err == nil && id != "" && x.fingerprinting {
		x.noteClaim(id, won)
	}
	return id, won, err
}
