// Package service is a worker: it runs the deployed jobs, as one of any number of equals.
package service

import (
	"context"
	"fmt"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/bucketline/bucketline/host/board"
	"github.com/bucketline/bucketline/host/control"
	"github.com/bucketline/bucketline/host/metrics"
	"github.com/bucketline/bucketline/host/retry"
	"github.com/bucketline/bucketline/host/worker"
)

const (
	// syncEvery is how often a worker asks NATS whether a job has changed.
	syncEvery = 700 * time.Millisecond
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
	// removals holds, by job, the latest that this worker has wound up after.
	removals map[string]uint64

	// synced is when NATS last answered.
	synced   atomic.Pointer[time.Time]
	draining atomic.Bool
}

// New makes a worker.
func New(cluster *control.Cluster, budget *worker.Budget, version string) *Service {
	return &Service{
		Cluster: cluster, budget: budget, log: cluster.Machine.Log, presence: newPresence(version), jobs: map[string]*deployed{},
		removals: map[string]uint64{}, figures: metrics.NewRegistry(version),
		slots: semaphore.NewWeighted(int64(budget.Tasks()) + 1), starting: semaphore.NewWeighted(startingTicks), meter: cluster.Board.Meter(cluster.Machine.Log),
	}
}

// Run works until ctx ends, and then until the tasks in hand are done.
func (s *Service) Run(ctx context.Context) {
	s.life = ctx
	stopPosting := s.presence.post(s.Board, s.log)
	defer stopPosting()
	defer s.meter.Flush()
	s.running.Go(func() { s.pruneCache(ctx) })

	for complained := false; ctx.Err() == nil; retry.Sleep(ctx, syncEvery) {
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
	s.drain()
}

func (s *Service) pruneCache(ctx context.Context) {
	for ; ctx.Err() == nil; retry.Sleep(ctx, time.Hour) {
		if err := s.Jobs.PruneCache(ctx); err != nil && ctx.Err() == nil {
			s.log.Warn("cannot delete the files of old revisions: " + err.Error())
		}
	}
}

func (s *Service) drain() {
	s.syncing.Lock()
	for _, job := range s.jobs {
		job.stopListening()
	}
	s.syncing.Unlock()

	drained := make(chan struct{})
	go func() {
		s.running.Wait()
		close(drained)
	}()
	select {
	case <-drained:
	case <-time.After(drainTime + partingTime):
		s.log.Warn("stopping with work in hand, since NATS or a store does not answer; other workers will finish it")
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
		if !job.loaded && time.Since(job.tried) > reloadEvery {
			s.start(job)
		}
	}
	s.synced.Store(new(time.Now()))
	return nil
}
