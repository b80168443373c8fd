package run

import (
	"maps"
	"sync"

	"github.com/bucketline/bucketline/host/plan"
)

// A tally is a Summary that the planner, the tasks and a progress bar share.
type tally struct {
	mu      sync.Mutex
	summary Summary
}

func (t *tally) change(change func(*Summary)) {
	t.mu.Lock()
	defer t.mu.Unlock()
	change(&t.summary)
}

func (t *tally) skip(why plan.Reason, objects int) {
	t.change(func(s *Summary) {
		s.Objects.Listed += int64(objects)
		s.Objects.Skipped[why] += int64(objects)
		s.unconfirmed = s.unconfirmed || why == plan.Claimed
	})
}

func (t *tally) snapshot() (s Summary) {
	t.change(func(current *Summary) {
		s = *current
		s.Objects.Skipped = maps.Clone(s.Objects.Skipped)
	})
	return s
}
