package run

import (
	"context"
	"errors"

	"github.com/bucketline/bucketline/host/ledger"
)

// A Cause is why a run happens.
type Cause string

// The causes.
const (
	ByCommand  Cause = "command"
	BySchedule Cause = "schedule"
	ByTrigger  Cause = "trigger"
	ByMessage  Cause = "message"
	ByReplay   Cause = "replay"
)

// An Occasion is one reason to run, which may take several tries on several workers.
type Occasion struct {
	ID    string
	Cause Cause
	// Key is the same at each try, and fit to be part of a NATS key.
	Key string
	// Record is nil if nothing will try again.
	Record Record
}

// A Record keeps whether an occasion has had its run.
type Record interface {
	// Join notes that a try works on this life of a side ledger, and reports whether the run is over.
	Join(ctx context.Context, life string, try Summary) (over bool, err error)
	// Keep fails with [ledger.ErrClosed] if another try has ended the run.
	Keep(ctx context.Context, s Summary) error
}

// keep puts a try on record. One that another has overtaken counts as interrupted, so that a run's end is told once.
func keep(ctx context.Context, occasion Occasion, s *Summary) (kept bool) {
	if occasion.Record == nil || s.Interrupted {
		return !s.Interrupted
	}
	err := occasion.Record.Keep(ctx, *s)
	if err != nil {
		s.Err, s.Error, s.Interrupted = err, err.Error(), errors.Is(err, ledger.ErrClosed)
	}
	return err == nil
}
