package ledger

import (
	"context"

	"github.com/bucketline/bucketline/host/bus"
	"github.com/bucketline/bucketline/host/trigger"
)

// Clock reads where the job stands in its schedule.
func (l *Ledger) Clock(ctx context.Context) (trigger.Clock, error) {
	return bus.Read[trigger.Clock](ctx, l.bucket, l.key("clock"))
}

// SetClock applies change to the latest clock until the result is stored.
func (l *Ledger) SetClock(ctx context.Context, change func(*trigger.Clock)) (trigger.Clock, error) {
	record, err := bus.Update(ctx, l.bucket, l.key("clock"), func(clock *trigger.Clock, _ uint64) error {
		before := *clock
		if change(clock); *clock == before {
			return bus.Unchanged
		}
		return nil
	})
	if err != nil {
		return trigger.Clock{}, err
	}
	return record.Value, nil
}

// Clocks mirrors every job's clock.
func (s *Store) Clocks() *bus.Mirror[trigger.Clock] {
	return bus.NewMirror[trigger.Clock](s.bucket, s.For("*").key("clock"))
}
