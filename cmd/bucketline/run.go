package main

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/bucketline/bucketline/host/deploy"
	"github.com/bucketline/bucketline/host/run"
	"github.com/bucketline/bucketline/host/trigger"
)

func (a *app) runCommand() *cobra.Command {
	var file jobFile
	var once bool
	cmd := &cobra.Command{
		Use:   "run JOB.yaml",
		Short: "Run a job here, on its schedule if it has one",
		RunE: func(cmd *cobra.Command, args []string) error {
			ctx := cmd.Context()
			opened, err := a.openJob(ctx, &file, args[0])
			if err != nil {
				return err
			}
			if err := opened.CheckRange(); err != nil {
				return err
			}
			local, err := a.local(opened)
			if err != nil {
				return err
			}
			if when := opened.Input.When; once || !when.Ticks() && when.OnMessage == nil {
				return verdict(local.Once(ctx, trigger.Request{}))
			}
			return verdict(local.Follow(ctx))
		},
	}
	file.declare(cmd)
	cmd.Flags().BoolVar(&once, "once", false, "run once, whatever the job's schedule")
	return cmd
}

// verdict turns a summary that has been printed into the exit code.
func verdict(s run.Summary, err error) error {
	if err == nil && !s.Delivered() {
		return errUndelivered
	}
	return err
}

func (a *app) local(job *run.OpenJob) (*run.Local, error) {
	b, err := a.bus()
	if err != nil {
		return nil, err
	}
	hideProgress := func() {}
	return &run.Local{
		Job: job, Bus: b, Budget: a.budget(), Log: a.log.With("job", job.Name),
		Deployed: func(ctx context.Context) (bool, error) { return deploy.IsDeployed(ctx, b, job.Name) },
		OnStart:  func(progress func() run.Summary) { hideProgress = a.showProgress(job.Job, progress) },
		OnEnd: func(s run.Summary) {
			hideProgress()
			hideProgress = func() {}
			a.printSummary(s)
		},
	}, nil
}
