package ledger

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/bucketline/bucketline/host/bus"
)

// sideMark stands between a job's name and a side's. No job's name holds it.
const sideMark = "="

// ErrClosed is a side ledger that someone else has closed.
var ErrClosed = errors.New("another worker has finished the run")

// Name is the job's name, or that of one of its sides, such as "web=replay-1a2b".
func (l *Ledger) Name() string { return l.name }

// JobOf gives the job that a ledger's name belongs to.
func JobOf(name string) string {
	job, _, _ := strings.Cut(name, sideMark)
	return job
}

// Side gives a ledger beside the job's own, with fingerprints of its own. A replay
// has one, and so has a run on workers that must resume although its job keeps no
// fingerprints. Batch and schema numbers stay the job's.
func (l *Ledger) Side(name string) *Ledger { return l.For(l.name + sideMark + name) }

// SidesBefore lists the job's sides that no run of that era or a later one has joined.
func (l *Ledger) SidesBefore(ctx context.Context, era uint64) (sides []*Ledger, err error) {
	keys, err := l.bucket.Keys(ctx, l.For("*").key("head"))
	if err != nil {
		return nil, err
	}
	for _, key := range keys {
		name, _, _ := strings.Cut(key, ".")
		if !strings.HasPrefix(name, l.name+sideMark) {
			continue
		}
		side := l.For(name)
		if record, err := side.loadHead(ctx); err != nil {
			return nil, err
		} else if record.Value.Era < era {
			sides = append(sides, side)
		}
	}
	return sides, nil
}

func (l *Ledger) parent() *Ledger { return l.For(JobOf(l.name)) }

// Begin opens a side, or joins the one that is open. Once anyone closes it, this
// handle fails with ErrClosed, even if a new side has the same name.
//
// It asks whether the run is over only once the side is open. Whoever finishes a run
// records that first and closes the side second, so a late try meets one or the other.
func (l *Ledger) Begin(ctx context.Context, era uint64, over func(life string) (bool, error)) error {
	fresh := false
	record, err := bus.Update(ctx, l.bucket, l.key("head"), func(h *head, _ uint64) error {
		if fresh = h.Life == ""; fresh {
			h.Life = token()
		}
		h.Era = era
		return nil
	})
	if err != nil {
		return err
	}
	l.life = record.Value.Life
	if isOver, err := over(l.life); !isOver {
		return err
	}
	if fresh {
		_ = l.erase(ctx, record) // It fails if another run has joined, whose side it then is.
	}
	return ErrClosed
}

// Close hands a side's rejects and failures to the job and deletes the rest, unless it has open tasks.
func (l *Ledger) Close(ctx context.Context) error {
	return l.closeIf(ctx, func(head) bool { return true })
}

// CloseBefore is Close, unless a run of that era or a later one has joined the side.
func (l *Ledger) CloseBefore(ctx context.Context, era uint64) error {
	return l.closeIf(ctx, func(h head) bool { return h.Era < era })
}

func (l *Ledger) closeIf(ctx context.Context, due func(head) bool) error {
	err := l.Fold(ctx)
	if err == nil {
		err = l.view(ctx, func(record *bus.Record[head]) error {
			if len(record.Value.Tasks) > 0 || !due(record.Value) {
				return nil
			}
			if err := l.handOver(ctx, record.Value); err != nil {
				return err
			}
			return l.erase(ctx, record)
		})
	}
	if errors.Is(err, ErrClosed) {
		return l.eraseRemains(ctx)
	}
	return err
}

// CloseLife closes a side for a leader that may have died before it could. An empty life stands for any.
func (l *Ledger) CloseLife(ctx context.Context, life string) error {
	if exists, err := l.Exists(ctx); !exists {
		return err
	}
	l.life = life
	return l.Close(ctx)
}

// eraseRemains deletes what was written to a side after its end, or outlived a crash in erase.
func (l *Ledger) eraseRemains(ctx context.Context) error {
	return l.For(l.name).view(ctx, func(record *bus.Record[head]) error {
		if record.Value.Life != "" {
			return nil
		}
		return l.erase(ctx, record)
	})
}

// erase spares a side that is begun meanwhile.
func (l *Ledger) erase(ctx context.Context, record *bus.Record[head]) error {
	if err := record.Swap(ctx, head{}); err != nil {
		return err
	}
	return l.bucket.Purge(ctx, l.key(">"), record.Revision+1)
}

// handOver changes nothing when it is repeated, as it is after a crash or a lost race.
func (l *Ledger) handOver(ctx context.Context, side head) error {
	rejects, err := side.Rejects.load(ctx, l)
	if err != nil {
		return err
	}
	failures, err := side.Failures.load(ctx, l)
	if err != nil || len(rejects)+len(failures) == 0 {
		return err
	}
	job := l.parent()
	return job.update(ctx, func(h *head, fresh func() ID) error {
		if err := job.addRejects(ctx, h, fresh, rejects); err != nil {
			return err
		}
		return job.editFailures(ctx, h, fresh, replacing(map[string]bool{}, slices.Clone(failures)))
	})
}
