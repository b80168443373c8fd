package ledger

import (
	"context"
	"slices"
	"time"

	"github.com/bucketline/bucketline/host/bus"
)

// A Kind is why a task did not deliver an object.
type Kind string

// The kinds that stay in the job's failures.
const (
	// Broken is not read again until it changes or is retried.
	Broken Kind = "broken"
	// Blocked is forbidden, archived or missing, or its output cannot be written. Each run tries it again.
	Blocked Kind = "blocked"
	// InDoubt belongs to a task that was committed but not wholly published.
	InDoubt Kind = "in doubt"
)

// The kinds that leave no mark: the next listing finds the object as if it were new.
const (
	// Changed has changed or vanished since it was listed.
	Changed Kind = "changed"
	// Postponed met a passing fault that outlasted the retries.
	Postponed Kind = "postponed"
	// Released was not read: the run was stopped first, or the job no longer has its input.
	Released Kind = "released"
)

// MarksObject reports whether the object stays in the job's failures.
func (k Kind) MarksObject() bool { return k == Broken || k == Blocked || k == InDoubt }

// A Failure is an object that was not delivered.
type Failure struct {
	Object
	URL    string    `json:"url"`
	Kind   Kind      `json:"kind"`
	Reason string    `json:"reason"`
	At     time.Time `json:"at"`
	// Again says that the next run tries the object.
	Again bool `json:"again,omitempty"`
}

// Fail describes an object of the store at a URL that is not delivered.
func (o Object) Fail(storeURL string, kind Kind, reason string) Failure {
	return Failure{Object: o, URL: storeURL + o.Key, Kind: kind, Reason: reason, At: time.Now().UTC(), Again: kind == Blocked}
}

// Failures lists the objects that have failed, oldest first.
func (l *Ledger) Failures(ctx context.Context) (failures []Failure, err error) {
	if err := l.Fold(ctx); err != nil {
		return nil, err
	}
	err = l.view(ctx, func(record *bus.Record[head]) (err error) {
		failures, err = record.Value.Failures.load(ctx, l)
		return err
	})
	return failures, err
}

// RetryFailures has the next run try every failed object, and lists them.
func (l *Ledger) RetryFailures(ctx context.Context) (retried []Failure, err error) {
	if err := l.Fold(ctx); err != nil {
		return nil, err
	}
	err = l.update(ctx, func(h *head, fresh func() ID) error {
		return l.editFailures(ctx, h, fresh, func(failures []Failure) []Failure {
			for i := range failures {
				failures[i].Again = true
			}
			retried = failures
			return failures
		})
	})
	return retried, err
}

// ReplaceFailures removes the failures of the keys, and adds others.
func (l *Ledger) ReplaceFailures(ctx context.Context, keys []string, with []Failure) error {
	if len(keys)+len(with) == 0 {
		return nil
	}
	outdated := map[string]bool{}
	for _, key := range keys {
		outdated[key] = true
	}
	return l.update(ctx, func(h *head, fresh func() ID) error {
		return l.editFailures(ctx, h, fresh, replacing(outdated, with))
	})
}

// replacing is the edit that puts new failures in place of those of the outdated keys and of their own.
func replacing(outdated map[string]bool, with []Failure) func([]Failure) []Failure {
	for _, f := range with {
		outdated[f.Key] = true
	}
	return func(failures []Failure) []Failure {
		return append(slices.DeleteFunc(failures, func(old Failure) bool { return outdated[old.Key] }), with...)
	}
}

func (l *Ledger) editFailures(ctx context.Context, h *head, fresh func() ID, edit func([]Failure) []Failure) error {
	before, err := h.Failures.load(ctx, l)
	if err != nil {
		return err
	}
	if after := edit(slices.Clone(before)); !slices.Equal(before, after) {
		h.Failures, err = list[Failure]{}.with(ctx, l, fresh(), after...)
	}
	return err
}
