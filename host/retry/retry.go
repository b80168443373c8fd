// Package retry repeats calls that meet a passing fault, and ends those that stall.
package retry

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/bucketline/bucketline/sdk"
	"github.com/bucketline/bucketline/sdk/option"
)

// maxWait bounds the growth of the wait between tries, unless the interval is longer.
const maxWait = 30 * time.Second

// Options are an input's or an output's "retry".
type Options struct {
	Retries  int             `json:"retries" default:"5" min:"0" doc:"How often a call is repeated after a passing fault. Progress starts the count again."`
	Interval option.Duration `json:"interval" default:"1s" doc:"The least wait before a retry. It doubles with each, up to 30s."`
	Timeout  option.Duration `json:"timeout" default:"30s" doc:"How long a call may go without progress. 0s means for ever."`
}

// A Policy says which faults are retried, and how.
type Policy struct {
	Options
	// Place, when set, is the input or output that a fault is laid to once its retries are spent.
	Place string
	// Denied makes sdk.ErrDenied a passing fault, as it is for an output.
	Denied bool
	// Notify, when set, hears of each fault that will be retried, and how many came in a row.
	Notify func(ctx context.Context, err error, failures int)
	// GaveUp, when set, hears of a fault that has outlasted the retries.
	GaveUp func(err error)
	// Count, when set, hears once of every fault.
	Count func(err error, retried bool)
}

// Do calls try until it succeeds, fails for good or has used up the retries. Each
// try has a watchdog of its own.
func (p Policy) Do(ctx context.Context, try func(context.Context, *Watchdog) error) error {
	for failures := 1; ; failures++ {
		tryCtx, dog := p.Watch(ctx)
		err := dog.Explain(try(tryCtx, dog))
		dog.Close()
		if err == nil {
			return nil
		}
		if err := p.Wait(ctx, failures, err); err != nil {
			return err
		}
	}
}

// Wait sleeps after the given number of failures in a row, the last of them err.
// It returns an error when there is to be no further try.
func (p Policy) Wait(ctx context.Context, failures int, err error) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	if _, counted := errors.AsType[*Exhausted](err); p.Count != nil && !counted {
		p.Count(err, p.retries(err) && failures <= p.Retries)
	}
	switch {
	case !p.retries(err):
		return err
	case failures > p.Retries:
		if p.GaveUp != nil {
			p.GaveUp(err)
		}
		if p.Place != "" {
			err = fmt.Errorf("%s: %w", p.Place, err)
		}
		return &Exhausted{Err: err, Tries: failures}
	}
	if p.Notify != nil {
		p.Notify(ctx, err, failures)
	}
	least := time.Duration(p.Interval)
	wait := max(least, min(least<<min(failures-1, 16), maxWait))
	Sleep(ctx, wait+rand.N(wait/4+1))
	return context.Cause(ctx)
}

// Sleep waits, but no longer than ctx lasts.
func Sleep(ctx context.Context, d time.Duration) {
	select {
	case <-time.After(d):
	case <-ctx.Done():
	}
}

func (p Policy) retries(err error) bool {
	if _, spent := errors.AsType[*Exhausted](err); spent {
		return false
	}
	return sdk.Passing(err) || p.Denied && errors.Is(err, sdk.ErrDenied)
}

// Exhausted is a fault that outlasted its retries. An enclosing retry does not repeat it.
type Exhausted struct {
	Err   error
	Tries int
}

func (e *Exhausted) Error() string {
	if e.Tries == 1 {
		return e.Err.Error()
	}
	return fmt.Sprintf("%v (tried %d times)", e.Err, e.Tries)
}

func (e *Exhausted) Unwrap() error { return e.Err }
