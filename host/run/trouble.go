package run

import (
	"context"
	"sync/atomic"
	"time"

	"golang.org/x/time/rate"

	"github.com/bucketline/bucketline/host/about"
	"github.com/bucketline/bucketline/host/metrics"
	"github.com/bucketline/bucketline/host/retry"
)

// troubleLasts outlasts the longest wait between two tries.
const troubleLasts = 90 * time.Second

// A trouble is a fault that one call has met again and again, or given up on.
type trouble struct {
	what string
	at   time.Time
}

type troubles struct{ latest atomic.Pointer[trouble] }

// Trouble says which store or service is away, or is empty.
func (t *troubles) Trouble() string {
	if latest := t.latest.Load(); latest != nil && time.Since(latest.at) < troubleLasts {
		return latest.what
	}
	return ""
}

// Recovered notes that a task or a run has gone well.
func (t *troubles) Recovered() { t.latest.Store(nil) }

// RecoveredAt notes that a run has ended well at that time, on any worker.
func (t *troubles) RecoveredAt(ended time.Time) {
	if latest := t.latest.Load(); latest != nil && latest.at.Before(ended) {
		t.latest.CompareAndSwap(latest, nil)
	}
}

func (o *OpenJob) policy(options retry.Options, path string, call metrics.Call) retry.Policy {
	// Many calls meet the same fault at once, and one line tells of them all.
	sometimes := &rate.Sometimes{Interval: 5 * time.Second}
	count := func(err error, retried bool) { o.figures.CallFailed(call, err, retried) }
	describe := func(err error) string { return path + ": " + o.Redact(err.Error()) }
	note := func(err error) { o.latest.Store(&trouble{what: describe(err), at: time.Now()}) }
	return retry.Policy{Options: options, Place: path, Count: count, GaveUp: note, Notify: func(ctx context.Context, err error, failures int) {
		sometimes.Do(func() { about.Warn(ctx, o.log, describe(err)+"; trying again") })
		if failures > 1 {
			note(err)
		}
	}}
}
