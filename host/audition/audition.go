// Package audition runs a module on one file as a job would, and measures it.
package audition

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"time"

	"github.com/bucketline/bucketline/host/action"
	"github.com/bucketline/bucketline/host/decode"
	"github.com/bucketline/bucketline/host/event"
	"github.com/bucketline/bucketline/host/run"
	"github.com/bucketline/bucketline/host/wasm"
	"github.com/bucketline/bucketline/sdk/option"
)

// A Candidate is a module in its role.
type Candidate struct {
	*wasm.Module
	// chain is nil for a preprocessor.
	chain    *action.Chain
	loadTime time.Duration
}

// A Report is what a module did with a file.
type Report struct {
	// Events is nil for a preprocessor.
	Events   *run.Events `json:"events,omitempty"`
	BytesIn  int64       `json:"bytes-in"`
	BytesOut int64       `json:"bytes-out"`
	// Seconds leaves out showing the output. For an action it includes parsing the events.
	Seconds     float64 `json:"seconds"`
	LoadSeconds float64 `json:"load-seconds"`
	Memory      int64   `json:"memory"`
}

// Load checks and compiles a module.
func Load(options wasm.Options, role wasm.Role, log *slog.Logger) (c Candidate, err error) {
	start := time.Now()
	switch role {
	case wasm.Action:
		if c.chain, err = action.Compile([]action.Options{{WASM: &action.WASM{Options: options}}}); err == nil {
			c.Module = c.chain.Modules()[0]
		}
	case wasm.Input, wasm.Output:
		c.Module, err = wasm.Load(options, role)
	default:
		return c, fmt.Errorf("a module is an action, an input or an output, not %q", role)
	}
	if err != nil {
		return c, errors.New(option.Errors(err)[0].Message) // There is no job for its path to point into.
	}
	c.LogTo(log)
	c.loadTime = time.Since(start)
	return c, nil
}

// Run writes what the module makes of a file to out. A preprocessor gets the file's
// bytes as they are, and an action the events that a job would find in them.
func (c Candidate) Run(ctx context.Context, name string, file io.Reader, out io.Writer, rejected func(event.Rejection)) (Report, error) {
	t := &trial{ctx: ctx, name: name, file: file, out: out, rejected: rejected}
	var err error
	if c.chain != nil {
		err = t.act(c.chain)
	} else {
		err = t.stream(c.Module)
	}
	t.Seconds, t.LoadSeconds, t.Memory = max(t.spent, time.Microsecond).Seconds(), c.loadTime.Seconds(), c.PeakMemory()
	return t.Report, err
}

// A trial is the state of one Run.
type trial struct {
	Report
	ctx      context.Context
	name     string
	file     io.Reader
	out      io.Writer
	rejected func(event.Rejection)
	spent    time.Duration

	runner *action.Runner
	batch  event.Batch
	lines  []byte
}

func (t *trial) stream(module *wasm.Module) error {
	stream := module.Open(t.ctx, t.name, t)
	defer stream.Close()
	start := time.Now()
	_, err := io.Copy(t, stream)
	t.spent += time.Since(start)
	return err
}

func (t *trial) Read(p []byte) (int, error) {
	n, err := t.file.Read(p)
	t.BytesIn += int64(n)
	return n, err
}

// Write shows output, in time that does not count.
func (t *trial) Write(p []byte) (int, error) {
	start := time.Now()
	n, err := t.out.Write(p)
	t.BytesOut += int64(n)
	t.spent -= time.Since(start)
	return n, err
}

func (t *trial) act(chain *action.Chain) error {
	decoder, err := decode.New(decode.Options{})
	if err != nil {
		return err
	}
	t.runner, t.Events = chain.NewRunner(), new(run.Events)
	return decoder.Decode(t.ctx, t.name, t.file, t)
}

// Next implements decode.Batches.
func (t *trial) Next() *event.Batch {
	t.batch.Reset(&event.Origin{Key: t.name})
	return &t.batch
}

// Emit implements decode.Batches.
func (t *trial) Emit(batch *event.Batch) error {
	start := time.Now()
	t.lines = t.lines[:0]
	counts, err := t.runner.Run(t.ctx, batch, t)
	if err == nil {
		_, err = t.Write(t.lines)
	}
	t.spent += time.Since(start)
	t.BytesIn += int64(len(batch.Text))
	t.Events.In += counts.In
	t.Events.Added += counts.Added
	t.Events.Dropped += counts.Dropped
	return err
}

// Accept implements action.Receiver.
func (t *trial) Accept(e *event.Event) {
	t.Events.Written++
	t.lines = append(e.AppendJSON(t.lines), '\n')
}

// Reject implements action.Receiver.
func (t *trial) Reject(rejection event.Rejection) {
	t.Events.Rejected++
	t.rejected(rejection)
}
