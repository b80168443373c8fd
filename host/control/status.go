package control

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/bucketline/bucketline/host/board"
	"github.com/bucketline/bucketline/host/deploy"
	"github.com/bucketline/bucketline/host/run"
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

// Status tells of one job.
func (c *Cluster) Status(ctx context.Context, name string) (Status, error) {
	d, err := c.Jobs.Deployment(ctx, name)
	if err != nil {
		return Status{}, err
	}
	all, err := c.statuses(ctx, []deploy.Deployment{d})
	if err != nil {
		return Status{}, err
	}
	return all[0], nil
}

// Statuses tells of every job, by name.
func (c *Cluster) Statuses(ctx context.Context) ([]Status, error) {
	deployments, err := c.Jobs.List(ctx)
	if err != nil {
		return nil, err
	}
	return c.statuses(ctx, deployments)
}

func (c *Cluster) statuses(ctx context.Context, deployments []deploy.Deployment) ([]Status, error) {
	workers, err := c.Board.Workers(ctx)
	if err != nil {
		return nil, err
	}
	waiting, err := c.Queue.Waiting(ctx)
	if err != nil {
		return nil, err
	}
	all := make([]Status, len(deployments))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(16)
	for i, d := range deployments {
		all[i] = Status{Name: d.Name, Live: d.Live, Staged: d.Staged, Previous: d.Previous(), Revisions: d.Revisions, Triggers: waiting[d.Name]}
		group.Go(func() error {
			err := c.fill(ctx, &all[i], d)
			all[i].judge(d, workers)
			return err
		})
	}
	return all, group.Wait()
}

func (c *Cluster) fill(ctx context.Context, s *Status, d deploy.Deployment) (err error) {
	if number := cmp.Or(d.Live, d.Staged); number != 0 {
		revision, err := c.Jobs.Revision(ctx, d, number)
		if err != nil {
			return err
		}
		s.Facts = revision.Facts
	}
	clock, err := c.Ledgers.For(d.Name).Clock(ctx)
	if err != nil {
		return err
	}
	if s.Mark = clock.Mark; s.Scheduled && d.Live != 0 && !d.Paused {
		s.NextTick = clock.Next
	}
	s.LastRun, err = c.Board.Last(ctx, d.Name)
	return err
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
