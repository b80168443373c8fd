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
	"github.com/bucketline/bucketline/host/event"
	"github.com/bucketline/bucketline/host/job"
	"github.com/bucketline/bucketline/host/run"
	"github.com/bucketline/bucketline/host/trigger"
	"github.com/bucketline/bucketline/sdk/option"
)

// requestFlags are what "trigger" and "replay" share.
type requestFlags struct {
	trigger.Request
	wait bool
}

func (f *requestFlags) declareScope(cmd *cobra.Command) {
	flags := cmd.Flags()
	timeFlag := func(t *option.Time) func(string) error {
		return func(text string) error { return t.UnmarshalText([]byte(text)) }
	}
	flags.Func("from", "read only objects from this `time` on", timeFlag(&f.From))
	flags.Func("to", "read only objects from before this `time`", timeFlag(&f.To))
	flags.StringSliceVar((*[]string)(&f.ObjectNames), "object-names", nil, "read only these `prefixes`, inside the job's own, with commas between; may be repeated")
}

func (f *requestFlags) declareMessage(cmd *cobra.Command) {
	cmd.Flags().Func("message", "a `JSON` object for the job's ${msg|...}", func(text string) error {
		f.Message = []byte(text)
		return nil
	})
}

func (f *requestFlags) declare(cmd *cobra.Command) {
	f.declareScope(cmd)
	flags := cmd.Flags()
	flags.StringVar(&f.ID, "id", "", "name the run; one `id` runs once")
	flags.BoolVar(&f.DryRun, "dry-run", false, "count the objects and their bytes, and read none")
	flags.BoolVar(&f.wait, "wait", false, "follow the run, and give its exit code")
}

func (a *app) triggerCommand() *cobra.Command {
	var request requestFlags
	cmd := a.clusterCommand("trigger NAME", "Have the workers run a job now", func(ctx context.Context, c *control.Cluster, name string) error {
		return a.send(ctx, c, name, request)
	})
	request.declare(cmd)
	request.declareMessage(cmd)
	return cmd
}

func (a *app) replayCommand() *cobra.Command {
	var file jobFile
	var outputFile string
	request := requestFlags{Request: trigger.Request{Replay: true}}
	cmd := &cobra.Command{
		Use:   "replay NAME|JOB.yaml",
		Short: "Deliver objects again: on the workers, or from a job's file here",
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := request.Check(); err != nil {
				return usageError{err}
			}
			if outputFile != "" {
				output, err := new(jobFile).source(outputFile)
				if err != nil {
					return err
				}
				file.output = &output
			}
			if namesJob(args[0]) {
				return a.replayDeployed(cmd.Context(), args[0], file, request)
			}
			return a.replayHere(cmd.Context(), args[0], file, request.Request)
		},
	}
	file.declare(cmd)
	request.declare(cmd)
	cmd.Flags().StringVar(&outputFile, "output", "", "a `file` with an output to use in place of the job's own")
	cmd.Flags().Func("event-time", "choose objects more widely, and pass only events whose `field` is in the range", func(text string) error {
		request.EventTime = new(event.Path)
		return request.EventTime.UnmarshalText([]byte(text))
	})
	return cmd
}

func (a *app) replayHere(ctx context.Context, path string, file jobFile, request trigger.Request) error {
	opened, err := a.openJob(ctx, &file, path)
	if err != nil {
		return err
	}
	if file.output != nil { // A replay to another output is another replay.
		for _, output := range opened.Outputs {
			request.Output += output.Digest
		}
	}
	local, err := a.local(opened)
	if err != nil {
		return err
	}
	return verdict(local.Once(ctx, request))
}

func (a *app) replayDeployed(ctx context.Context, name string, file jobFile, request requestFlags) error {
	if len(file.set) > 0 {
		return usagef("--set needs a job's file, such as %s.yaml", name)
	}
	c, err := a.cluster(ctx)
	if err != nil {
		return err
	}
	if _, err := c.Jobs.Deployment(ctx, name); err != nil {
		return fmt.Errorf("%w; to replay a job that is not deployed, give its file", err)
	}
	if file.output != nil {
		if request.Output, err = c.StoreOutput(ctx, name, *file.output); err != nil {
			return err
		}
	}
	return a.send(ctx, c, name, request)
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
