package run

import (
	"context"
	"errors"
	"log/slog"

	"github.com/bucketline/bucketline/host/job"
	"github.com/bucketline/bucketline/host/ledger"
	"github.com/bucketline/bucketline/host/metrics"
	"github.com/bucketline/bucketline/host/plugin"
	"github.com/bucketline/bucketline/host/retry"
	"github.com/bucketline/bucketline/host/worker"
	"github.com/bucketline/bucketline/sdk"
)

// ErrUnchecked is a plugin's refusal of options in which a secret was missing.
var ErrUnchecked = errors.New("the job cannot be checked further without its secrets")

// A Machine is what jobs find on this machine.
type Machine struct {
	Plugins *plugin.Catalog
	Secrets job.Secrets
	Log     *slog.Logger
	// Figures, when set, measures the job that is opened.
	Figures *metrics.Job
}

// Load reads a job, and Open then configures its plugins.
func (m Machine) Load(ctx context.Context, source job.Source) (*job.Job, error) {
	return job.Load(ctx, source, m.Plugins, m.Secrets)
}

// Check loads a job, and fails unless it can be deployed. With Secrets.Elsewhere,
// it checks as much as it can without the secrets that are missing here.
func (m Machine) Check(ctx context.Context, source job.Source) (*job.Job, error) {
	elsewhere := m.Secrets.Elsewhere
	m.Secrets.Elsewhere = false
	j, err := m.Load(ctx, source)
	if _, missing := errors.AsType[*job.MissingSecretError](err); missing && elsewhere {
		m.Secrets.Elsewhere = true
		j, err = m.Load(ctx, source)
	}
	if err != nil {
		return nil, err
	}
	if len(j.LiteralSecrets) > 0 {
		return nil, &job.Problems{List: j.LiteralSecrets}
	}
	opened, err := m.Open(ctx, j)
	if errors.Is(err, ErrUnchecked) {
		return j, nil
	} else if err != nil {
		return nil, err
	}
	defer opened.Close()
	if j.Input.When.Ticks() { // Otherwise each trigger can bring the range.
		return j, opened.CheckRange()
	}
	return j, nil
}

// reopener starts outputs from what a task has on record of them.
func (m Machine) reopener(policy retry.Policy) func(context.Context, ledger.Sink) (*worker.Output, error) {
	return func(ctx context.Context, sink ledger.Sink) (*worker.Output, error) {
		options, redact, err := m.Secrets.Fill(sink.Options)
		if err != nil {
			return nil, err
		}
		instance, err := m.Plugins.Open(ctx, plugin.Config{Name: sink.Plugin, Role: sdk.RoleSink, Options: options, Redact: redact})
		return &worker.Output{Record: sink, Sink: instance, Policy: policy}, err
	}
}
