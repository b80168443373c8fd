package run

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"

	"github.com/nats-io/nats.go"

	"github.com/bucketline/bucketline/host/bus"
	"github.com/bucketline/bucketline/host/ledger"
	"github.com/bucketline/bucketline/host/retry"
	"github.com/bucketline/bucketline/host/trigger"
	"github.com/bucketline/bucketline/host/worker"
	"github.com/bucketline/bucketline/sdk"
)

// Local runs a job in this process, which alone does its tasks. It implements [Site].
type Local struct {
	Job    *OpenJob
	Bus    *bus.Bus
	Budget *worker.Budget
	Log    *slog.Logger
	// Deployed reports whether workers have a job of this name.
	Deployed func(context.Context) (bool, error)
	// OnStart and OnEnd hear of each run, and never of two at once.
	OnStart func(progress func() Summary)
	OnEnd   func(Summary)

	crew *worker.Worker
	last Summary
	// firstEnded, when set, hears of the first run's end.
	firstEnded func(Summary)
}

// Once makes one run.
func (h *Local) Once(ctx context.Context, request trigger.Request) (Summary, error) {
	launcher, unlock, err := h.launcher(ctx, request)
	if err != nil {
		return Summary{}, err
	}
	defer unlock()
	return launcher.Request(ctx, Occasion{Cause: ByCommand}, request), nil
}

// Follow runs the job on its schedule and its messages until ctx ends, and returns the
// last run. It gives up if the first run fails in a way that only the user can mend.
func (h *Local) Follow(ctx context.Context) (last Summary, err error) {
	launcher, unlock, err := h.launcher(ctx, trigger.Request{})
	if err != nil {
		return last, err
	}
	defer unlock()
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	h.firstEnded = func(s Summary) {
		if s.Cause == BySchedule && (s.Err != nil && !s.Retryable() || errors.Is(s.Err, sdk.ErrConfig)) {
			stop()
		}
	}

	var listeners sync.WaitGroup
	for _, subject := range h.Job.Input.When.Subjects() {
		messages, err := h.Bus.Conn.SubscribeSync(subject)
		if err != nil {
			return last, err
		}
		h.Log.Info(h.Job.Name + ": listening on " + subject)
		listeners.Go(func() { h.listen(ctx, launcher, messages) })
	}
	launcher.Follow(ctx)
	listeners.Wait()
	return h.last, nil
}

func (h *Local) listen(ctx context.Context, launcher *Launcher, messages *nats.Subscription) {
	for ctx.Err() == nil && messages.IsValid() {
		message, err := messages.NextMsgWithContext(ctx)
		if err != nil {
			continue // The connection's handler has logged it.
		}
		request, err := trigger.ParseMessage(message.Data)
		if err != nil {
			h.Log.Warn(message.Subject + ": " + err.Error())
		}
		for failures := 1; err == nil && ctx.Err() == nil && launcher.Request(ctx, Occasion{Cause: ByMessage}, request).Retryable(); failures++ {
			retry.Sleep(ctx, trigger.RetryAfter(failures))
		}
	}
}

// launcher locks the ledger that the request will use.
func (h *Local) launcher(ctx context.Context, request trigger.Request) (launcher *Launcher, unlock func(), err error) {
	ledgers, err := ledger.Open(ctx, h.Bus)
	if err != nil {
		return nil, nil, err
	}
	launcher = &Launcher{Job: h.Job.Job, Ledger: ledgers.For(h.Job.Name), Site: h, Era: unending, Log: h.Log}
	switch {
	case request.DryRun:
		return launcher, func() {}, nil
	case request.Replay:
		unlock, err = launcher.Ledger.Side(request.ReplayName(false)).Lock(ctx)
		return launcher, unlock, err
	}
	if deployed, err := h.Deployed(ctx); err != nil {
		return nil, nil, err
	} else if deployed {
		return nil, nil, fmt.Errorf("job %s is deployed on this NATS; use bucketline trigger %[1]s, or remove it first", h.Job.Name)
	}
	unlock, err = launcher.Ledger.Lock(ctx)
	return launcher, unlock, err
}

// Open implements [Site].
func (h *Local) Open(context.Context, string) (*OpenJob, error) { return h.Job, nil }

// Crew implements [Site].
func (h *Local) Crew(run Config, _ string) (crew Crew, parallel int) {
	h.crew = worker.New(run.Job.Pipeline, run.Ledger, h.Budget, h.Log)
	return h.crew, h.Budget.Tasks()
}

// Started implements [Site].
func (h *Local) Started(r *Run) {
	AnnounceStart(h.Bus.Conn, r.Summary())
	h.OnStart(func() Summary {
		s := r.Summary()
		s.BytesRead += h.crew.BytesInHand()
		return s
	})
}

// Ended implements [Site].
func (h *Local) Ended(s Summary) {
	AnnounceEnd(h.Bus.Conn, s)
	h.OnEnd(s)
	if !s.Interrupted || s.Objects.Pending > 0 { // A poll that is cut short has lost nothing.
		h.last = s
	}
	if h.firstEnded != nil {
		h.firstEnded(s)
		h.firstEnded = nil
	}
}
