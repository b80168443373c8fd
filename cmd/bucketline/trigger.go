package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"sync"

	"github.com/spf13/cobra"

	"github.com/bucketline/bucketline/host/board"
	"github.com/bucketline/bucketline/host/control"
	"github.com/bucketline/bucketline/host/job"
	"github.com/bucketline/bucketline/host/run"
)

func (a *app) triggerCommand() *cobra.Command {
	var request requestFlags
	cmd := a.clusterCommand("trigger NAME", "Have the workers run a job now", func(ctx context.Context, c *control.Cluster, name string) error {
		return a.send(ctx, c, name, request)
	})
	request.declare(cmd)
	request.declareMessage(cmd)
	return cmd
}

func (a *app) send(ctx context.Context, c *control.Cluster, name string, request requestFlags) error {
	id, err := c.Trigger(ctx, name, request.Request)
	if err != nil {
		return err
	}
	if status, err := c.Status(ctx, name); err == nil && (status.State == control.Paused || status.State == control.NoWorker) {
		a.log.Warn(fmt.Sprintf("%s: the run is kept until it can start (%s)", name, status.State))
	}
	switch {
	case request.wait || request.DryRun:
		return a.follow(ctx, c, name, id)
	case a.json:
		return printJSON(os.Stdout, map[string]string{"job": name, "run": id})
	default:
		a.log.Info(fmt.Sprintf("%s: run %s is queued", name, id))
		return nil
	}
}

func (a *app) follow(ctx context.Context, c *control.Cluster, name, id string) error {
	var mu sync.Mutex
	var latest run.Summary
	stopLooking := every(board.ProgressEvery, func() {
		if s, running := c.Board.Progress(ctx, name, id); running {
			mu.Lock()
			defer mu.Unlock()
			latest = s
		}
	})
	hideProgress := a.showProgress(&job.Job{Name: name}, func() run.Summary {
		mu.Lock()
		defer mu.Unlock()
		return latest
	})
	s, again, err := c.Await(ctx, name, id)
	hideProgress()
	stopLooking()
	switch {
	case ctx.Err() != nil:
		return errors.New("no longer waiting; the run goes on")
	case err != nil:
		return err
	}
	if a.printSummary(s); again {
		a.log.Warn("the workers will try again until it is delivered")
	}
	return verdict(s, nil)
}
