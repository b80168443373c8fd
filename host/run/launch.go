package run

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"sync"
	"time"

	"github.com/bucketline/bucketline/host/job"
	"github.com/bucketline/bucketline/host/ledger"
	"github.com/bucketline/bucketline/host/plan"
	"github.com/bucketline/bucketline/host/trigger"
)

// A Site is where a job's runs happen: in this process alone, or on a cluster's workers.
type Site interface {
	// Open gives the job with its plugins. Output is empty, or names a replay's other output.
	Open(ctx context.Context, output string) (*OpenJob, error)
	// Crew gives who does a run's tasks, and how many it takes at once.
	Crew(run Config, output string) (crew Crew, parallel int)
	Started(*Run)
	// Ended also hears of a run that could not start.
	Ended(Summary)
}

// A Launcher starts a job's runs, on its schedule and on request.
type Launcher struct {
	Job    *job.Job
	Ledger *ledger.Ledger
	Site   Site
	// Shared says that other processes launch the job too, and resume what this one leaves.
	Shared bool
	// Era rises each time that a shared job is removed. See [Machine.WindUp].
	Era uint64
	// Admit, when set, holds a tick back while many others are starting, and refuses one of an outdated job.
	Admit func(context.Context) (leave func(), admitted bool)
	Log   *slog.Logger

	// Workers, when set, counts those that can do the job's tasks.
	Workers func() int

	// turn keeps the runs of a job that is not shared apart.
	turn sync.Mutex
}

// Request runs the job as a trigger or a message asks.
func (l *Launcher) Request(ctx context.Context, occasion Occasion, request trigger.Request) Summary {
	if request.Plain() && l.Job.Input.When.Window != nil {
		return l.tickOnRequest(ctx, occasion, request)
	}
	if !l.Shared {
		l.turn.Lock()
		defer l.turn.Unlock()
	}
	if request.Replay {
		occasion.Cause = ByReplay
	}
	return l.launch(ctx, occasion, firing{Request: request, scope: ScopeOf(l.Job, request)})
}

// A firing is what one try of an occasion is to do.
type firing struct {
	trigger.Request
	scope plan.Scope
	// lookBack, when set, widens the scope of a job that keeps fingerprints.
	lookBack time.Time
	// resumeFirst holds the listing back until the open tasks are done.
	resumeFirst bool
	// ticked says that the next tick takes up whatever this try leaves.
	ticked bool
}

// launch makes one try. Unless ctx has cut it short, the occasion's record has its summary.
func (l *Launcher) launch(ctx context.Context, occasion Occasion, f firing) Summary {
	r, err := l.prepare(ctx, occasion, f)
	if err != nil {
		return l.Refuse(ctx, occasion, err)
	}
	l.Site.Started(r)
	s := r.Do(ctx)
	side := r.Ledger != l.Ledger && !r.DryRun
	if side || f.Notified != nil || f.ticked && l.Job.Input.When.Window != nil {
		confirm(ctx, r.Config, &s)
	}
	if !side {
		return l.end(ctx, occasion, s, nil)
	}
	// A replay keeps its fingerprints while anything is amiss, so that repeating it delivers only the rest.
	if s.Retryable() || s.Unfinished() && (f.ticked || f.Replay) || f.Replay && s.Objects.Failed > 0 {
		s.Ledger = r.Ledger.Name()
	}
	return l.end(ctx, occasion, s, r.Ledger)
}

var errLeftByAnother = errors.New("objects that another worker had claimed are not delivered yet")

// confirm is for a run whose objects no later one will list. While two workers lead it,
// each skips what the other has claimed, which may still be pending or have been released.
func confirm(ctx context.Context, config Config, s *Summary) {
	for last := *s; !s.Unfinished() && last.unconfirmed; {
		if last = New(config).Do(ctx); last.Unfinished() {
			s.Err, s.Error = cmp.Or(last.Err, errLeftByAnother), cmp.Or(last.Error, errLeftByAnother.Error())
		}
	}
}

// Refuse ends a run that cannot start.
func (l *Launcher) Refuse(ctx context.Context, occasion Occasion, why error) Summary {
	s := newSummary(l.Job, occasion)
	s.Err, s.Error = why, l.Job.Redact(why.Error())
	return l.end(ctx, occasion, s, nil)
}

func (l *Launcher) prepare(ctx context.Context, occasion Occasion, f firing) (*Run, error) {
	opened, err := l.Site.Open(ctx, f.Output)
	if err != nil {
		return nil, err
	}
	occasion.ID = cmp.Or(occasion.ID, NewID())
	config := Config{
		Job: opened, Occasion: occasion, Ledger: l.Ledger, Scope: f.scope, Log: l.Log,
		Fingerprinting: opened.Planner.Fingerprints(), DryRun: f.DryRun, ResumeFirst: f.resumeFirst,
	}
	if config.Fingerprinting && !f.lookBack.IsZero() {
		config.Scope.From = f.lookBack
	}
	if l.Workers != nil {
		config.Scope.Workers = sync.OnceValue(l.Workers)
	}
	if f.Notified != nil {
		config.Scope.Keys, config.Outside = opened.notifiedKeys(f.Notified, &f.scope.Run)
	}
	if err := cmp.Or(opened.Planner.CheckScope(config.Scope), opened.CheckRun(&config.Scope.Run)); err != nil {
		return nil, err
	}

	if f.Replay || l.Shared && !config.Fingerprinting {
		config.Ledger, config.Fingerprinting = l.side(occasion, f.Request), true
		if !f.Replay {
			config.StandsInFor = l.Ledger
		}
		if !f.DryRun {
			if err := l.begin(ctx, config.Ledger, occasion); err != nil {
				return nil, err
			}
		}
	}
	config.Crew, config.Parallel = l.Site.Crew(config, f.Output)
	return New(config), nil
}

func (l *Launcher) side(occasion Occasion, request trigger.Request) *ledger.Ledger {
	if request.Replay {
		return l.Ledger.Side(request.ReplayName(l.Job.ReadsMessage))
	}
	return l.Ledger.Side(occasion.Key)
}

func (l *Launcher) begin(ctx context.Context, side *ledger.Ledger, occasion Occasion) error {
	return side.Begin(ctx, l.Era, func(life string) (over bool, err error) {
		if occasion.Record == nil {
			return false, nil
		}
		return occasion.Record.Join(ctx, life, newSummary(l.Job, occasion))
	})
}

// Tidy closes the side ledger of a run that is over, which its leader may have died before doing.
func (l *Launcher) Tidy(ctx context.Context, occasion Occasion, request trigger.Request, life string, last Summary) error {
	if life == "" || last.Ledger != "" {
		return nil
	}
	return l.side(occasion, request).CloseLife(ctx, life)
}

// end records a try, and closes its side ledger if it has one that the summary does not name.
func (l *Launcher) end(ctx context.Context, occasion Occasion, s Summary, side *ledger.Ledger) Summary {
	closed := errors.Is(s.Err, ledger.ErrClosed) // Closing it again deletes what this try wrote too late.
	s.Interrupted = ctx.Err() != nil && s.Unfinished() || closed
	steadfast := context.WithoutCancel(ctx)
	kept := keep(steadfast, occasion, &s)
	if side != nil && (kept && s.Ledger == "" || closed) {
		if err := side.Close(steadfast); err != nil {
			l.Log.Warn("cannot delete the ledger " + side.Name() + ": " + err.Error())
		}
	}
	l.Site.Ended(s)
	return s
}
