package control

import (
	"context"
	"fmt"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/bucketline/bucketline/host/board"
	"github.com/bucketline/bucketline/host/deploy"
	"github.com/bucketline/bucketline/host/run"
	"github.com/bucketline/bucketline/host/trigger"
)

// A State is a job's condition in a word.
type State string

// The states. The first that holds is the job's.
const (
	NotLive  State = "not live"
	Paused   State = "paused"
	NoWorker State = "no worker"
	Failing  State = "failing"
	Running  State = "running"
	Idle     State = "idle"
)

// A Status is how a deployed job stands.
type Status struct {
	Name  string `json:"name"`
	State State  `json:"state"`
	deploy.Facts
	Live      int            `json:"live,omitzero"`
	Staged    int            `json:"staged,omitzero"`
	Previous  int            `json:"previous,omitzero"`
	Revisions []deploy.Entry `json:"revisions"`
	// Problems holds what needs a person: a refused put, a worker that lacks something, a store that is away.
	Problems []string `json:"problems,omitempty"`

	NextTick time.Time `json:"next-tick,omitzero"`
	// Mark is the end of the last window that was delivered.
	Mark time.Time `json:"mark,omitzero"`
	// Triggers counts those that are waiting or running.
	Triggers uint64        `json:"triggers"`
	Running  []run.Summary `json:"running,omitempty"`
	LastRun  *run.Summary  `json:"last-run,omitempty"`
}

// A survey is what statuses are made from.
type survey struct {
	deployments []deploy.Deployment
	clocks      map[string]trigger.Clock
	lastRuns    map[string]*run.Summary
}

// Status tells of one job.
func (c *Cluster) Status(ctx context.Context, name string) (Status, error) {
	d, err := c.Jobs.Deployment(ctx, name)
	if err != nil {
		return Status{}, err
	}
	clock, err := c.Ledgers.For(name).Clock(ctx)
	if err != nil {
		return Status{}, err
	}
	last, err := c.Board.Last(ctx, name)
	if err != nil {
		return Status{}, err
	}
	all, err := c.statuses(ctx, survey{[]deploy.Deployment{d}, map[string]trigger.Clock{name: clock}, map[string]*run.Summary{name: last}})
	if err != nil {
		return Status{}, err
	}
	return all[0], nil
}

// Statuses tells of every job, by name.
func (c *Cluster) Statuses(ctx context.Context) ([]Status, error) {
	var s survey
	var group errgroup.Group
	group.Go(func() (err error) { s.deployments, err = c.Jobs.List(ctx); return err })
	group.Go(func() (err error) { s.clocks, err = c.clocks.Read(ctx); return err })
	group.Go(func() (err error) { s.lastRuns, err = c.lastRuns.Read(ctx); return err })
	if err := group.Wait(); err != nil {
		return nil, err
	}
	return c.statuses(ctx, s)
}

func (c *Cluster) statuses(ctx context.Context, found survey) ([]Status, error) {
	workers, err := c.Board.Workers(ctx)
	if err != nil {
		return nil, err
	}
	waiting, err := c.Queue.Waiting(ctx)
	if err != nil {
		return nil, err
	}
	all := make([]Status, len(found.deployments))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(16)
	for i, d := range found.deployments {
		group.Go(func() (err error) {
			s, clock := &all[i], found.clocks[d.Name]
			*s = Status{
				Name: d.Name, Live: d.Live, Staged: d.Staged, Previous: d.Previous(), Revisions: d.Revisions,
				Triggers: waiting[d.Name], Mark: clock.Mark, LastRun: found.lastRuns[d.Name],
			}
			if s.Facts, err = c.facts.of(ctx, c.Jobs, d); s.Scheduled && d.Live != 0 && !d.Paused {
				s.NextTick = clock.Next
			}
			s.judge(d, workers)
			return err
		})
	}
	return all, group.Wait()
}

func (s *Status) judge(d deploy.Deployment, workers []board.Worker) {
	if d.Refused != "" {
		s.Problems = append(s.Problems, "the latest put was refused: "+d.Refused)
	}
	able, troubled := 0, false
	for _, w := range workers {
		if why, unable := w.Unable[s.Name]; unable {
			s.Problems = append(s.Problems, fmt.Sprintf("%s cannot run it: %s", w.Name(), why))
		} else {
			able++
		}
		if what, waits := w.Troubles[s.Name]; waits {
			s.Problems, troubled = append(s.Problems, fmt.Sprintf("%s is waiting for %s", w.Name(), what)), true
		}
		for _, r := range w.Runs {
			if r.Job == s.Name && (s.LastRun == nil || !r.Started.Equal(s.LastRun.Started)) {
				s.Running = append(s.Running, r)
			}
		}
	}
	switch {
	case d.Live == 0:
		s.State = NotLive
	case d.Paused:
		s.State = Paused
	case able == 0:
		s.State = NoWorker
	case troubled, len(s.Running) == 0 && s.LastRun != nil && s.LastRun.Failed():
		s.State = Failing
	case len(s.Running) > 0:
		s.State = Running
	default:
		s.State = Idle
	}
}
