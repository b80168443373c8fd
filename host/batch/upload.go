package batch

import (
	"bufio"
	"context"
	"errors"
	"io"
	"sync/atomic"

	"github.com/bucketline/bucketline/host/encode"
)

var errUnread = errors.New("the output stopped reading an object before its end")

// An upload is a Put that reads its body while that is being encoded.
type upload struct {
	body    *body
	encoder encode.Writer
	// buffer spares the pipe a hand-over for each event when nothing compresses them.
	buffer *bufio.Writer
	pipe   *io.PipeWriter
	// aborted says that the Put is meant to fail.
	aborted atomic.Bool
	done    chan struct{}
}

func (c *bodyCarrier) startUpload(body *body) *upload {
	reader, writer := io.Pipe()
	u := &upload{body: body, buffer: bufio.NewWriterSize(writer, 64<<10), pipe: writer, done: make(chan struct{})}
	u.encoder = c.newEncoder(u.buffer, body)
	go func() {
		defer close(u.done)
		stop := context.AfterFunc(c.ctx, func() { writer.CloseWithError(context.Cause(c.ctx)) })
		defer stop()
		if err := c.destination.Put(c.ctx, body.object, reader); err != nil && !u.aborted.Load() {
			c.fail(body.blame(err))
		}
		reader.CloseWithError(errUnread)
	}()
	return u
}

// finish ends the body and waits for the Put.
func (u *upload) finish() error {
	err := u.body.writeEnd(u.encoder)
	if err == nil {
		err = u.buffer.Flush()
	}
	u.end(err)
	<-u.done
	return err
}

// abort fails the body and waits for the Put.
func (u *upload) abort(cause error) {
	u.end(cause)
	u.encoder.Abort()
	<-u.done
}

func (u *upload) end(cause error) {
	u.aborted.Store(cause != nil)
	u.pipe.CloseWithError(cause)
}
