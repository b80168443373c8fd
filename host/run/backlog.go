package run

import (
	"context"
	"slices"

	"github.com/bucketline/bucketline/host/ledger"
)

// A backlog is the failures in a job's own ledger, for a run that stands in for it on a side.
// The run tries them again as it would there. The zero backlog is empty.
type backlog struct {
	ledger   *ledger.Ledger
	failures []ledger.Failure
	// met says, for the key of each, whether the run has come to it.
	met map[string]bool
}

func loadBacklog(ctx context.Context, l *ledger.Ledger) (b backlog, err error) {
	if l == nil {
		return b, nil
	}
	b = backlog{ledger: l, met: map[string]bool{}}
	b.failures, err = l.Failures(ctx)
	for _, failure := range b.failures {
		b.met[failure.Key] = false
	}
	return b, err
}

func (b backlog) meet(key string) {
	if _, failed := b.met[key]; failed {
		b.met[key] = true
	}
}

// dropMet is for a run that has left nothing pending. Its side hands over those that have failed again.
func (b backlog) dropMet(ctx context.Context) error {
	var keys []string
	for key, met := range b.met {
		if met {
			keys = append(keys, key)
		}
	}
	if len(keys) == 0 {
		return nil
	}
	return b.ledger.ReplaceFailures(ctx, keys, nil)
}

// known is a run's index with its backlog. It implements plan.Known.
type known struct {
	*ledger.Index
	backlog backlog
}

func (k known) Failures() []ledger.Failure {
	return slices.Concat(k.backlog.failures, k.Index.Failures())
}
