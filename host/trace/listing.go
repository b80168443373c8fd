package trace

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/bucketline/bucketline/host/ledger"
	"github.com/bucketline/bucketline/host/plan"
	"github.com/bucketline/bucketline/host/run"
	"github.com/bucketline/bucketline/sdk"
)

const (
	// enoughObjects, a page of S3's, ends the listing.
	enoughObjects = 1000
	// linger is how long a listing goes on after it has chosen an object, and
	// lingerForNew after it has met one that would be chosen but for the ledger.
	linger       = 300 * time.Millisecond
	lingerForNew = 2 * time.Second
	shownKeys    = 5
)

// failedEarlier is a reason that a run counts as a failure.
const failedEarlier plan.Reason = "failed in an earlier run"

// A candidate is an object that the trace may read.
type candidate struct {
	sdk.Object
	skipped plan.Reason
}

// scope is that of a run on request. A job with windows gets the last one that is over.
func (t *tracer) scope() (plan.Scope, error) {
	request := t.Request
	if when := t.job.Input.When; when.Window != nil && !request.Ranged() {
		window := when.LatestWindow(time.Now())
		request.From.Time, request.To.Time = window.Start, window.End
	}
	scope := run.ScopeOf(t.job.Job, request)
	scope.Eager, scope.AnyAge = true, t.Request.Ranged()
	return scope, t.job.Planner.CheckScope(scope)
}

// list emits the listing, and gives the objects to read. When the ledger has them
// all, it gives those, so that a job that has run can still be traced.
func (t *tracer) list(ctx context.Context, scope plan.Scope) ([]candidate, error) {
	var known plan.Known = blankLedger{}
	if t.Ledgers != nil {
		index, err := t.Ledgers.For(t.job.Name).Index(ctx, t.job.Planner.Fingerprints())
		if err != nil {
			return nil, err
		}
		known = index
	}
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	l := &lister{tracer: t, stop: stop, Listing: Listing{Source: t.url(""), From: scope.From, To: scope.To, Chosen: Group{Keys: []string{}}, Skipped: []Group{}}}

	err := t.job.Planner.Plan(ctx, scope, known, l)
	if err != nil && !errors.Is(context.Cause(ctx), errOver) {
		return nil, err
	}
	if l.Complete = err == nil; l.Listed == 0 {
		l.Hint = t.job.Redact(t.job.Planner.WhyEmpty())
	}
	slices.SortStableFunc(l.Skipped, func(a, b Group) int { return cmp.Compare(b.Count, a.Count) })
	if err := t.emit(Item{Listing: &l.Listing}); err != nil {
		return nil, err
	}
	for _, failure := range l.missing {
		if err := t.fail(failure.Key, failure.Reason); err != nil {
			return nil, err
		}
	}
	if len(l.chosen) == 0 {
		return slices.Concat(l.failed, l.delivered), nil
	}
	return l.chosen, nil
}

// blankLedger is the ledger of a job that has never run. It implements [plan.Known].
type blankLedger map[ledger.Fingerprint]bool

func (s blankLedger) Meet(f ledger.Fingerprint) ledger.Standing {
	if s[f] {
		return ledger.Met
	}
	s[f] = true
	return ledger.New
}

func (blankLedger) Failures() []ledger.Failure { return nil }

// A lister takes the planner's findings. It implements [plan.Receiver].
type lister struct {
	*tracer
	Listing
	stop                      context.CancelCauseFunc
	chosen, failed, delivered []candidate
	missing                   []ledger.Failure
}

func (l *lister) stopAfter(wait time.Duration) { time.AfterFunc(wait, func() { l.stop(errOver) }) }

func (l *lister) add(to *Group, object sdk.Object) {
	// The search starts with the first answer, so that a store that gives none is reported as such.
	if l.Listed++; l.Listed == 1 {
		l.stopAfter(l.Search)
	}
	to.Count++
	to.Bytes += object.Size
	if len(to.Keys) < shownKeys {
		to.Keys = append(to.Keys, l.job.Redact(object.Key))
	}
}

func (l *lister) Skip(object sdk.Object, why plan.Reason) {
	i := slices.IndexFunc(l.Skipped, func(g Group) bool { return g.Reason == why })
	if i < 0 {
		i, l.Skipped = len(l.Skipped), append(l.Skipped, Group{Reason: why})
	}
	l.add(&l.Skipped[i], object)

	reserve := &l.delivered
	if why == failedEarlier {
		reserve = &l.failed
	} else if why != plan.Delivered && why != plan.Claimed {
		return
	}
	if len(*reserve) == 0 {
		l.stopAfter(lingerForNew)
	}
	if len(*reserve) < enoughObjects {
		*reserve = append(*reserve, candidate{object, why})
	}
}

func (l *lister) Fail(failure ledger.Failure, earlier bool) {
	if earlier {
		l.Skip(failure.Listed(), failedEarlier)
	} else if len(l.missing) < maxFailures {
		l.missing = append(l.missing, failure)
	}
}

func (*lister) Forget(string) {}

func (l *lister) Task(_ context.Context, objects []ledger.Object) error {
	if len(l.chosen) == 0 {
		l.stopAfter(linger)
	}
	for _, object := range objects {
		l.add(&l.Chosen, object.Listed())
		l.chosen = append(l.chosen, candidate{Object: object.Listed()})
	}
	if len(l.chosen) < enoughObjects {
		return nil
	}
	l.stop(errOver)
	return errOver
}
