// Package service is a worker: it runs the deployed jobs, as one of any number of equals.
package service

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/bucketline/bucketline/host/board"
	"github.com/bucketline/bucketline/host/control"
	"github.com/bucketline/bucketline/host/deploy"
	"github.com/bucketline/bucketline/host/metrics"
	"github.com/bucketline/bucketline/host/worker"
)

const (
	// syncEvery is how often a worker asks NATS whether a job has changed.
	syncEvery = 400 * time.Millisecond
	// reloadEvery is how often it tries again to load a job that it lacks something for.
	reloadEvery = 10 * time.Second
	// startingTicks bounds the ticks that start at once, each of which starts plugins.
	startingTicks = 8
)

// A Service is one worker.
type Service struct {
	*control.Cluster
	budget *worker.Budget
	log    *slog.Logger
	// slots has one place more than a single job can take, so that a busy job starves no other.
	slots    *semaphore.Weighted
	starting *semaphore.Weighted
	presence *presence
	figures  *metrics.Registry
	meter    *board.Meter
	running  sync.WaitGroup

	// syncing guards what follows.
	syncing           sync.Mutex
	life              context.Context
	puts, deployments uint64
	jobs              map[string]*deployed

	// synced is when NATS last answered.
	synced   atomic.Pointer[time.Time]
	draining atomic.Bool
}

// A deployed is a job as this worker has it.
type deployed struct {
	deploy.Deployment
	// live is nil if the job could not be loaded, which was last tried at tried.
	live  *liveJob
	tried time.Time
}

// New makes a worker.
func New(cluster *control.Cluster, budget *worker.Budget, version string) *Service {
	return &Service{
		Cluster: cluster, budget: budget, log: cluster.Machine.Log, presence: newPresence(version), jobs: map[string]*deployed{},
		figures: metrics.NewRegistry(version),
		slots:   semaphore.NewWeighted(int64(budget.Tasks()) + 1), starting: semaphore.NewWeighted(startingTicks), meter: cluster.Board.Meter(cluster.Machine.Log),
	}
}

// Run works until ctx ends, and then until the tasks in hand are done.
func (s *Service) Run(ctx context.Context) {
	s.life = ctx
	stopPosting := s.presence.post(s.Board, s.log)
	defer stopPosting()
	defer s.meter.Flush()

	for complained := false; ctx.Err() == nil; sleep(ctx, syncEvery) {
		err := s.sync(ctx)
		if err != nil && !complained && ctx.Err() == nil {
			s.log.Warn("cannot read the jobs: " + err.Error())
		}
		complained = err != nil
		for _, job := range s.presence.liveJobs() {
			job.checkRecovery(ctx)
		}
	}
	s.draining.Store(true)
	for _, job := range s.presence.liveJobs() {
		job.stopListening()
	}
	s.running.Wait()
}

func sleep(ctx context.Context, d time.Duration) {
	select {
	case <-time.After(d):
	case <-ctx.Done():
	}
}

// sync brings the worker up to date with every change that was made before the call.
func (s *Service) sync(ctx context.Context) (err error) {
	s.syncing.Lock()
	defer s.syncing.Unlock()
	if err := s.life.Err(); err != nil {
		return err
	}
	s.puts, err = s.Jobs.AdoptPuts(ctx, s.puts, s.Machine.Check, func(name string, why error) {
		s.log.Error(fmt.Sprintf("the put of job %s is refused here: %v", name, why), "job", name)
	})
	if err != nil {
		return err
	}
	if s.deployments, err = s.Jobs.Changes(ctx, s.deployments, s.apply); err != nil {
		return err
	}
	for _, job := range s.jobs {
		if job.live == nil && time.Since(job.tried) > reloadEvery {
			s.start(job)
		}
	}
	s.synced.Store(new(time.Now()))
	return nil
}

var errChanged = errors.New("the job was changed")

func (s *Service) apply(d deploy.Deployment) error {
	wanted, runs := d.Entry(d.Live)
	runs = runs && !d.Paused
	if old := s.jobs[d.Name]; old != nil {
		if current, _ := old.Entry(old.Live); runs && current.Digest == wanted.Digest {
			return nil
		}
		if old.live != nil {
			old.live.stop(errChanged)
			defer old.live.stopListening()
		}
		delete(s.jobs, d.Name)
		s.presence.setJob(d.Name, nil, nil)
		if !runs {
			s.figures.Remove(d.Name)
			s.log.Info("job "+d.Name+" is stopped", "job", d.Name)
		}
	}
	if runs {
		s.jobs[d.Name] = &deployed{Deployment: d}
		s.start(s.jobs[d.Name])
	}
	return nil
}

func (s *Service) start(job *deployed) {
	first := job.tried.IsZero()
	var err error
	job.tried = time.Now()
	job.live, err = s.load(s.life, job.Deployment)
	s.presence.setJob(job.Name, job.live, err)
	s.figuresOf(job.Deployment).SetLoaded(err == nil)
	switch {
	case err == nil:
		job.live.listen()
		s.log.Info(fmt.Sprintf("job %s is live at revision %d", job.Name, job.Live), "job", job.Name)
		s.running.Go(job.live.serve)
	case first:
		s.log.Error(fmt.Sprintf("job %s is left to other workers: %v", job.Name, err), "job", job.Name)
	}
}
