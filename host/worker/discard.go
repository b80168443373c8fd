package worker

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/bucketline/bucketline/host/about"
	"github.com/bucketline/bucketline/host/ledger"
	"github.com/bucketline/bucketline/sdk"
)

// partingTime is how long an attempt that gives up spends discarding. The rest stays on record for the next.
const partingTime = 10 * time.Second

// discardLeftovers drops what earlier attempts may have staged.
func (w *Worker) discardLeftovers(ctx context.Context, attempt *ledger.Attempt) error {
	staged, sinks, err := attempt.Staged(ctx)
	if err != nil {
		return err
	}
	left, err := w.discardAll(ctx, staged, sinks)
	if errors.Is(err, sdk.ErrConfig) {
		about.Warn(ctx, w.log, err.Error()+"; what it staged there is left behind")
	} else if err != nil {
		return err
	}
	return attempt.Discarded(ctx, left...)
}

// drop discards what a pass has staged. It returns why the attempt ends, or nil if it goes on.
func (p *pass) drop(ctx context.Context, why error) error {
	if why != nil {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(context.WithoutCancel(ctx), partingTime)
		defer cancel()
	}
	staged := slices.Concat(p.staged, p.strays())
	lost := p.attempt.Confirm(ctx)
	if lost != nil {
		// Without a receipt, a literal key's uploads cannot be told from a successor's.
		staged = slices.DeleteFunc(staged, func(s ledger.Staged) bool { return !s.Unique && len(s.Receipt) == 0 })
	}
	left, err := p.discardAll(ctx, staged, p.records())
	if lost == nil && err == nil {
		err = p.attempt.Discarded(ctx, left...)
	}
	return cmp.Or(lost, why, err)
}

// strays are on record, and not among the pass's outputs: writes that broke off, and
// those that the store would not let go.
func (p *pass) strays() []ledger.Staged {
	kept := map[string]bool{}
	for _, s := range p.staged {
		kept[s.WriteID] = true
	}
	return slices.DeleteFunc(p.attempt.Intended(), func(s ledger.Staged) bool { return kept[s.WriteID] })
}

// discardStrays is their last chance, since the commit puts the pass's outputs in their place.
func (p *pass) discardStrays(ctx context.Context) error {
	strays := p.strays()
	if len(strays) == 0 {
		return nil
	}
	keys := map[string]bool{}
	for _, s := range p.staged {
		keys[s.Key] = true
	}
	// Without a receipt, a sink may discard all that is staged at the key.
	strays = slices.DeleteFunc(strays, func(s ledger.Staged) bool { return len(s.Receipt) == 0 && keys[s.Key] })
	if err := p.attempt.Confirm(ctx); err != nil {
		return err
	}
	return p.settle(ctx, strays, p.records(), p.discardOrWarn)
}

// discardAll returns what the job's outputs were not allowed to discard. They may be later.
func (w *Worker) discardAll(ctx context.Context, staged []ledger.Staged, sinks []ledger.Sink) (left []ledger.Staged, err error) {
	var mu sync.Mutex
	err = w.settle(ctx, staged, sinks, func(ctx context.Context, output *Output, s ledger.Staged) error {
		if w.current(output.Record) == nil {
			return w.discardOrWarn(ctx, output, s)
		}
		err := output.discard(ctx, s)
		if errors.Is(err, sdk.ErrDenied) {
			mu.Lock()
			defer mu.Unlock()
			left = append(left, s)
		} else if sdk.Passing(err) {
			return err
		}
		return nil
	})
	return left, err
}

// discardOrWarn fails only on a passing fault. What is staged is invisible, so a
// store that will not let it go must not stop the job.
func (w *Worker) discardOrWarn(ctx context.Context, output *Output, s ledger.Staged) error {
	err := output.discard(ctx, s)
	if err == nil || sdk.Passing(err) {
		return err
	}
	about.Warn(ctx, w.log, fmt.Sprintf("%v; an unfinished write to %s%s may be left behind", err, output.Record.URL, s.Key))
	return nil
}

// discard does not wait for a permission that may never come.
func (o *Output) discard(ctx context.Context, s ledger.Staged) error {
	impatient := *o
	impatient.Policy.Denied = false
	return impatient.call(ctx, s, o.Sink.Discard)
}

func (p *Pipeline) records() (records []ledger.Sink) {
	for _, output := range p.sinks() {
		records = append(records, output.Record)
	}
	return records
}
