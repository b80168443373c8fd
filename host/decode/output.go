package decode

import (
	"bytes"
	"fmt"

	"github.com/bucketline/bucketline/host/event"
	"github.com/bucketline/bucketline/sdk/option"
)

// An output gathers records in batches. After its first error it emits nothing more, so the
// readers need not check at every record, and half a line from a cut stream goes nowhere.
type output struct {
	batches Batches
	maxSize int
	// member names the file being read, in a zip archive that has several.
	member  string
	current *event.Batch
	err     error
}

// batch returns the batch being filled.
func (o *output) batch() *event.Batch {
	if o.current == nil {
		o.current = o.batches.Next()
	}
	return o.current
}

// add copies a record of JSON text to the batch.
func (o *output) add(at event.Position, json []byte) {
	if len(json) > o.maxSize {
		o.rejectOversized(at)
		return
	}
	o.extend(at, append(o.batch().Text, json...))
}

// extend takes the batch's text with one more record appended to it.
func (o *output) extend(at event.Position, text []byte) {
	b := o.current
	b.AddRecord(len(b.Text), len(text)-len(b.Text), at)
	b.Text = text
	o.flushIfFull()
}

func (o *output) reject(at event.Position, reason string, text []byte) {
	if o.member != "" {
		reason = fmt.Sprintf("zip member %q: %s", o.member, reason)
	}
	if len(text) > o.maxSize {
		text = nil
	}
	b := o.batch()
	b.Rejected = append(b.Rejected, event.Rejection{Position: at, Reason: reason, Text: bytes.Clone(text)})
	if len(text) > largeRejection {
		o.flush()
	}
	o.flushIfFull()
}

// largeRejection is the size from which a rejection fills a batch, which counts them but does not weigh them.
const largeRejection = 16 << 10

func (o *output) rejectOversized(at event.Position) {
	o.reject(at, "the record is larger than max-record-size, "+option.Size(o.maxSize).String(), nil)
}

func (o *output) flushIfFull() {
	if o.current != nil && o.current.Full() {
		o.flush()
	}
}

func (o *output) flush() {
	switch {
	case o.current == nil:
	case o.err != nil:
		o.current.Reset(o.current.Origin)
	default:
		o.err = o.batches.Emit(o.current)
		o.current = nil
		if o.err != nil {
			o.current = new(event.Batch) // for what the reader has in hand
		}
	}
}

func (o *output) fail(err error) {
	if o.err == nil {
		o.err = err
	}
}
