package ledger

import (
	"context"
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

// RejectRoom says how many more bytes of rejects fit.
func (l *Ledger) RejectRoom(ctx context.Context) (room int, err error) {
	err = l.view(ctx, func(record *bus.Record[head]) error {
		tasks, err := l.tasksOf(ctx, record.Value)
		room = MaxRejectBytes - record.Value.Rejects.size()
		for _, task := range tasks {
			room -= task.record.Value.Rejects.size()
		}
		return err
	})
	return room, err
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

func (l *Ledger) withRejectsOf(ctx context.Context, all list[Reject], owner ID, task *Task) (list[Reject], error) {
	rejects, err := task.record.Value.Rejects.load(ctx, l)
	if err != nil || len(rejects) == 0 {
		return all, err
	}
	return all.with(ctx, l, owner, rejects...)
}
