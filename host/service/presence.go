package service

import (
	"context"
	"log/slog"
	"maps"
	"os"
	"reflect"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/bucketline/bucketline/host/board"
	"github.com/bucketline/bucketline/host/retry"
	"github.com/bucketline/bucketline/host/run"
)

// A presence is what the worker says of itself on the board.
type presence struct {
	self  board.Worker
	tasks atomic.Int64

	mu     sync.Mutex
	jobs   map[string]*liveJob
	unable map[string]string
	runs   []*run.Run
}

func newPresence(version string) *presence {
	host, _ := os.Hostname()
	return &presence{
		self: board.Worker{ID: run.NewID(), Host: host, PID: os.Getpid(), Version: version, Started: time.Now().UTC()},
		jobs: map[string]*liveJob{}, unable: map[string]string{},
	}
}

// setJob notes that a job runs here, that it cannot, or neither.
func (p *presence) setJob(name string, live *liveJob, unable error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	delete(p.jobs, name)
	delete(p.unable, name)
	if unable != nil {
		p.unable[name] = unable.Error()
	} else if live != nil {
		p.jobs[name] = live
	}
}

func (p *presence) liveJobs() []*liveJob {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.Collect(maps.Values(p.jobs))
}

func (p *presence) started(r *run.Run) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.runs = append(p.runs, r)
}

func (p *presence) ended(s run.Summary) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.runs = slices.DeleteFunc(p.runs, func(r *run.Run) bool { return r.ID == s.Run && r.Summary().Started.Equal(s.Started) })
}

func (p *presence) snapshot() board.Worker {
	p.mu.Lock()
	defer p.mu.Unlock()
	w := p.self
	w.Tasks, w.Unable, w.Troubles = int(p.tasks.Load()), maps.Clone(p.unable), map[string]string{}
	for _, r := range p.runs {
		w.Runs = append(w.Runs, r.Summary())
	}
	for name, job := range p.jobs {
		if what := job.trouble(); what != "" {
			w.Troubles[name] = what
		}
	}
	return w
}

// post keeps the worker on the board until stop is called.
func (p *presence) post(b *board.Board, log *slog.Logger) (stop func()) {
	ctx, cancel := context.WithCancel(context.Background())
	var posting sync.WaitGroup
	posting.Go(func() {
		var last board.Worker
		var at time.Time
		for ; ctx.Err() == nil; retry.Sleep(ctx, board.ProgressEvery) {
			now := p.snapshot()
			if time.Since(at) < board.PostEvery && reflect.DeepEqual(now, last) {
				continue
			}
			if err := b.Post(ctx, now); err != nil {
				log.Debug("cannot post the worker's status: " + err.Error())
			}
			last, at = now, time.Now()
		}
	})
	return func() {
		cancel()
		posting.Wait()
		ctx, cancel := context.WithTimeout(context.Background(), time.Second)
		defer cancel()
		_ = b.Leave(ctx, p.self.ID) // Otherwise it expires.
	}
}
