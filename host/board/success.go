package board

import (
	"context"
	"slices"
	"time"

	"github.com/bucketline/bucketline/host/bus"
	"github.com/bucketline/bucketline/host/run"
)

// saveSuccess keeps the last run if it went well and next does not. So a job that does well pays nothing.
func (b *Board) saveSuccess(ctx context.Context, next run.Summary) error {
	if !next.Failed() {
		return nil
	}
	last, err := b.Last(ctx, next.Job)
	if err != nil || last == nil || last.Failed() {
		return err
	}
	return bus.Store(ctx, b.runs, "success."+next.Job, last)
}

// Successes gives, by job, the end of the latest run that went well.
func (b *Board) Successes(ctx context.Context) (map[string]time.Time, error) {
	earlier, err := bus.All[run.Summary](ctx, b.runs, "success.*")
	if err != nil {
		return nil, err
	}
	latest, err := bus.All[run.Summary](ctx, b.runs, "last.*")
	ends := map[string]time.Time{}
	for _, s := range slices.Concat(earlier, latest) {
		if !s.Failed() {
			ends[s.Job] = s.Ended()
		}
	}
	return ends, err
}
