package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/bucketline/bucketline/host/job"
	"github.com/bucketline/bucketline/host/run"
)

// A jobFile is the arguments of a command that takes a job from a file.
type jobFile struct {
	set []string
	// output is nil, or takes the place of the job's own.
	output *job.Source
}

func (f *jobFile) declare(cmd *cobra.Command) {
	cmd.Flags().StringArrayVar(&f.set, "set", nil, "give {{name}} a value, as `name=value`; may be repeated")
	cmd.Args = cobra.ExactArgs(1)
	cmd.ValidArgsFunction = cobra.FixedCompletions([]string{"yaml", "yml", "json"}, cobra.ShellCompDirectiveFilterFileExt)
}

func (f *jobFile) source(path string) (job.Source, error) {
	source := job.Source{Name: path, Set: map[string]string{}, Output: f.output}
	err := addPairs(source.Set, "--set", f.set)
	if err != nil {
		return source, err
	}
	if source.Text, err = readJob(path); err != nil {
		return source, usagef("cannot read the job: %w", err)
	}
	source.Dir, err = filepath.Abs(filepath.Dir(path))
	return source, err
}

// readJob stops once the file is too large to load, since it may be a data file named by mistake.
func readJob(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(io.LimitReader(file, job.MaxSize+1))
}

// addPairs reads the values of a flag that takes name=value. Its error quotes none, since one may be a secret.
func addPairs(to map[string]string, flag string, pairs []string) error {
	for _, pair := range pairs {
		name, value, ok := strings.Cut(pair, "=")
		if !ok {
			return usagef("%s takes name=value", flag)
		}
		to[name] = value
	}
	return nil
}

// openJob checks a job and configures its plugins. It contacts no store.
func (a *app) openJob(ctx context.Context, file *jobFile, path string) (*run.OpenJob, error) {
	source, err := file.source(path)
	if err != nil {
		return nil, err
	}
	machine, err := a.machine()
	if err != nil {
		return nil, err
	}
	loaded, err := machine.Load(ctx, source)
	if err != nil {
		return nil, err
	}
	opened, err := machine.Open(ctx, loaded)
	if err != nil {
		return nil, err
	}
	a.onClose(opened.Close)
	return opened, nil
}

func (a *app) validateCommand() *cobra.Command {
	var file jobFile
	cmd := &cobra.Command{
		Use:   "validate JOB.yaml",
		Short: "Check a job without contacting any store",
		RunE: func(cmd *cobra.Command, args []string) error {
			opened, err := a.openJob(cmd.Context(), &file, args[0])
			if missing, ok := errors.AsType[*job.MissingSecretError](err); ok {
				// Secrets belong on the workers, and a job is often checked elsewhere.
				a.log.Warn(fmt.Sprintf("%v; what depends on a missing secret is not checked", missing))
				a.secrets.Elsewhere = true
				if opened, err = a.openJob(cmd.Context(), &file, args[0]); errors.Is(err, run.ErrUnchecked) {
					a.log.Warn(err.Error())
					return nil
				}
			}
			if err != nil {
				return err
			}
			if err := opened.CheckRange(); err != nil {
				return err
			}
			a.log.Info(fmt.Sprintf("%s: job %s is valid", args[0], opened.Name))
			return nil
		},
	}
	file.declare(cmd)
	return cmd
}

func (a *app) schemaCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "schema",
		Short: "Print the JSON Schema of a job, for editors",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			catalog, err := a.catalog()
			if err != nil {
				return err
			}
			schema, err := job.Schema(cmd.Context(), catalog)
			if err != nil {
				return err
			}
			_, err = os.Stdout.Write(schema)
			return err
		},
	}
}
