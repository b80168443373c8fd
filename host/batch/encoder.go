package batch

import (
	"cmp"
	"errors"
	"io"

	"github.com/bucketline/bucketline/host/encode"
	"github.com/bucketline/bucketline/host/wasm"
)

// Modules lists the modules among the output's preprocessors.
func (l *Layout) Modules() []*wasm.Module { return l.chain.Modules() }

// newEncoder returns the writer that encodes a body into w.
func (c *bodyCarrier) newEncoder(w io.Writer, body *body) encode.Writer {
	limits := c.limits
	limits.Context, limits.Subject = c.ctx, cmp.Or(body.object.Key, "the output")
	return bodyEncoder{c.layout.chain.NewWriter(w, limits), body}
}

// A bodyEncoder makes a module's failure that of its body.
type bodyEncoder struct {
	encode.Writer
	body *body
}

func (e bodyEncoder) Write(p []byte) (int, error) {
	n, err := e.Writer.Write(p)
	return n, e.blame(err)
}

func (e bodyEncoder) Close() error { return e.blame(e.Writer.Close()) }

func (e bodyEncoder) blame(err error) error {
	if failure, ok := errors.AsType[*wasm.Failure](err); ok {
		return e.body.blame(failure)
	}
	return err
}
