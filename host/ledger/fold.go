package ledger

import (
	"context"
	"time"

	"github.com/bucketline/bucketline/host/bus"
)

// folded is what done tasks leave in the head.
type folded struct {
	fingerprints []Fingerprint
	// attempted holds the keys whose earlier failures are outdated.
	attempted map[string]bool
	failures  []Failure
	rejects   []Reject
}

// Fold moves the fingerprints, failures and rejects of done tasks into the head, and
// deletes the tasks.
func (l *Ledger) Fold(ctx context.Context) error {
	return l.update(ctx, func(h *head, fresh func() ID) error {
		tasks, err := l.tasksOf(ctx, *h)
		if err != nil {
			return err
		}
		f := folded{attempted: map[string]bool{}}
		var open []ID
		for _, task := range tasks {
			if task.State() != Done {
				open = append(open, task.ID)
				continue
			}
			if err := f.add(ctx, task); err != nil {
				return err
			}
		}
		if len(open) == len(tasks) {
			return bus.Unchanged
		}
		h.Tasks = open
		h.sight(time.Now())
		if err := l.addPacks(ctx, h, fresh, f.fingerprints, time.Time{}); err != nil {
			return err
		}
		if err := l.addRejects(ctx, h, fresh, f.rejects); err != nil {
			return err
		}
		return l.editFailures(ctx, h, fresh, replacing(f.attempted, f.failures))
	})
}

func (f *folded) add(ctx context.Context, task *Task) error {
	objects, err := task.Objects(ctx)
	if err != nil {
		return err
	}
	setAside, err := task.SetAside(ctx)
	if err != nil {
		return err
	}
	undelivered := map[Fingerprint]Kind{}
	for _, failure := range setAside {
		undelivered[failure.Fingerprint] = failure.Kind
		if failure.Kind.MarksObject() {
			f.failures = append(f.failures, failure)
		}
	}
	for _, object := range objects {
		kind, isUndelivered := undelivered[object.Fingerprint]
		if !isUndelivered && task.Plan.Fingerprinting {
			f.fingerprints = append(f.fingerprints, object.Fingerprint)
		}
		if kind != Postponed && kind != Released {
			f.attempted[object.Key] = true
		}
	}
	return task.record.Value.Rejects.each(ctx, task.ledger, func(r Reject) { f.rejects = append(f.rejects, r) })
}
