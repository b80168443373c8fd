package main

import (
	"context"
	"fmt"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/bucketline/bucketline/host/control"
	"github.com/bucketline/bucketline/host/run"
)

// shownRuns is how many of a job's past runs "status NAME" prints.
const shownRuns = 5

func (a *app) statusCommand() *cobra.Command {
	return &cobra.Command{
		Use: "status [NAME]", Short: "Show the deployed jobs, or one of them in full",
		Args: cobra.MaximumNArgs(1), ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, args []string) error {
			cluster, err := a.cluster(cmd.Context())
			if err != nil {
				return err
			}
			if len(args) == 0 {
				return a.printStatuses(cmd.Context(), cluster)
			}
			return a.printStatus(cmd.Context(), cluster, args[0])
		},
	}
}

func (a *app) printStatuses(ctx context.Context, c *control.Cluster) error {
	all, err := c.Statuses(ctx)
	if err != nil {
		return err
	}
	workers, err := c.Board.Workers(ctx)
	if err != nil {
		return err
	}
	err = printList(a, all, []string{"JOB", "STATE", "REVISION", "NEXT TICK", "LAST RUN", "OUTCOME"}, func(s control.Status) []string {
		if s.LastRun == nil {
			return []string{s.Name, string(s.State), revisions(s), moment(s.NextTick), "-", "-"}
		}
		return []string{s.Name, string(s.State), revisions(s), moment(s.NextTick), moment(s.LastRun.Started), s.LastRun.Outcome()}
	})
	for _, s := range all {
		for _, problem := range s.Problems {
			a.log.Warn(s.Name+": "+oneLine(problem), "job", s.Name)
		}
	}
	a.log.Info(count(len(all), "job") + ", " + count(len(workers), "worker"))
	return err
}

func (a *app) printStatus(ctx context.Context, c *control.Cluster, name string) error {
	s, err := c.Status(ctx, name)
	if err != nil {
		return err
	}
	history, err := c.Board.History(ctx, name)
	if err != nil {
		return err
	}
	if a.json {
		return printJSON(os.Stdout, struct {
			control.Status
			Runs []run.Summary `json:"runs"`
		}{s, history})
	}
	line := func(label, text string) {
		if text != "" && text != "-" {
			fmt.Printf("%-10s %s\n", label, printable(text))
		}
	}
	line("job", s.Name)
	line("about", s.Description)
	line("state", string(s.State))
	line("revision", revisions(s))
	for _, problem := range s.Problems {
		line("problem", oneLine(problem))
	}
	line("next tick", moment(s.NextTick))
	line("mark", moment(s.Mark))
	if s.Triggers > 0 {
		line("triggers", fmt.Sprint(s.Triggers, " waiting or running"))
	}
	for _, r := range s.Running {
		line("running", fmt.Sprintf("%s  %-8s  %s", moment(r.Started), r.Cause, progressText(r)))
	}
	if s.LastRun != nil && s.LastRun.Idle() {
		history = append([]run.Summary{*s.LastRun}, history...)
	}
	for _, r := range history[:min(len(history), shownRuns)] {
		line("ran", fmt.Sprintf("%s  %-8s  %s", moment(r.Started), r.Cause, r.Outcome()))
	}
	return nil
}

func revisions(s control.Status) string {
	text := "-"
	if s.Live != 0 {
		text = strconv.Itoa(s.Live)
	}
	if s.Staged != 0 {
		text += fmt.Sprintf(" (%d staged)", s.Staged)
	}
	return text
}

func moment(t time.Time) string {
	if t.IsZero() {
		return "-"
	}
	return t.UTC().Format(time.RFC3339)
}

func oneLine(text string) string { return strings.ReplaceAll(text, "\n", "; ") }
