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

// maxHeld is more than any ordinary batch of events. A binary copy can have any size.
const maxHeld = 10 << 20

// Write implements [sdk.Writer]. It prints a batch only once it has all of it, so
// batches never interleave and a failed one leaves no half line.
func (p *printer) Write(_ context.Context, _ sdk.Target, body io.Reader) error {
	buffer := buffers.Get().(*bytes.Buffer)
	defer buffers.Put(buffer)
	buffer.Reset()
	if _, err := buffer.ReadFrom(io.LimitReader(body, maxHeld)); err != nil {
		return err
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	held, err := buffer.WriteTo(stdout{p.out})
	if err == nil && held == maxHeld {
		_, err = io.Copy(stdout{p.out}, body)
	}
	return err
}

// stdout's errors stop the run: a closed pipe or a full disk stays so, and another
// try would repeat what did get out.
type stdout struct{ out io.Writer }

func (s stdout) Write(data []byte) (int, error) {
	n, err := s.out.Write(data)
	if inFile, ok := errors.AsType[*fs.PathError](err); ok {
		err = inFile.Err // The file's name means nothing to the user.
	}
	if err != nil {
		return n, sdk.ErrConfig.Errorf("cannot write to standard output: %w", err)
	}
	return n, nil
}
