package ledger

import (
	"context"
	"crypto/sha256"
	"fmt"
	"slices"
	"time"

	"github.com/bucketline/bucketline/host/bus"
)

// MaxRejectBytes bounds the rejected events that NATS keeps for a job. Tasks that
// run side by side can together pass it.
const MaxRejectBytes = 64 << 20

// A Reject is an event that could not be delivered.
type Reject struct {
	URL      string    `json:"url"`
	Position string    `json:"position"`
	Reason   string    `json:"reason"`
	At       time.Time `json:"at"`
	// Text is the record as it was read, unmasked. It is empty for an oversized one.
	Text []byte `json:"text,omitempty"`
}

// Size is about how much room the reject takes.
func (r Reject) Size() int {
	const names = 90
	return names + len(r.URL) + len(r.Position) + len(r.Reason) + len(r.Text)*4/3
}

// RejectRoom says how many more bytes of rejects fit. A side shares the job's room, since it hands them over.
func (l *Ledger) RejectRoom(ctx context.Context) (int, error) {
	size, err := l.rejectBytes(ctx)
	if job := l.parent(); err == nil && job.name != l.name {
		var more int
		more, err = job.rejectBytes(ctx)
		size += more
	}
	return MaxRejectBytes - size, err
}

func (l *Ledger) rejectBytes(ctx context.Context) (size int, err error) {
	err = l.view(ctx, func(record *bus.Record[head]) error {
		tasks, err := l.tasksOf(ctx, record.Value)
		size = record.Value.Rejects.size()
		for _, task := range tasks {
			size += task.record.Value.Rejects.size()
		}
		return err
	})
	return size, err
}

// Rejects lists the events that NATS keeps for the job, oldest first.
func (l *Ledger) Rejects(ctx context.Context) (rejects []Reject, err error) {
	if err := l.Fold(ctx); err != nil {
		return nil, err
	}
	err = l.view(ctx, func(record *bus.Record[head]) (err error) {
		rejects, err = record.Value.Rejects.load(ctx, l)
		return err
	})
	return rejects, err
}

// ClearRejects deletes the oldest count rejects, so that any that came since they were listed stay.
func (l *Ledger) ClearRejects(ctx context.Context, count int) error {
	return l.update(ctx, func(h *head, fresh func() ID) error {
		rejects, err := h.Rejects.load(ctx, l)
		if err != nil {
			return err
		}
		h.Rejects, err = list[Reject]{}.with(ctx, l, fresh(), rejects[min(count, len(rejects)):]...)
		return err
	})
}

// identity is the same each time that an event is rejected for one reason.
func (r Reject) identity() [sha256.Size]byte {
	return sha256.Sum256(append(fmt.Appendf(nil, "%q %q %q ", r.URL, r.Position, r.Reason), r.Text...))
}

// addRejects adds those that the head lacks, so an object that is read again adds nothing.
func (l *Ledger) addRejects(ctx context.Context, h *head, fresh func() ID, rejects []Reject) (err error) {
	if len(rejects) == 0 {
		return nil
	}
	kept := map[[sha256.Size]byte]bool{}
	if err := h.Rejects.each(ctx, l, func(r Reject) { kept[r.identity()] = true }); err != nil {
		return err
	}
	rejects = slices.DeleteFunc(slices.Clone(rejects), func(r Reject) bool { return kept[r.identity()] })
	h.Rejects, err = h.Rejects.with(ctx, l, fresh(), rejects...)
	return err
}
