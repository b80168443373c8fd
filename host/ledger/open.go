package ledger

import (
	"context"
	"strings"

	"github.com/bucketline/bucketline/host/bus"
)

// OpenTasks counts, by job, the tasks that are not done. Those of its sides are the job's.
func (s *Store) OpenTasks(ctx context.Context) (map[string]int, error) {
	open := map[string]int{}
	_, err := s.bucket.Changes(ctx, s.For("*").taskKey("*"), 0, func(change bus.Change) error {
		if change.Deleted {
			return nil
		}
		task, err := bus.Decode[entry](s.bucket, change.Key, change.Value)
		if name, _, _ := strings.Cut(change.Key, "."); err == nil && task.State != Done {
			open[JobOf(name)]++
		}
		return err
	})
	return open, err
}
