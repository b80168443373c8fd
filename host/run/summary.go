package run

import (
	"maps"
	"sync"

	"github.com/bucketline/bucketline/host/ledger"
	"github.com/bucketline/bucketline/host/plan"
)

// A Summary is a run's counts so far.
type Summary struct {
	Job     string  `json:"job"`
	Run     string  `json:"run"`
	Seconds float64 `json:"seconds"`
	Objects Objects `json:"objects"`
	Events  Events  `json:"events"`
	// Outputs counts the objects written.
	Outputs int64 `json:"outputs"`
	// BytesRead is the stored size of the objects read, out of BytesPlanned.
	BytesRead    int64 `json:"bytes-read"`
	BytesPlanned int64 `json:"bytes-planned"`
	// Error is what stopped the run.
	Error string `json:"error,omitempty"`
}

// Objects add up: Listed is the sum of all the others.
type Objects struct {
	Listed  int64                 `json:"listed"`
	Read    int64                 `json:"read"`
	Skipped map[plan.Reason]int64 `json:"skipped"`
	Failed  int64                 `json:"failed"`
	// Pending objects are left to the next run.
	Pending int64 `json:"pending"`
}

// Events add up: In + Added = Dropped + Rejected + Written.
type Events struct {
	In       int64 `json:"in"`
	Added    int64 `json:"added"`
	Dropped  int64 `json:"dropped"`
	Rejected int64 `json:"rejected"`
	Written  int64 `json:"written"`
}

// Delivered reports whether the run ended with nothing failed, rejected or left.
func (s Summary) Delivered() bool {
	return s.Error == "" && s.Objects.Failed == 0 && s.Objects.Pending == 0 && s.Events.Rejected == 0
}

func (s *Summary) addCounts(c ledger.Counts) {
	s.Objects.Read += c.Read
	s.Objects.Pending -= c.Read
	s.BytesRead += c.Bytes
	s.Outputs += c.Outputs
	s.Events.In += c.EventsIn
	s.Events.Added += c.Added
	s.Events.Dropped += c.Dropped
	s.Events.Rejected += c.Rejected
	s.Events.Written += c.Written
}

func (s *Summary) addPending(objects []ledger.Object) {
	for _, object := range objects {
		s.Objects.Listed++
		s.Objects.Pending++
		s.BytesPlanned += object.Size
	}
}

// settle moves an object that a task did not deliver out of the pending ones.
func (s *Summary) settle(failure ledger.Failure) {
	s.BytesPlanned -= failure.Size
	switch failure.Kind {
	case ledger.Postponed, ledger.Released:
		return
	case ledger.Changed:
		s.Objects.Skipped[plan.Changed]++
	default:
		s.Objects.Failed++
	}
	s.Objects.Pending--
}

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
	})
}

func (t *tally) snapshot() (s Summary) {
	t.change(func(current *Summary) {
		s = *current
		s.Objects.Skipped = maps.Clone(s.Objects.Skipped)
	})
	return s
}
