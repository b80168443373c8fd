package main

import (
	"encoding/json"
	"fmt"
	"os"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"github.com/bucketline/bucketline/host/audition"
	"github.com/bucketline/bucketline/host/event"
	"github.com/bucketline/bucketline/host/wasm"
	"github.com/bucketline/bucketline/internal/scaffold"
	"github.com/bucketline/bucketline/sdk/option"
)

func (a *app) wasmNewCommand() *cobra.Command {
	var language string
	cmd := &cobra.Command{
		Use:   "new NAME",
		Short: "Write a folder with a working module, a sample and a job",
		Args:  cobra.ExactArgs(1),
		RunE: func(_ *cobra.Command, args []string) error {
			starter, known := scaffold.Modules[language]
			if !known {
				return usagef("--language is go or rust")
			}
			if err := starter.Write(args[0]); err != nil {
				return usageError{err}
			}
			_, err := fmt.Printf("cd %s\n%s\nbucketline wasm test %s sample/events.jsonl\nbucketline run job.yaml\n", args[0], starter.Build, starter.File)
			return err
		},
	}
	cmd.Flags().StringVar(&language, "language", "go", "go or rust")
	return cmd
}

func (a *app) wasmTestCommand() *cobra.Command {
	var role, config string
	// The flags go through the same checks as a job's options, and get the same defaults.
	var given struct {
		Module       string          `json:"module"`
		Config       json.RawMessage `json:"config"`
		Args         []string        `json:"args,omitempty"`
		Memory       string          `json:"memory,omitempty"`
		Timeout      string          `json:"timeout,omitempty"`
		MaxExpansion string          `json:"max-expansion,omitempty"`
	}
	cmd := &cobra.Command{
		Use:   "test MODULE FILE",
		Short: "Run a module on a file, and show its output, speed and memory",
		Args:  cobra.ExactArgs(2),
		RunE: func(cmd *cobra.Command, args []string) error {
			given.Module, given.Config = args[0], json.RawMessage(config)
			text, err := json.Marshal(given)
			if err != nil {
				return usagef(`--config takes JSON, as in '{"key":"value"}' or '"text"'`)
			}
			options, err := option.Decode[wasm.Options](text)
			if err != nil {
				return usageError{err}
			}
			file, err := os.Open(args[1])
			if err != nil {
				return usageError{err}
			}
			defer file.Close()
			candidate, err := audition.Load(options, wasm.Role(role), a.log)
			if err != nil {
				return usageError{err}
			}
			defer candidate.Close()
			report, err := candidate.Run(cmd.Context(), args[1], file, os.Stdout, func(r event.Rejection) {
				a.log.Warn(fmt.Sprintf("%s: %s: %s", args[1], r.Position, r.Reason))
			})
			if err != nil {
				return fmt.Errorf("%s: %w", args[1], err)
			}
			return a.printAudition(report)
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&role, "as", string(wasm.Action), "the module's place in a job: action, input or output")
	flags.StringVar(&config, "config", "null", "the module's config, as `JSON`")
	flags.StringArrayVar(&given.Args, "arg", nil, "an `argument` for the module; may be repeated")
	flags.StringVar(&given.Memory, "memory", "", "the module's memory, a `size`, as in a job")
	flags.StringVar(&given.Timeout, "timeout", "", "the module's timeout, a `duration`, as in a job")
	flags.StringVar(&given.MaxExpansion, "max-expansion", "", "how many `times` its input the module may write, as in a job")
	return cmd
}

func (a *app) printAudition(r audition.Report) (err error) {
	if a.json {
		err = printJSON(a.stderr, r)
	} else {
		if e := r.Events; e != nil {
			a.log.Info(fmt.Sprintf("%s in: %s added, %s dropped, %s rejected, %s written", count(e.In, "event"),
				humanize.Comma(e.Added), humanize.Comma(e.Dropped), humanize.Comma(e.Rejected), humanize.Comma(e.Written)))
		}
		a.log.Info(fmt.Sprintf("%s in, %s out, in %.3f s: %s/s on one core", size(r.BytesIn), size(r.BytesOut), r.Seconds, size(int64(float64(r.BytesIn)/r.Seconds))))
		a.log.Info(fmt.Sprintf("%s of memory; loaded in %.2f s", humanize.IBytes(uint64(r.Memory)), r.LoadSeconds))
	}
	if r.Events != nil && r.Events.Rejected > 0 {
		return errUndelivered
	}
	return err
}
