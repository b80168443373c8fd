// Package print writes events to the standard output of the host.
package print

import (
	"bytes"
	"context"
	"errors"
	"io"
	"io/fs"
	"sync"

	"github.com/bucketline/bucketline/sdk"
)

// Plugin describes the print output.
func Plugin() sdk.Plugin {
	return sdk.Plugin{
		Name:    "print",
		Summary: "Events on standard output.",
		Output: sdk.StreamOutput(func(context.Context, Config) (*printer, error) {
			return &printer{out: sdk.Stdout()}, nil
		}),
	}
}

// Config holds the options of the output. It has none.
type Config struct{}

type printer struct {
	mu  sync.Mutex
	out io.Writer
}

var buffers = sync.Pool{New: func() any { return new(bytes.Buffer) }}

// Write implements [sdk.Writer]. It prints a body only once it has all of it, so
// bodies never interleave and a failed one leaves no half line.
func (p *printer) Write(_ context.Context, _ sdk.Target, body io.Reader) error {
	buffer := buffers.Get().(*bytes.Buffer)
	defer buffers.Put(buffer)
	buffer.Reset()
	if _, err := buffer.ReadFrom(body); err != nil {
		return err
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if _, err := p.out.Write(buffer.Bytes()); err != nil {
		if inFile, ok := errors.AsType[*fs.PathError](err); ok {
			err = inFile.Err // The file's name means nothing to the user.
		}
		// A closed pipe or a full disk stays so, and another try would repeat what did get out.
		return sdk.ErrConfig.Errorf("cannot write to standard output: %w", err)
	}
	return nil
}
