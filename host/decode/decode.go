// Package decode turns the bytes of a stored object into batches of JSON text.
//
// Preprocessors peel off compression and archives. What is left is the payload, which is cut
// into records: JSON values, CSV rows or lines. One object is read by one goroutine, so
// JSON is only cut here, and checked by the next stage, which runs on every core.
package decode

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"sync"

	"github.com/bucketline/bucketline/host/event"
	"github.com/bucketline/bucketline/sdk/option"
)

// Batches takes the events of one object.
type Batches interface {
	// Next gives an empty batch with its Origin set.
	Next() *event.Batch
	// Emit takes over a batch. Each is emitted before the next is asked for,
	// except the last one of an object that fails.
	Emit(*event.Batch) error
}

// An Error says that an object is broken: reading it again would not help.
type Error struct{ Reason string }

func (e *Error) Error() string { return e.Reason }

func broken(format string, args ...any) error {
	return &Error{Reason: fmt.Sprintf(format, args...)}
}

// A Decoder reads objects. It is safe for concurrent use.
type Decoder struct {
	options    Options
	charset    charset
	eventsPath []event.Step
	// tell is nil unless the decoder is explaining.
	tell func(stage string)

	// Setting these up costs more than reading a small object does.
	inputs, windows, gzips, zstds sync.Pool
}

// New checks the options and returns their decoder.
func New(options Options) (*Decoder, error) {
	options.PayloadMode = cmp.Or(options.PayloadMode, PayloadAuto)
	options.MaxRecordSize = cmp.Or(options.MaxRecordSize, defaultMaxRecordSize)
	if err := options.check(); err != nil {
		return nil, err
	}
	if options.Preprocessors == nil && options.PayloadMode != PayloadBinary {
		options.Preprocessors = []Preprocessor{{Auto: &struct{}{}}}
	}
	d := &Decoder{options: options}
	var known bool
	if d.charset, known = charsetNamed(cmp.Or(options.Encoding, "utf-8")); !known {
		return nil, option.Errorf("encoding", "unknown encoding %q; use a name such as utf-8, utf-16le, windows-1252 or shift_jis", options.Encoding)
	}
	if options.EventsField != nil {
		var err error
		if d.eventsPath, err = pathToArray(*options.EventsField); err != nil {
			return nil, err
		}
	}
	if err := d.loadModules(); err != nil {
		return nil, err
	}
	return d, nil
}

// Binary reports whether objects are for Copy rather than Decode.
func (d *Decoder) Binary() bool { return d.options.PayloadMode == PayloadBinary }

// Decode sends an object's events to out. After an error, those already sent are not the
// whole object. An *Error blames the object; errors from stored, out, ctx or the temporary
// disk come back so that errors.Is finds them.
func (d *Decoder) Decode(ctx context.Context, key string, stored io.Reader, out Batches) error {
	o := &object{Decoder: d, ctx: ctx, out: output{batches: out, maxSize: int(d.options.MaxRecordSize)}}
	if err := o.read(key, stored); err != nil {
		return err
	}
	o.out.flush()
	return o.out.err
}

// Copy writes an object's bytes to w, after the preprocessors. Its errors are like Decode's.
func (d *Decoder) Copy(ctx context.Context, key string, stored io.Reader, w io.Writer) error {
	o := &object{Decoder: d, ctx: ctx, copyTo: w}
	return o.read(key, stored)
}

// An object is the state of one call of Decode or Copy.
type object struct {
	*Decoder
	ctx    context.Context
	key    string
	out    output
	copyTo io.Writer
	// fault is the first error that the object is not to blame for. It is kept aside,
	// because a decompressor makes a download that failed look like a stream that is cut.
	fault error
}

func (o *object) read(key string, stored io.Reader) error {
	o.key = key
	err := o.preprocess(blameless{stored, o}, layer{name: key, steps: o.options.Preprocessors})
	return cmp.Or(o.fault, err)
}

// errInterrupted stands in for the fault on its way up, since that may itself wrap io.EOF.
var errInterrupted = errors.New("reading was interrupted")

// excuse notes that err, unless it is nil, is not the object's doing.
func (o *object) excuse(err error) error {
	if err == nil {
		return nil
	}
	o.fault = cmp.Or(o.fault, err)
	return errInterrupted
}

// blameless is a reader whose errors are not the object's doing.
type blameless struct {
	io.Reader
	object *object
}

func (b blameless) Read(p []byte) (int, error) {
	n, err := b.Reader.Read(p)
	if err == io.EOF {
		return n, err
	}
	return n, b.object.excuse(err)
}
