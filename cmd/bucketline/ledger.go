package main

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/bucketline/bucketline/host/job"
	"github.com/bucketline/bucketline/host/ledger"
	"github.com/bucketline/bucketline/host/worker"
)

// ledgerCommand is a command on the ledger of the job that its argument names.
func (a *app) ledgerCommand(use, short string, do func(ctx context.Context, name string, l *ledger.Ledger) error) *cobra.Command {
	return &cobra.Command{
		Use: use, Short: short, Args: cobra.ExactArgs(1), ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, args []string) error {
			ctx, name := cmd.Context(), args[0]
			if !job.ValidName(strings.Replace(name, "=", "-", 1)) { // A replay's ledger is JOB=SIDE.
				return usagef("%q is not a job's name; give the name that the job has in its file", name)
			}
			ledgers, err := a.ledgers(ctx)
			if err != nil {
				return err
			}
			l := ledgers.For(name)
			if exists, err := l.Exists(ctx); err != nil {
				return err
			} else if !exists {
				return usagef("no job named %s has run here; check --state or --nats", name)
			}
			return do(ctx, name, l)
		},
	}
}

func (a *app) failuresCommand() *cobra.Command {
	var retry bool
	cmd := a.ledgerCommand("failures NAME", "List a job's failed objects, or have them tried again", func(ctx context.Context, name string, l *ledger.Ledger) error {
		list := l.Failures
		if retry {
			list = l.RetryFailures
		}
		failures, err := list(ctx)
		if err != nil {
			return err
		}
		err = printList(a, failures, []string{"OBJECT", "KIND", "SINCE", "REASON"}, func(f ledger.Failure) []string {
			return []string{f.URL, string(f.Kind), f.At.Format(time.RFC3339), f.Reason}
		})
		switch {
		case len(failures) == 0:
			a.log.Info(name + " has no failed objects")
		case retry:
			if slices.ContainsFunc(failures, func(f ledger.Failure) bool { return f.Kind == ledger.InDoubt }) {
				a.log.Warn("objects in doubt may be partly delivered already, so their events can arrive as duplicates")
			}
			a.log.Info(fmt.Sprintf("the next run of %s tries %s again", name, count(len(failures), "object")))
		}
		return err
	})
	cmd.Flags().BoolVar(&retry, "retry", false, "have the next run read them again")
	return cmd
}

func (a *app) rejectsCommand() *cobra.Command {
	var show, remove bool
	cmd := a.ledgerCommand("rejects NAME", "List the rejected events that NATS keeps for a job", func(ctx context.Context, name string, l *ledger.Ledger) error {
		rejects, err := l.Rejects(ctx)
		if err != nil {
			return err
		}
		if len(rejects) == 0 {
			a.log.Info(name + " has no rejected events in NATS")
			return nil
		}
		if err := a.printRejects(rejects, show); err != nil || !remove {
			return err
		}
		a.log.Info("deleting " + count(len(rejects), "rejected event"))
		return l.ClearRejects(ctx, len(rejects))
	})
	cmd.Flags().BoolVar(&show, "show", false, "print the events too, which no action has masked")
	cmd.Flags().BoolVar(&remove, "clear", false, "delete the events once they are listed")
	return cmd
}

func (a *app) printRejects(rejects []ledger.Reject, show bool) error {
	header := []string{"OBJECT", "POSITION", "REASON", "EVENT"}
	if !show {
		header = header[:3]
		for i := range rejects {
			rejects[i].Text = nil
		}
	}
	if a.json {
		letters := make([]json.RawMessage, len(rejects))
		for i, reject := range rejects {
			letters[i] = worker.Letter(reject)
		}
		return printList(a, letters, nil, nil)
	}
	return printList(a, rejects, header, func(r ledger.Reject) []string {
		return []string{r.URL, r.Position, r.Reason, string(r.Text)}[:len(header)]
	})
}

func (a *app) clearFingerprintsCommand() *cobra.Command {
	return a.ledgerCommand("clear NAME", "Make a job read every object again", func(ctx context.Context, name string, l *ledger.Ledger) error {
		cleared, err := l.ClearFingerprints(ctx)
		if err == nil {
			a.log.Info(fmt.Sprintf("cleared %s; the next run of %s reads everything again", count(cleared, "fingerprint"), name), "cleared", cleared)
		}
		return err
	})
}
