package job

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/bucketline/bucketline/host/action"
	"github.com/bucketline/bucketline/host/batch"
	"github.com/bucketline/bucketline/host/decode"
	"github.com/bucketline/bucketline/host/plan"
	"github.com/bucketline/bucketline/host/trigger"
	"github.com/bucketline/bucketline/host/worker"
	"github.com/bucketline/bucketline/sdk/option"
)

// A Source is the text of a job, and what it needs from around it.
type Source struct {
	// Name is the file's name in messages.
	Name string
	Text []byte
	// Set holds values for {{name}}. They win over the job's context.
	Set map[string]string
	// Dir is where relative paths start; the working directory if empty.
	Dir string
	// File, if set, returns the local path of a file that travels with the job,
	// given its name in the job.
	File func(path string) (string, error)
	// Output, if set, holds an output to use in place of the job's own.
	Output *Source
}

const (
	nameKey       = "name"
	contextKey    = "context"
	inputKey      = "input"
	actionsKey    = "actions"
	outputKey     = "output"
	deadLetterKey = "dead-letter"
	conditionKey  = "condition"
)

// Options are the top level of a job. Each option.JSON is a section, read apart.
type Options struct {
	Name        string              `json:"name" required:"true" doc:"The job's name: up to 128 letters, digits, hyphens and underscores. Its fingerprints belong to it."`
	Description string              `json:"description" doc:"What the job is for."`
	Tags        option.List[string] `json:"tags" doc:"Labels to group jobs by."`
	Metrics     bool                `json:"metrics" default:"true" doc:"Whether the job counts in totals and graphs."`
	Context     option.JSON         `json:"context" doc:"A map of names to values, for use anywhere in the job."`
	Input       option.JSON         `json:"input" required:"true" doc:"Where objects are read: a plugin's name, with its options under it."`
	Actions     option.JSON         `json:"actions" doc:"A list of steps that each event goes through, in order."`
	Output      option.JSON         `json:"output" required:"true" doc:"Where events are written: one output, or a list of them."`
	DeadLetter  option.JSON         `json:"dead-letter" doc:"An output for rejected events. Without one they are kept in NATS."`
}

// inputOptions and outputOptions are what the host takes from an input and an
// output. The aliases let several types named Options be embedded together.
type (
	inputOptions struct {
		planOptions
		decodeOptions
		worker.InputOptions
		triggerOptions
	}
	outputOptions struct {
		batch.Options
		worker.OutputOptions
	}

	planOptions    = plan.Options
	decodeOptions  = decode.Options
	triggerOptions = trigger.Options
)

// A loader holds the state of one [Load].
type loader struct {
	report
	source  Source
	plugins Plugins
	secrets Secrets
	job     *Job
	// broken is the first failure that is not the job's fault.
	broken error
}

// Load reads, checks and compiles a job. If the job is bad, the error is a
// [*Problems] with every fault that was found. Any other error is that of a
// plugin that could not be asked for its options.
func Load(ctx context.Context, source Source, plugins Plugins, secrets Secrets) (*Job, error) {
	l := &loader{report: report{file: source.Name}, source: source, plugins: plugins, secrets: secrets}
	root, fault := parse(source.Text)
	if fault == nil && root.kind != kindMap {
		fault = &syntaxFault{root.position, "a job is a map with a name, an input and an output"}
	}
	if fault != nil {
		l.failAt(fault.position, fault.message)
		return nil, l.err()
	}
	if source.Output != nil && !l.replaceOutput(root) {
		return nil, l.err()
	}
	l.job = &Job{file: source.Name, root: root}

	fillContext(&l.report, root, source.Set)
	l.loadTop(root)
	l.loadInput(ctx, root.child(inputKey))
	l.loadActions(root.child(actionsKey))
	l.loadOutputs(ctx, root.child(outputKey))
	l.loadDeadLetter(ctx, root.child(deadLetterKey))

	if l.broken != nil {
		return nil, l.broken
	}
	if err := l.err(); err != nil {
		return nil, err
	}
	for n := range root.all() {
		n.excused = false // Locate reports whatever it is given
		l.job.ReadsMessage = l.job.ReadsMessage || strings.Contains(n.text, "${msg|")
	}
	l.job.needs = needsOf(root.child(actionsKey), root.child(outputKey), root.child(deadLetterKey))
	return l.job, nil
}

func (l *loader) loadTop(root *node) {
	outline := *root
	outline.children = slices.Clone(root.children)
	for i, child := range root.children {
		if slices.Contains([]string{contextKey, inputKey, actionsKey, outputKey, deadLetterKey}, child.key) {
			outline.children[i] = &node{key: child.key}
		}
	}
	top, _ := readOptions[Options](l, &outline)
	l.job.Name, l.job.Description, l.job.Tags, l.job.Metrics = top.Name, top.Description, top.Tags, top.Metrics
	if name := root.child(nameKey); top.Name != "" && !ValidName(top.Name) && !name.excused {
		l.failf(name, `name: use up to %d letters, digits, "-" and "_"`, maxNameLength)
	}
}

const maxNameLength = 128

// ValidName reports whether name can be part of a NATS subject and of a KV key.
func ValidName(name string) bool {
	const allowed = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_"
	return name != "" && len(name) <= maxNameLength && strings.Trim(name, allowed) == ""
}

func (l *loader) loadInput(ctx context.Context, n *node) {
	if n == nil {
		return
	}
	s, host, sound := loadSection[inputOptions](ctx, l, n, inputRole)
	if !sound {
		return
	}
	decoder, err := decode.New(host.decodeOptions)
	l.locate(s.options, errors.Join(err, host.Check(l.job.Name)), nil)
	l.job.Input = Input{
		Path: s.path(), Plugin: s.options.key, PluginOptions: s.pluginOptions, Digest: withoutSchedule(n, s.options).digest(),
		Plan: host.planOptions, Read: host.InputOptions, Decoder: decoder, When: host.triggerOptions,
	}
}

// withoutSchedule is the input less the options that say when it runs, which no planned task depends on.
func withoutSchedule(input, options *node) *node {
	view := *input
	view.children = []*node{options.without(option.Names[trigger.Options]()...)}
	return &view
}

func (l *loader) loadActions(n *node) {
	if n == nil || n.kind == kindNull {
		n = &node{position: fileStart, kind: kindList}
	}
	spellOutActions(n)
	steps, sound := readOptions[[]action.Options](l, n)
	if !sound {
		return
	}
	if input := l.job.Input; len(steps) > 0 && input.Decoder != nil && input.Decoder.Binary() && input.Plan.Mode.Downloads() {
		l.failf(n, "actions need events, and payload-mode: binary gives none")
		return
	}
	chain, err := action.Compile(steps)
	l.locate(n, err, nil)
	l.job.Actions = chain
}

func (l *loader) loadOutputs(ctx context.Context, n *node) {
	if n == nil {
		return
	}
	outputs := []*node{n}
	if n.kind == kindList {
		outputs = n.children
	}
	if len(outputs) == 0 {
		l.failf(n, "output: the list is empty")
	}
	for _, output := range outputs {
		l.job.Outputs = append(l.job.Outputs, l.loadOutput(ctx, output))
	}
}

func (l *loader) loadOutput(ctx context.Context, n *node) Output {
	s, host, sound := loadSection[outputOptions](ctx, l, n, outputRole)
	if !sound {
		return Output{}
	}
	return Output{
		Path: s.path(), Plugin: s.options.key, PluginOptions: s.pluginOptions, Digest: n.digest(),
		StorableOptions: s.storable, Batch: host.Options, Write: host.OutputOptions,
	}
}

func (l *loader) loadDeadLetter(ctx context.Context, n *node) {
	if n == nil || n.kind == kindNull {
		return
	}
	output := l.loadOutput(ctx, n)
	l.job.DeadLetter = &output
	if condition, rest := n.find([]string{output.Plugin, conditionKey}); len(rest) == 0 {
		l.failf(condition, "dead-letter takes no condition, since a rejected event that failed it would be lost")
	}
}
