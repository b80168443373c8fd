package main

import (
	"cmp"
	"errors"
	"os"

	"github.com/spf13/cobra"

	"github.com/bucketline/bucketline/host/trace"
)

func (a *app) traceCommand() *cobra.Command {
	var file jobFile
	var request requestFlags
	var options trace.Options
	cmd := &cobra.Command{
		Use:   "trace JOB.yaml",
		Short: "Show what each step of a job does to sample events, and write nothing",
		RunE: func(cmd *cobra.Command, args []string) error {
			options.Request = request.Request
			opened, err := a.openJob(cmd.Context(), &file, args[0])
			if err != nil {
				return err
			}
			if opened.Planner.Fingerprints() && a.nats.InUse() {
				if options.Ledgers, err = a.ledgers(cmd.Context()); err != nil {
					return err
				}
			}
			view := traceView{out: os.Stdout, colour: isTerminal(os.Stdout) && os.Getenv("NO_COLOR") == ""}
			var verdict error
			err = trace.Run(cmd.Context(), opened, options, func(item trace.Item) error {
				if item.Failure != nil {
					verdict = errUndelivered
				}
				if a.json {
					return printJSON(os.Stdout, item)
				}
				return view.show(item)
			})
			if _, misused := errors.AsType[trace.OptionsError](err); misused {
				return usageError{err}
			}
			return cmp.Or(err, verdict)
		},
	}
	file.declare(cmd)
	request.declareScope(cmd)
	request.declareMessage(cmd)
	cmd.Flags().IntVar(&options.Limit, "limit", trace.DefaultLimit, "show this `number` of events that reach an output")
	cmd.Flags().DurationVar(&options.Search, "search", trace.DefaultSearch, "look for them for this long")
	return cmd
}
