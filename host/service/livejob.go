package service

import (
	"context"
	"log/slog"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/bucketline/bucketline/host/board"
	"github.com/bucketline/bucketline/host/deploy"
	"github.com/bucketline/bucketline/host/job"
	"github.com/bucketline/bucketline/host/retry"
	"github.com/bucketline/bucketline/host/run"
	"github.com/bucketline/bucketline/host/worker"
)

// A liveJob is one revision of a job, running on this worker. It implements [run.Site].
type liveJob struct {
	*Service
	launcher *run.Launcher
	source   job.Source
	// machine opens the job with its figures.
	machine run.Machine
	log     *slog.Logger
	ctx     context.Context
	stop    context.CancelCauseFunc
	busy    sync.WaitGroup
	// ended is closed when the job does nothing here any more.
	ended chan struct{}

	// opening guards variants, which holds the job under "" and its replays' under their outputs.
	opening  sync.Mutex
	variants map[string]*variant
	own      atomic.Pointer[variant]
}

// A variant is the job with one set of outputs, and its plugins.
type variant struct {
	*run.OpenJob
	worker *worker.Worker
}

// newLiveJob starts no plugin, so a job that has nothing to do costs next to nothing.
func (s *Service) newLiveJob(d deploy.Deployment, source job.Source, loaded *job.Job) *liveJob {
	j := &liveJob{Service: s, source: source, log: s.log.With("job", d.Name), variants: map[string]*variant{}, ended: make(chan struct{})}
	j.machine = s.Machine
	j.machine.Figures = s.figuresOf(d)
	j.ctx, j.stop = context.WithCancelCause(s.life)
	j.launcher = &run.Launcher{
		Job: loaded, Ledger: s.Ledgers.For(d.Name), Site: j, Shared: true, Era: d.Removed, Admit: j.admit, Workers: j.workers, Log: j.log,
	}
	return j
}

func (j *liveJob) name() string { return j.launcher.Job.Name }

// serve runs the job until it is stopped.
func (j *liveJob) serve() {
	defer close(j.ended)
	j.busy.Go(j.takeTasks)
	j.busy.Go(j.takeTriggers)
	j.launcher.Follow(j.ctx)
	j.busy.Wait()
	for _, v := range j.variants {
		v.Close()
	}
}

// backOff follows a failure to get work from NATS. The worker's own loop tells of an outage.
func (j *liveJob) backOff(err error) {
	if j.ctx.Err() == nil {
		j.log.Debug(err.Error())
		retry.Sleep(j.ctx, time.Second)
	}
}

// current reports whether this revision is still the live one, as of now. Work that
// was asked for after a change must never run under the revision before it.
func (j *liveJob) current() bool { return j.sync(j.life) == nil && j.ctx.Err() == nil }

func (j *liveJob) variant(ctx context.Context, output string) (*variant, error) {
	j.opening.Lock()
	defer j.opening.Unlock()
	if v := j.variants[output]; v != nil {
		return v, nil
	}
	source := j.source
	if output != "" {
		other, err := j.Jobs.Output(ctx, j.name(), output)
		if err != nil {
			return nil, err
		}
		source.Output = &other
	}
	loaded, err := j.Machine.Load(ctx, source)
	if err != nil {
		return nil, err
	}
	opened, err := j.machine.Open(ctx, loaded)
	if err != nil {
		return nil, err
	}
	v := &variant{OpenJob: opened, worker: worker.New(opened.Pipeline, j.launcher.Ledger, j.budget, j.log)}
	if j.variants[output] = v; output == "" {
		j.own.Store(v)
	}
	return v, nil
}

func (j *liveJob) trouble() string {
	if v := j.own.Load(); v != nil {
		return v.Trouble()
	}
	return ""
}

// checkRecovery ends a trouble that another worker has got past, since this one may be given nothing to try.
func (j *liveJob) checkRecovery(ctx context.Context) {
	if j.trouble() == "" {
		return
	}
	if last, _ := j.Board.Last(ctx, j.name()); last != nil && !last.Unfinished() {
		j.own.Load().RecoveredAt(last.Ended())
	}
}

// admit lets a few ticks start at a time, and ends the plugins of a short one at once
// unless the next is near. Otherwise 200 jobs on one cron would hold 400 processes.
func (j *liveJob) admit(ctx context.Context) (leave func(), admitted bool) {
	const longestTurn, nearTick = 5 * time.Second, 10 * time.Second
	if j.starting.Acquire(ctx, 1) != nil {
		return nil, false
	}
	if !j.current() {
		j.starting.Release(1)
		return nil, false
	}
	release := sync.OnceFunc(func() { j.starting.Release(1) })
	turn := time.AfterFunc(longestTurn, release)
	return func() {
		interval := time.Duration(j.launcher.Job.Input.When.Interval)
		if v := j.own.Load(); v != nil && (interval == 0 || interval > nearTick) {
			v.Rest()
		}
		turn.Stop()
		release()
	}, true
}

func (j *liveJob) workers() int {
	workers, _ := j.Board.Workers(j.ctx) // Without the count, tasks are merely larger.
	return len(slices.DeleteFunc(workers, func(w board.Worker) bool { return w.Unable[j.name()] != "" }))
}

// count adds to the console's totals and graphs.
func (j *liveJob) count(work board.Work) {
	if j.launcher.Job.Metrics {
		j.meter.Add(j.name(), work)
	}
}
