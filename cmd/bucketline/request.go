package main

import (
	"github.com/spf13/cobra"

	"github.com/bucketline/bucketline/host/trigger"
	"github.com/bucketline/bucketline/sdk/option"
)

// requestFlags are what "trigger", "replay" and "trace" share.
type requestFlags struct {
	trigger.Request
	wait bool
}

func (f *requestFlags) declareScope(cmd *cobra.Command) {
	flags := cmd.Flags()
	setter := func(t *option.Time) func(string) error {
		return func(text string) error { return t.UnmarshalText([]byte(text)) }
	}
	flags.Func("from", "read only objects from this `time` on", setter(&f.From))
	flags.Func("to", "read only objects from before this `time`", setter(&f.To))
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
