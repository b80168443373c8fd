package main

import (
	"context"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/bucketline/bucketline/host/control"
	"github.com/bucketline/bucketline/host/job"
)

// clusterCommand is a command on the deployed job that its argument names.
func (a *app) clusterCommand(use, short string, do func(ctx context.Context, c *control.Cluster, name string) error) *cobra.Command {
	return &cobra.Command{
		Use: use, Short: short, Args: cobra.ExactArgs(1), ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, args []string) error {
			cluster, err := a.cluster(cmd.Context())
			if err != nil {
				return err
			}
			return do(cmd.Context(), cluster, args[0])
		},
	}
}

// isJobName tells a job's name from its file, which has an ending or a folder.
func isJobName(argument string) bool { return job.ValidName(argument) }

func (a *app) deployCommand() *cobra.Command {
	var file jobFile
	var stage bool
	cmd := a.clusterCommand("deploy JOB.yaml|NAME", "Give a job to the workers, or make its staged revision live", func(ctx context.Context, c *control.Cluster, argument string) error {
		if isJobName(argument) {
			if stage || len(file.set) > 0 {
				return usagef("--stage and --set need a job's file, such as %s.yaml", argument)
			}
			return a.printChange(c.Promote(ctx, argument))
		}
		source, err := file.source(argument)
		if err != nil {
			return err
		}
		return a.printChange(c.Deploy(ctx, source, stage))
	})
	file.declare(cmd)
	cmd.Flags().BoolVar(&stage, "stage", false, "check and store the revision, but leave the live one running")
	return cmd
}

func (a *app) printChange(change control.Change, err error) error {
	switch {
	case err != nil:
		return err
	case a.json:
		return printJSON(os.Stdout, change)
	case change.Staged:
		a.log.Info(fmt.Sprintf("%s: revision %d is staged; bucketline deploy %[1]s makes it live", change.Job, change.Revision))
	default:
		a.log.Info(fmt.Sprintf("%s: revision %d is live", change.Job, change.Revision))
	}
	return nil
}

func (a *app) rollbackCommand() *cobra.Command {
	var to int
	cmd := a.clusterCommand("rollback NAME", "Go back to the revision that was live before", func(ctx context.Context, c *control.Cluster, name string) error {
		return a.printChange(c.Rollback(ctx, name, to))
	})
	cmd.Flags().IntVar(&to, "to", 0, "go to the revision of this `number`")
	return cmd
}

func (a *app) pauseCommand() *cobra.Command {
	return a.clusterCommand("pause NAME", "Stop a job on all workers; its triggers wait", func(ctx context.Context, c *control.Cluster, name string) error {
		return a.confirm(name+" is paused", c.Jobs.SetPaused(ctx, name, true))
	})
}

func (a *app) resumeCommand() *cobra.Command {
	return a.clusterCommand("resume NAME", "Start a paused job again", func(ctx context.Context, c *control.Cluster, name string) error {
		return a.confirm(name+" is resumed", c.Jobs.SetPaused(ctx, name, false))
	})
}

func (a *app) removeCommand() *cobra.Command {
	return a.clusterCommand("remove NAME", "Take a job and its revisions off the workers", func(ctx context.Context, c *control.Cluster, name string) error {
		return a.confirm(name+" is removed; a worker publishes what it has committed, and its fingerprints stay for a job of the same name", c.Remove(ctx, name))
	})
}

func (a *app) confirm(done string, err error) error {
	if err == nil {
		a.log.Info(done)
	}
	return err
}
