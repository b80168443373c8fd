package worker

import (
	"sync/atomic"
	"time"
)

// A stopwatch times a stage without its waits for the stage before, which may be in another goroutine.
type stopwatch struct {
	started time.Time
	waited  atomic.Int64
}

func (s *stopwatch) start() {
	s.started = time.Now()
	s.waited.Store(0)
}

// discount leaves out the time from since until now.
func (s *stopwatch) discount(since time.Time) { s.waited.Add(int64(time.Since(since))) }

func (s *stopwatch) elapsed() time.Duration {
	return time.Since(s.started) - time.Duration(s.waited.Load())
}
