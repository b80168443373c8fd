// Package control manages the jobs of one NATS. The commands and the console both use it.
package control

import (
	"context"
	"errors"
	"fmt"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/bucketline/bucketline/host/board"
	"github.com/bucketline/bucketline/host/bus"
	"github.com/bucketline/bucketline/host/deploy"
	"github.com/bucketline/bucketline/host/job"
	"github.com/bucketline/bucketline/host/ledger"
	"github.com/bucketline/bucketline/host/queue"
	"github.com/bucketline/bucketline/host/retry"
	"github.com/bucketline/bucketline/host/run"
	"github.com/bucketline/bucketline/host/trigger"
)

// A Cluster is all that workers keep in one NATS, as this machine reaches it.
type Cluster struct {
	Bus     *bus.Bus
	Machine run.Machine
	Jobs    *deploy.Registry
	Ledgers *ledger.Store
	Queue   *queue.Queue
	Board   *board.Board

	clocks   *bus.Mirror[trigger.Clock]
	lastRuns *bus.Mirror[*run.Summary]
	facts    factsCache
}

// Open opens the streams and buckets, and creates them on first use. Cache is a
// folder for the files that travel with jobs.
func Open(ctx context.Context, b *bus.Bus, machine run.Machine, cache string) (*Cluster, error) {
	c := &Cluster{Bus: b, Machine: machine}
	var group errgroup.Group
	group.Go(func() (err error) { c.Jobs, err = deploy.Open(ctx, b, cache); return err })
	group.Go(func() (err error) { c.Ledgers, err = ledger.Open(ctx, b); return err })
	group.Go(func() (err error) { c.Queue, err = queue.Open(ctx, b); return err })
	group.Go(func() (err error) { c.Board, err = board.Open(ctx, b); return err })
	if err := group.Wait(); err != nil {
		return nil, err
	}
	c.clocks, c.lastRuns = c.Ledgers.Clocks(), c.Board.LastRuns()
	return c, nil
}

// Check fails unless a job can be deployed. Its secrets may be on the workers alone.
func (c *Cluster) Check(ctx context.Context, source job.Source) (*job.Job, error) {
	machine := c.Machine
	machine.Secrets.Elsewhere = true
	return machine.Check(ctx, source)
}

// A Change is the revision that a job has been given.
type Change struct {
	Job      string `json:"job"`
	Revision int    `json:"revision"`
	Staged   bool   `json:"staged,omitzero"`
}

// Deploy checks a job and stores it as a revision, which is live unless it is staged.
func (c *Cluster) Deploy(ctx context.Context, source job.Source, stage bool) (Change, error) {
	checked, err := c.Check(ctx, source)
	if err != nil {
		return Change{}, err
	}
	store := c.Jobs.Deploy
	if stage {
		store = c.Jobs.Stage
	}
	number, err := store(ctx, source, checked)
	if err == nil && stage { // The live revision's own text stages nothing.
		var d deploy.Deployment
		d, err = c.Jobs.Deployment(ctx, checked.Name)
		stage = d.Staged == number
	}
	return Change{Job: checked.Name, Revision: number, Staged: stage}, err
}

// A RefusedError is a request that makes no sense for the job as it stands.
type RefusedError struct{ error }

func refuse(format string, args ...any) error { return RefusedError{fmt.Errorf(format, args...)} }

// Promote makes the staged revision live.
func (c *Cluster) Promote(ctx context.Context, name string) (Change, error) {
	d, err := c.Jobs.Deployment(ctx, name)
	if err != nil {
		return Change{}, err
	} else if d.Staged == 0 {
		return Change{}, refuse("job %s has no staged revision", name)
	}
	return Change{Job: name, Revision: d.Staged}, c.Jobs.Activate(ctx, name, d.Staged)
}

// Rollback makes a revision live again: the one before the live one, if number is 0.
func (c *Cluster) Rollback(ctx context.Context, name string, number int) (Change, error) {
	d, err := c.Jobs.Deployment(ctx, name)
	if err != nil {
		return Change{}, err
	}
	if number == 0 {
		if number = d.Previous(); number == 0 {
			return Change{}, refuse("job %s has no earlier revision to go back to", name)
		}
	}
	return Change{Job: name, Revision: number}, c.Jobs.Activate(ctx, name, number)
}

// Remove ends a job on all workers. They wind up its tasks, and its fingerprints stay for a job of that name.
func (c *Cluster) Remove(ctx context.Context, name string) error {
	if err := c.Jobs.Remove(ctx, name); err != nil {
		return err
	}
	return c.Clear(ctx, name)
}

// Clear deletes the triggers and past runs of a removed job.
func (c *Cluster) Clear(ctx context.Context, name string) error {
	gone := func(ctx context.Context) (bool, error) { return c.Jobs.IsGone(ctx, name) }
	return errors.Join(c.Queue.Remove(ctx, name, gone), c.Board.Remove(ctx, name))
}

func (c *Cluster) live(ctx context.Context, name string) (deploy.Deployment, error) {
	d, err := c.Jobs.Deployment(ctx, name)
	if err == nil && d.Live == 0 {
		err = refuse("job %s has no live revision", name)
	}
	return d, err
}

// StoreOutput checks another output for a replay of a job, and gives its name for [trigger.Request].
func (c *Cluster) StoreOutput(ctx context.Context, name string, output job.Source) (string, error) {
	d, err := c.live(ctx, name)
	if err != nil {
		return "", err
	}
	source, err := c.Jobs.Source(ctx, d, d.Live)
	if err != nil {
		return "", err
	}
	source.Output = &output
	checked, err := c.Check(ctx, source)
	if err != nil {
		return "", err
	}
	return c.Jobs.StoreOutput(ctx, output, checked)
}

// Trigger queues a run of a job, and returns the run's id.
func (c *Cluster) Trigger(ctx context.Context, name string, request trigger.Request) (id string, err error) {
	if _, err := c.live(ctx, name); err != nil {
		return "", err
	}
	if err := request.Check(); err != nil {
		return "", RefusedError{err}
	}
	if request.ID == "" {
		request.ID = run.NewID()
	}
	body, err := request.JSON()
	if err != nil {
		return "", RefusedError{err}
	}
	return request.ID, c.Queue.Trigger(ctx, name, body)
}

// Await waits for the end of a triggered run's first try, and says whether another will follow.
func (c *Cluster) Await(ctx context.Context, name, id string) (last run.Summary, again bool, err error) {
	for wait := 10 * time.Millisecond; ; wait = min(wait*5/4, 250*time.Millisecond) {
		standing, err := c.Queue.Receipt(name, id).Standing(ctx)
		if err != nil {
			return last, false, err
		} else if standing.Last != nil {
			return *standing.Last, !standing.Over, nil
		}
		if _, err := c.live(ctx, name); err != nil {
			return last, false, err
		}
		if retry.Sleep(ctx, wait); ctx.Err() != nil {
			return last, false, context.Cause(ctx)
		}
	}
}
