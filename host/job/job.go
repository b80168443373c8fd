// Package job reads a job from YAML or JSON, checks it and compiles it.
//
// The text is parsed into nodes that know their place, and the context is filled
// in. Each input and output is then split into the host's options and the
// plugin's, and each part goes through its schema, which says where secrets and
// paths are. Every fault on the way is traced back to a node.
package job

import (
	"errors"
	"strings"

	"github.com/bucketline/bucketline/host/action"
	"github.com/bucketline/bucketline/host/batch"
	"github.com/bucketline/bucketline/host/decode"
	"github.com/bucketline/bucketline/host/plan"
	"github.com/bucketline/bucketline/host/trigger"
	"github.com/bucketline/bucketline/host/worker"
	"github.com/bucketline/bucketline/sdk/option"
)

// A Job is checked and compiled, as far as that is possible without starting its plugins.
type Job struct {
	Name        string
	Description string
	Tags        []string
	Metrics     bool
	Input       Input
	Actions     *action.Chain
	Outputs     []Output
	// DeadLetter is nil when rejected events stay in NATS.
	DeadLetter *Output
	// ReadsMessage says that a template uses ${msg|...}.
	ReadsMessage bool
	// Files lists the files that travel with the job, as it writes them.
	Files []string
	// LiteralSecrets are the secrets written out in the job, which keep it from being deployed.
	LiteralSecrets []Problem

	file   string
	root   *node
	hidden redactor
	needs  []need
}

// An Input is where a job reads, and how.
type Input struct {
	// Path is its place in the job, for [Job.Locate]: "input.s3".
	Path   string
	Plugin string
	// PluginOptions is JSON, with secrets filled in and paths made absolute.
	PluginOptions []byte
	Plan          plan.Options
	Read          worker.InputOptions
	Decoder       *decode.Decoder
	When          trigger.Options
	// Digest changes when the section does, but not with its schedule or the values of its secrets.
	Digest string
}

// An Output is where a job writes, and how. Its fields are as those of [Input].
type Output struct {
	// Path is "output.s3", "output.1.s3" or "dead-letter.s3".
	Path          string
	Plugin        string
	PluginOptions []byte
	// StorableOptions is PluginOptions without the values of secrets. See [Secrets.Fill].
	StorableOptions []byte
	Batch           batch.Options
	Write           worker.OutputOptions
	Digest          string
}

// Locate turns the [*option.Error] in err, whose path starts at the dotted path
// given, into [*Problems]. Any other error comes back as it is.
func (j *Job) Locate(path string, err error) error {
	if !errors.As(err, new(*option.Error)) {
		return err
	}
	r := report{file: j.file}
	base, _ := j.root.find(strings.Split(path, "."))
	r.locate(base, err, j.hidden)
	return r.err()
}

// Redact returns text with [secret] in place of each of the job's secrets.
func (j *Job) Redact(text string) string { return j.hidden.redact(text) }
