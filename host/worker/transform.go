package worker

import (
	"cmp"
	"context"
	"fmt"

	"github.com/bucketline/bucketline/host/action"
	"github.com/bucketline/bucketline/host/batch"
	"github.com/bucketline/bucketline/host/event"
	"github.com/bucketline/bucketline/host/ledger"
)

// A transformer runs the actions on a parcel and routes its events. It is one goroutine's.
type transformer struct {
	run     *event.Run
	outputs []*Output
	runner  *action.Runner
	routers []*batch.Router
	parcel  *parcel
}

func (p *Pipeline) newTransformer(run *event.Run, actions *action.Chain, counters batch.Counters) *transformer {
	t := &transformer{run: run, outputs: p.Outputs, runner: actions.NewRunner()}
	for _, output := range p.Outputs {
		t.routers = append(t.routers, output.Layout.NewRouter(counters))
	}
	return t
}

func (t *transformer) transform(ctx context.Context, p *parcel) error {
	t.parcel = p
	p.counts, p.rejected = ledger.Counts{}, nil
	for i := range p.routed {
		p.routed[i].Reset()
	}
	counts, err := t.runner.Run(ctx, &p.batch, t)
	p.counts.Add(ledger.Counts{EventsIn: counts.In, Added: counts.Added, Dropped: counts.Dropped})
	for i, router := range t.routers {
		if err == nil {
			err = router.Finish(ctx, &p.routed[i])
		}
	}
	return err
}

// Accept implements action.Receiver. An event that one output cannot take is
// rejected once, and still goes to the others.
func (t *transformer) Accept(e *event.Event) {
	if t.run.EventTime != nil && !t.admit(e) {
		return
	}
	var reason error
	wanted := false
	for i, output := range t.outputs {
		matches, err := true, error(nil)
		if !output.Condition.IsZero() {
			matches, err = output.Condition.Match(e)
		}
		if matches {
			wanted, err = true, t.routers[i].Route(e, &t.parcel.routed[i])
		}
		if err != nil {
			reason = cmp.Or(reason, fmt.Errorf("%s: %w", output.Record.Name, err))
		}
	}
	switch {
	case reason != nil:
		t.Reject(e.Rejection(reason))
	case wanted:
		t.parcel.counts.Written++
	default:
		t.parcel.counts.Dropped++
	}
}

// Reject implements action.Receiver.
func (t *transformer) Reject(rejection event.Rejection) {
	t.parcel.counts.Rejected++
	t.parcel.rejected = append(t.parcel.rejected, rejection)
}
