package worker

import (
	"context"
	"slices"

	"github.com/bucketline/bucketline/host/action"
	"github.com/bucketline/bucketline/host/batch"
	"github.com/bucketline/bucketline/host/decode"
	"github.com/bucketline/bucketline/host/event"
	"github.com/bucketline/bucketline/host/ledger"
	"github.com/bucketline/bucketline/host/metrics"
	"github.com/bucketline/bucketline/host/plugin"
	"github.com/bucketline/bucketline/host/retry"
	"github.com/bucketline/bucketline/sdk"
)

// A Pipeline is a job with its plugins running.
type Pipeline struct {
	Input   Input
	Actions *action.Chain
	Outputs []*Output
	// DeadLetter is nil when rejects are kept in the ledger.
	DeadLetter *Output
	// Reopen starts an output that the job had when a task staged to it.
	Reopen func(context.Context, ledger.Sink) (*Output, error)
}

// An Input is a job's source, and how its objects become events.
type Input struct {
	InputOptions
	Source *plugin.Instance
	// URL is the source's, without secrets.
	URL     string
	Policy  retry.Policy
	Decoder *decode.Decoder
	// ListOnly gives one event for each object, which is not read.
	ListOnly bool
	// Digest stands for the input's options.
	Digest string
	// Figures is nil where nothing is measured.
	Figures *metrics.Job
}

// An Output is one of a job's sinks, and how events become its bodies.
type Output struct {
	// Record is what the ledger keeps of the output.
	Record    ledger.Sink
	Sink      *plugin.Instance
	Policy    retry.Policy
	Layout    *batch.Layout
	Condition event.Condition
}

func (o *Output) stages() bool { return o.Sink.Description.Sink.Kind == sdk.KindStaged }

func (p *Pipeline) stages() bool { return slices.ContainsFunc(p.sinks(), (*Output).stages) }

// indivisible reports whether an output gives many objects one literal name. That
// can be written only once, so a task cannot leave some of them for later.
func (p *Pipeline) indivisible() bool {
	return slices.ContainsFunc(p.sinks(), func(o *Output) bool { return o.Layout.Literal() && !o.Layout.Document() })
}

// sinks lists the outputs, and after them the dead letter.
func (p *Pipeline) sinks() []*Output {
	if p.DeadLetter == nil {
		return p.Outputs
	}
	return append(slices.Clip(p.Outputs), p.DeadLetter)
}

// current gives the output that a task has on record, or nil if the job no longer has it.
func (p *Pipeline) current(sink ledger.Sink) *Output {
	for _, output := range p.sinks() {
		if output.Record.Name == sink.Name && output.Record.URL == sink.URL {
			return output
		}
	}
	return nil
}
