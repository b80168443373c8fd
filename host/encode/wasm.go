package encode

import (
	"bytes"
	"context"
	"errors"
	"io"

	"github.com/bucketline/bucketline/host/wasm"
)

// heldBody is the largest body that a module gets in one call. Many small bodies
// then share a few processes, where each stream would hold one of its own.
const heldBody = 2 << 20

var errAborted = errors.New("the body was dropped")

// Modules lists the preprocessors' modules.
func (c *Chain) Modules() []*wasm.Module { return c.modules }

func (c *Chain) addModule(options wasm.Options) error {
	module, err := wasm.Load(options, wasm.Output)
	if err != nil {
		return err
	}
	c.modules = append(c.modules, module)
	// Nothing is known of what a module writes, so the body keeps its description.
	c.filters = append(c.filters, filter{newWriter: func(w io.Writer, limits Limits) Writer {
		ctx, cancel := context.WithCancel(limits.Context)
		return &moduleWriter{module: module, ctx: ctx, cancel: cancel, subject: limits.Subject, out: w}
	}})
	return nil
}

// A moduleWriter takes one body through a module.
type moduleWriter struct {
	module  *wasm.Module
	ctx     context.Context
	cancel  context.CancelFunc
	subject string
	out     io.Writer

	held []byte
	// These are set once the body streams. err is known when done is closed.
	pipe *io.PipeWriter
	done chan struct{}
	err  error
}

func (m *moduleWriter) Write(p []byte) (int, error) {
	if m.pipe == nil && len(m.held)+len(p) <= heldBody {
		m.held = append(m.held, p...)
		return len(p), nil
	}
	if m.pipe == nil {
		m.startStreaming()
	}
	return m.pipe.Write(p)
}

func (m *moduleWriter) startStreaming() {
	reader, writer := io.Pipe()
	stream := m.module.Open(m.ctx, m.subject, io.MultiReader(bytes.NewReader(m.held), reader))
	m.pipe, m.done, m.held = writer, make(chan struct{}), nil
	go func() {
		defer close(m.done)
		defer stream.Close()
		_, m.err = io.Copy(m.out, stream)
		reader.CloseWithError(m.err)
	}()
}

func (m *moduleWriter) Close() error {
	defer m.cancel()
	if m.pipe != nil {
		m.pipe.Close()
		<-m.done
		return m.err
	}
	var answer bytes.Buffer
	if err := m.module.Call(m.ctx, m.subject, m.held, &answer); err != nil {
		return err
	}
	_, err := answer.WriteTo(m.out)
	return err
}

func (m *moduleWriter) Abort() {
	m.cancel()
	if m.pipe != nil {
		m.pipe.CloseWithError(errAborted)
		<-m.done
	}
}
