package main

import (
	"context"
	"time"

	"github.com/spf13/cobra"

	"github.com/bucketline/bucketline/host/event"
	"github.com/bucketline/bucketline/host/plan"
	"github.com/bucketline/bucketline/host/run"
	"github.com/bucketline/bucketline/host/worker"
)

func (a *app) runCommand() *cobra.Command {
	var file jobFile
	cmd := &cobra.Command{
		Use:   "run JOB.yaml",
		Short: "Run a job here",
		RunE: func(cmd *cobra.Command, args []string) error {
			opened, err := a.openJob(cmd.Context(), &file, args[0])
			if err != nil {
				return err
			}
			if err := opened.CheckRange(); err != nil {
				return err
			}
			return a.runHere(cmd.Context(), opened)
		},
	}
	file.declare(cmd)
	cmd.Flags().Bool("once", false, "run once, whatever the job's schedule")
	return cmd
}

func (a *app) runHere(ctx context.Context, job *run.OpenJob) error {
	ledgers, err := a.ledgers(ctx)
	if err != nil {
		return err
	}
	ledger := ledgers.For(job.Name)
	unlock, err := ledger.Lock(ctx)
	if err != nil {
		return err
	}
	defer unlock()

	budget, log := a.budget(), a.log.With("job", job.Name)
	crew := worker.New(job.Pipeline, ledger, budget, log)
	r := run.New(run.Config{
		Job: job, Ledger: ledger, Crew: crew, Parallel: budget.Tasks(), Log: log,
		Scope: plan.Scope{Run: event.Run{Now: time.Now().UTC()}},
	})
	hideProgress := a.showProgress(job, func() run.Summary {
		summary := r.Summary()
		summary.BytesRead += crew.BytesInHand()
		return summary
	})
	summary := r.Do(ctx)
	hideProgress()
	return a.printSummary(summary, job.DeadLetter != nil)
}
