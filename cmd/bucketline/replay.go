package main

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/bucketline/bucketline/host/event"
	"github.com/bucketline/bucketline/host/trigger"
)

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
			if isJobName(args[0]) {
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
