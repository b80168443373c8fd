package retry

import (
	"context"
	"fmt"
	"math"
	"time"
)

// A Watchdog cancels a call that makes no progress.
type Watchdog struct {
	ctx     context.Context
	cancel  context.CancelCauseFunc
	timer   *time.Timer
	timeout time.Duration
}

// Watch starts a watchdog, and returns the context that it cancels.
func (p Policy) Watch(ctx context.Context) (context.Context, *Watchdog) {
	w := &Watchdog{timeout: time.Duration(p.Timeout)}
	if w.timeout <= 0 {
		w.timeout = math.MaxInt64
	}
	w.ctx, w.cancel = context.WithCancelCause(ctx)
	w.timer = time.AfterFunc(w.timeout, func() { w.cancel(fmt.Errorf("no progress for %s", w.timeout)) })
	return w.ctx, w
}

// Pause stops the clock while it is the caller that holds the call up.
func (w *Watchdog) Pause() { w.timer.Stop() }

// Resume starts the clock afresh.
func (w *Watchdog) Resume() { w.timer.Reset(w.timeout) }

// Explain replaces the error of a call that was cancelled with the reason why.
func (w *Watchdog) Explain(err error) error {
	if err != nil && w.ctx.Err() != nil {
		return context.Cause(w.ctx)
	}
	return err
}

// Close cancels the call.
func (w *Watchdog) Close() {
	w.timer.Stop()
	w.cancel(nil)
}
