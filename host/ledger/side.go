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
func (l *Ledger) Name() string { return l.job }

// JobOf gives the job that a ledger's name belongs to.
func JobOf(name string) string {
	job, _, _ := strings.Cut(name, sideMark)
	return job
}

// Side gives a ledger beside the job's own, with fingerprints of its own. A replay
// has one, and so has a run on workers that must resume although its job keeps no
// fingerprints. Batch and schema numbers stay the job's.
func (l *Ledger) Side(name string) *Ledger { return l.For(l.job + sideMark + name) }

func (l *Ledger) parent() *Ledger { return l.For(JobOf(l.job)) }

// Begin opens a side, or joins the one that is open. Once anyone closes it, this
// handle fails with ErrClosed, even if a new side has the same name.
func (l *Ledger) Begin(ctx context.Context, leader string) (fresh bool, err error) {
	record, err := bus.Update(ctx, l.bucket, l.key("head"), func(h *head, _ uint64) error {
		if fresh = h.Life == ""; fresh {
			h.Life = token()
		}
		h.Leader = leader
		return nil
	})
	if err == nil {
		l.life = record.Value.Life
	}
	return fresh, err
}

// CloseIfLedBy closes a side unless another run has joined it since the leader did.
func (l *Ledger) CloseIfLedBy(ctx context.Context, leader string) error {
	record, err := l.loadHead(ctx)
	if err != nil || record.Value.Leader != leader {
		return err
	}
	l.life = record.Value.Life
	return l.Close(ctx)
}

// Close hands a side's rejects and failures to the job and deletes the rest, unless it has open tasks.
func (l *Ledger) Close(ctx context.Context) error {
	var closedAt uint64
	err := l.view(ctx, func(record *bus.Record[head]) error {
		if len(record.Value.Tasks) > 0 {
			return nil
		}
		if err := l.handOver(ctx, record.Value); err != nil {
			return err
		}
		err := record.Swap(ctx, head{})
		closedAt = record.Revision
		return err
	})
	if errors.Is(err, ErrClosed) {
		return nil
	} else if err != nil || closedAt == 0 {
		return err
	}
	return l.bucket.Purge(ctx, l.key(">"), closedAt+1)
}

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
		if h.Rejects, err = h.Rejects.with(ctx, job, fresh(), rejects...); err != nil {
			return err
		}
		return job.editFailures(ctx, h, fresh, replacing(map[string]bool{}, slices.Clone(failures)))
	})
}
