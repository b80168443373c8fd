package service

import (
	"context"
	"log/slog"

	"github.com/bucketline/bucketline/host/board"
	"github.com/bucketline/bucketline/host/ledger"
	"github.com/bucketline/bucketline/host/queue"
	"github.com/bucketline/bucketline/host/run"
	"github.com/bucketline/bucketline/host/worker"
)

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
