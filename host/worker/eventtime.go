package worker

import (
	"fmt"

	"github.com/bucketline/bucketline/host/event"
)

// admit reports whether an event passes a replay that goes by the events' own
// time, and accounts for one that does not.
func (t *transformer) admit(e *event.Event) bool {
	switch at, err := e.Get(*t.run.EventTime).Time(); {
	case err != nil:
		t.Reject(e.Rejection(fmt.Errorf("event-time: %s is missing or %w", t.run.EventTime, err)))
	case at.Before(t.run.Start), !t.run.End.IsZero() && !at.Before(t.run.End):
		t.parcel.counts.Dropped++
	default:
		return true
	}
	return false
}
