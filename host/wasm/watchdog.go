package wasm

import (
	"context"
	"sync/atomic"
	"time"
)

const (
	// A watchdog looks this many times within its limit. It counts looks and not
	// time, so a host that was suspended does not wake to blame the module.
	looks = 20
	// progress is how many bytes in or out earn a module its timeout anew.
	progress = 1 << 20
)

// A watchdog kills a process that keeps the host waiting too long, or whose context ends.
type watchdog struct {
	limit time.Duration
	// waiting says that the host waits for the process, and not the other way round.
	waiting atomic.Bool
	moved   atomic.Int64

	cancel context.CancelFunc
	done   chan struct{}
	// These are known after stop.
	killed, expired bool
}

func watch(ctx context.Context, p *process, limit time.Duration) *watchdog {
	stopped, cancel := context.WithCancel(context.Background())
	d := &watchdog{limit: limit, cancel: cancel, done: make(chan struct{})}
	go func() {
		defer close(d.done)
		if d.killed = d.guard(ctx, stopped); d.killed {
			p.kill()
		}
	}()
	return d
}

func (d *watchdog) guard(ctx, stopped context.Context) (kill bool) {
	ticker := time.NewTicker(d.limit / looks)
	defer ticker.Stop()
	for strikes := 0; strikes < looks; {
		select {
		case <-stopped.Done():
			return false
		case <-ctx.Done():
			return true
		case <-ticker.C:
		}
		if d.moved.Load() >= progress {
			d.moved.Store(0)
			strikes = 0
		} else if d.waiting.Load() {
			strikes++
		}
	}
	d.expired = true
	return true
}

// stop reports whether the watchdog has killed the process. It may be called again.
func (d *watchdog) stop() (killed bool) {
	d.cancel()
	<-d.done
	return d.killed
}
