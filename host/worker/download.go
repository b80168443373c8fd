package worker

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/bucketline/bucketline/host/metrics"
	"github.com/bucketline/bucketline/host/retry"
	"github.com/bucketline/bucketline/sdk"
)

// A readFailure is a source's failure to give an object, after any retries.
type readFailure struct{ error }

func (f readFailure) Unwrap() error { return f.error }

// A download reads one pinned object, and resumes where it stopped after a fault.
type download struct {
	ctx    context.Context
	input  *Input
	object sdk.Object

	offset int64
	// failures counts those since the last progress.
	failures int
	body     io.ReadCloser
	dog      *retry.Watchdog
	err      error
}

func (d *download) Read(p []byte) (n int, err error) {
	for n == 0 && d.err == nil && len(p) > 0 {
		n, err = d.readOnce(p)
		if d.offset += int64(n); n > 0 {
			d.failures = 0
		}
		if err != nil {
			d.Close()
			d.err = d.judge(err)
		}
	}
	if n > 0 {
		return n, nil
	}
	return 0, d.err
}

func (d *download) readOnce(p []byte) (n int, err error) {
	defer d.input.Figures.Since(metrics.Download, time.Now())
	if d.dog == nil {
		var ctx context.Context
		ctx, d.dog = d.input.Policy.Watch(d.ctx)
		if d.body, err = d.input.Source.Read(ctx, d.object, d.offset); err != nil {
			return 0, d.dog.Explain(err)
		}
	}
	d.dog.Resume()
	n, err = d.body.Read(p)
	d.dog.Pause()
	return n, d.dog.Explain(err)
}

// judge says how the download ends, or waits and returns nil if it goes on.
func (d *download) judge(err error) error {
	ended := errors.Is(err, io.EOF)
	switch {
	case d.offset > d.object.Size:
		return readFailure{sdk.ErrGone.Errorf("it is longer than it was listed")}
	case d.offset == d.object.Size && (ended || d.offset > 0 && sdk.Passing(err) && d.ctx.Err() == nil):
		return io.EOF
	case ended:
		err = fmt.Errorf("the download ended at byte %d of %d", d.offset, d.object.Size)
	}
	d.failures++
	if err := d.input.Policy.Wait(d.ctx, d.failures, err); err != nil {
		return readFailure{err}
	}
	return nil
}

// Close ends the request that is open.
func (d *download) Close() {
	if d.body != nil {
		d.body.Close()
	}
	if d.dog != nil {
		d.dog.Close()
	}
	d.body, d.dog = nil, nil
}
