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
	"github.com/bucketline/bucketline/host/ledger"
	"github.com/bucketline/bucketline/host/queue"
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

// Open implements [run.Site].
func (j *liveJob) Open(ctx context.Context, output string) (*run.OpenJob, error) {
	v, err := j.variant(ctx, output)
	if err != nil {
		return nil, err
	}
	return v.OpenJob, nil
}

// A crew has the cluster do a run's tasks, and releases them itself.
type crew struct {
	queue queue.Crew
	job   *liveJob
	*worker.Worker
}

// Do stops waiting when the job stops here, since the workers go on without the run.
func (c crew) Do(ctx context.Context, id ledger.ID) (worker.Outcome, error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	defer context.AfterFunc(c.job.ctx, func() { cancel(context.Cause(c.job.ctx)) })()
	return c.queue.Do(ctx, id)
}

// Crew implements [run.Site].
func (j *liveJob) Crew(r run.Config, output string) (run.Crew, int) {
	j.opening.Lock()
	defer j.opening.Unlock()
	return crew{queue: j.Queue.Crew(r.Ledger, output, r.Occasion.ID), job: j, Worker: j.variants[output].worker.For(r.Ledger)}, ledger.MaxOpenTasks
}

// Started implements [run.Site].
func (j *liveJob) Started(r *run.Run) {
	j.presence.started(r)
	run.AnnounceStart(j.Bus.Conn, r.Summary())
}

// Ended implements [run.Site]. A run that was interrupted has not ended: it goes on elsewhere or later.
func (j *liveJob) Ended(s run.Summary) {
	defer j.presence.ended(s)
	if s.Interrupted {
		return
	}
	if v := j.own.Load(); v != nil && !s.Unfinished() {
		v.Recovered()
	}
	run.AnnounceEnd(j.Bus.Conn, s)
	if s.DryRun {
		return
	}
	if s.Error != "" {
		j.count(board.Work{StoppedRuns: 1})
	}
	j.measureRun(s)
	j.log.Log(j.ctx, levelOf(s), s.Job+": "+s.Outcome(), "run", s.Run)
	if err := j.Board.Record(context.WithoutCancel(j.ctx), s); err != nil {
		j.log.Warn("cannot record the run: "+err.Error(), "run", s.Run)
	}
}

// count adds to the console's totals and graphs.
func (j *liveJob) count(work board.Work) {
	if j.launcher.Job.Metrics {
		j.meter.Add(j.name(), work)
	}
}

func levelOf(s run.Summary) slog.Level {
	switch {
	case s.Failed():
		return slog.LevelError
	case s.Idle():
		return slog.LevelDebug
	default:
		return slog.LevelInfo
	}
}
