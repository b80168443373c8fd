package run

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/bucketline/bucketline/host/batch"
	"github.com/bucketline/bucketline/host/job"
	"github.com/bucketline/bucketline/host/ledger"
	"github.com/bucketline/bucketline/host/metrics"
	"github.com/bucketline/bucketline/host/plan"
	"github.com/bucketline/bucketline/host/plugin"
	"github.com/bucketline/bucketline/host/wasm"
	"github.com/bucketline/bucketline/host/worker"
	"github.com/bucketline/bucketline/sdk"
	"github.com/bucketline/bucketline/sdk/option"
)

// An OpenJob is a job with its plugins configured, ready for any number of runs.
type OpenJob struct {
	*job.Job
	Planner  *plan.Planner
	Pipeline *worker.Pipeline

	troubles
	plugins *plugin.Catalog
	log     *slog.Logger
	figures *metrics.Job
	// instances holds the source, the outputs and the dead letter, in that order.
	instances []*plugin.Instance
	modules   []*wasm.Module
}

// Open configures the job's plugins, and makes the checks that need them. It
// contacts no store. A fault in the job is a [*job.Problems].
func (m Machine) Open(ctx context.Context, j *job.Job) (*OpenJob, error) {
	o := &OpenJob{Job: j, plugins: m.Plugins, figures: m.Figures, log: m.Log.With("job", j.Name)}
	o.keepModules(j.Input.Decoder.Modules(), j.Actions.Modules())
	err := o.start(ctx)
	if err == nil {
		err = o.assemble(m)
	} else if m.Secrets.Elsewhere {
		err = ErrUnchecked
	}
	if err != nil {
		o.Close()
		return nil, err
	}
	return o, nil
}

func (o *OpenJob) keepModules(modules ...[]*wasm.Module) {
	for _, module := range slices.Concat(modules...) {
		module.LogTo(o.log)
		o.modules = append(o.modules, module)
	}
}

// Close ends the job's plugins and its modules' processes.
func (o *OpenJob) Close() {
	for _, module := range o.modules {
		module.Close()
	}
	for _, instance := range o.instances {
		if instance != nil {
			instance.Close()
		}
	}
}

// Rest ends those of the job's plugins that are idle, until they are next called.
func (o *OpenJob) Rest() {
	for _, instance := range o.instances {
		instance.Rest()
	}
}

func (o *OpenJob) sinks() []job.Output {
	if o.DeadLetter == nil {
		return o.Outputs
	}
	return append(slices.Clip(o.Outputs), *o.DeadLetter)
}

func (o *OpenJob) start(ctx context.Context) error {
	o.instances = make([]*plugin.Instance, 1+len(o.sinks()))
	var group errgroup.Group
	open := func(i int, path, name string, role sdk.Role, options []byte) {
		group.Go(func() (err error) {
			o.instances[i], err = o.plugins.Open(ctx, plugin.Config{
				Name: name, Role: role, Options: options, Redact: o.Redact, Job: o.Name, Restarted: o.figures.Restarts(name),
			})
			if errors.Is(err, sdk.ErrConfig) {
				err = option.Errorf("", "%v", err)
			}
			return o.Locate(path, err)
		})
	}
	open(0, o.Input.Path, o.Input.Plugin, sdk.RoleSource, o.Input.PluginOptions)
	for i, output := range o.sinks() {
		open(1+i, output.Path, output.Plugin, sdk.RoleSink, output.PluginOptions)
	}
	return group.Wait()
}

func (o *OpenJob) assemble(m Machine) error {
	o.Pipeline = &worker.Pipeline{
		Input: worker.Input{
			InputOptions: o.Input.Read, Source: o.instances[0], URL: o.instances[0].ShownURL(),
			Policy:  o.policy(o.Input.Read.Retry, o.Input.Path, metrics.Read),
			Decoder: o.Input.Decoder, ListOnly: !o.Input.Plan.Mode.Downloads(), Digest: o.Input.Digest, Figures: o.figures,
		},
		Actions: o.Actions,
	}
	var outputs []*worker.Output
	for i, sink := range o.sinks() {
		output, err := o.output(sink, o.instances[1+i], i < len(o.Outputs) && o.binary())
		if err != nil {
			return o.Locate(sink.Path, err)
		}
		outputs = append(outputs, output)
	}
	if o.Pipeline.Outputs = outputs[:len(o.Outputs)]; o.DeadLetter != nil {
		o.Pipeline.DeadLetter = outputs[len(o.Outputs)]
	}
	o.Pipeline.Reopen = m.reopener(outputs[0].Policy)
	return o.makePlanner(outputs)
}

func (o *OpenJob) binary() bool { return o.Input.Decoder.Binary() && o.Input.Plan.Mode.Downloads() }

var batchKinds = map[sdk.SinkKind]batch.Kind{
	sdk.KindStaged: batch.Objects, sdk.KindObjects: batch.Objects, sdk.KindStream: batch.Stream, sdk.KindEvents: batch.Events,
}

func (o *OpenJob) output(output job.Output, sink *plugin.Instance, binary bool) (*worker.Output, error) {
	if binary && !output.Write.Condition.IsZero() {
		return nil, option.Errorf("condition", "a condition needs events, and payload-mode: binary gives none")
	}
	layout, err := batch.New(output.Batch, batch.Sink{
		Kind: batchKinds[sink.Description.Sink.Kind], Placeholders: sink.Placeholders, Binary: binary, Job: o.Name,
		MaxSegment: sink.Location.MaxSegment,
	})
	if err != nil {
		return nil, err
	}
	o.keepModules(layout.Modules())
	if layout.Deletes() && !sink.Description.Sink.Deletes {
		return nil, option.Errorf("mode", "mode: delete does not apply: the %s output cannot delete", output.Plugin)
	}
	policy := o.policy(output.Write.Retry, output.Path, metrics.Write)
	policy.Denied = true
	return &worker.Output{
		Record: ledger.Sink{Name: output.Path, Plugin: output.Plugin, URL: sink.ShownURL(), Options: output.StorableOptions},
		Sink:   sink, Policy: policy, Layout: layout, Condition: output.Write.Condition,
	}, nil
}

func (o *OpenJob) makePlanner(outputs []*worker.Output) (err error) {
	input := &o.Pipeline.Input
	facts := plan.Job{
		Source: input.Source, Location: input.Source.Location, ShownURL: input.URL, Binary: o.binary(), Prints: o.prints(),
		Retry: o.policy(o.Input.Read.Retry, o.Input.Path, metrics.List), Ranged: o.Input.When.Window != nil, Concurrency: input.Concurrency,
	}
	var own []ownOutput
	for _, output := range outputs {
		facts.ObjectSize = max(facts.ObjectSize, output.Layout.ObjectSize())
		facts.Scattered = facts.Scattered || output.Layout.Scatters()
		facts.OneTask = facts.OneTask || output.Layout.Literal() && !output.Layout.Document()
		if overlap, ok := overlapOf(input.Source.Location, output); ok {
			own = append(own, overlap)
		}
	}
	if len(own) > 0 {
		facts.Owns = func(key string) bool {
			return slices.ContainsFunc(own, func(output ownOutput) bool { return output.owns(key) })
		}
	}
	if o.Planner, err = plan.New(o.Input.Plan, facts); err != nil {
		return o.Locate(o.Input.Path, err)
	}
	for _, output := range own {
		if prefix, inside := output.prefix(); inside && !output.Layout.Distinct() && o.Planner.ReadsOnlyUnder(prefix) {
			return o.Locate(output.Record.Name, option.Errorf("",
				"the job would read its own output, whose names it cannot tell from its input's; give the output a global-prefix outside object-names"))
		}
	}
	return nil
}

func (o *OpenJob) prints() bool {
	return !slices.ContainsFunc(o.Outputs, func(output job.Output) bool { return output.Plugin != "print" })
}

// CheckRange fails if the job cannot run unless a replay gives it a range of time.
func (o *OpenJob) CheckRange() error {
	return cmp.Or(o.Locate(o.Input.Path, o.Planner.CheckRange()), o.CheckWindow())
}
