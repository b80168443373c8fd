package run

import (
	"fmt"
	"sync/atomic"

	"github.com/bucketline/bucketline/host/ledger"
	"github.com/bucketline/bucketline/host/worker"
)

// A run logs this many of its failures and rejects. The ledger has them all.
const (
	maxShownFailures = 20
	maxShownRejects  = 5
)

type shown struct{ failures, rejects atomic.Int64 }

func (r *Run) report(outcome worker.Outcome) {
	for _, failure := range outcome.SetAside {
		r.reportFailure(failure)
	}
	for _, reject := range outcome.Rejects {
		if r.shown.rejects.Add(1) <= maxShownRejects {
			r.Log.Warn(fmt.Sprintf("%s, %s: %s; event rejected", reject.URL, reject.Position, reject.Reason), "object", reject.URL)
		}
	}
}

func (r *Run) reportFailure(f ledger.Failure) {
	if f.Kind == ledger.Released || r.shown.failures.Add(1) > maxShownFailures {
		return
	}
	log := r.Log.With("object", f.URL)
	switch f.Kind {
	case ledger.Changed:
		log.Info(f.URL + " changed or vanished after it was listed; the next run sees it afresh")
	case ledger.Postponed:
		log.Warn(fmt.Sprintf("%s: %s; object left for the next run", f.URL, f.Reason))
	case ledger.InDoubt:
		log.Error(fmt.Sprintf("%s: %s; object in doubt (bucketline failures %s)", f.URL, f.Reason, r.Ledger.Name()))
	default:
		log.Error(fmt.Sprintf("%s: %s; object not delivered (bucketline failures %s)", f.URL, f.Reason, r.Ledger.Name()))
	}
}
