package batch

import (
	"context"
	"io"

	"github.com/bucketline/bucketline/host/event"
)

// A Kind is what a sink takes.
type Kind int

// The kinds of sink.
const (
	// Objects are named bodies of any size.
	Objects Kind = iota
	// Stream is small bodies without names.
	Stream
	// Events are separate events.
	Events
)

// A Sink is what a [Layout] must know besides its options.
type Sink struct {
	Kind Kind
	// Placeholders, such as "${app}", are filled from each event for the sink.
	Placeholders []string
	// MaxSegment is the most bytes between two slashes of a key, or 0 for any number.
	MaxSegment int
	// Binary says that the job copies whole objects and has no events.
	Binary bool
	// Job is the job's name. Each GUID carries a mark of it, so that [Layout.Owns]
	// does not claim what another job wrote under the same name.
	Job string
}

// A Destination takes what a [Writer] makes. It keeps no body and no message
// beyond the call.
type Destination interface {
	// Put streams one object and returns when the sink has it. It is called
	// concurrently. A body that fails aborts the object. A binary copy to a stream
	// sink is also a Put, with no key.
	Put(ctx context.Context, object Object, body io.Reader) error
	// Post delivers one small body to a stream sink.
	Post(ctx context.Context, object Object, body []byte) error
	// Send delivers events to an events sink.
	Send(ctx context.Context, messages []Message) error
	// Delete takes at most 1,000 keys, which it may keep.
	Delete(ctx context.Context, keys []string) error
}

// An Object is what a body is to become.
type Object struct {
	Key string
	// Unique says that the key holds a GUID.
	Unique    bool
	Overwrite bool
	// SizeLimit is the most bytes that the body is expected to hold, or 0 if unknown.
	SizeLimit       int64
	ContentType     string
	ContentEncoding string
	Metadata        map[string]string
	// Values fill the sink's placeholders.
	Values []string
	// Sources gives the Origin.Index of each input that has events in the body. It
	// may be called once the body has been read to its end.
	Sources func() []int
}

// A Message is one event for an events sink.
type Message struct {
	Data []byte
	// Values fill the sink's placeholders.
	Values   []string
	Origin   *event.Origin
	Position event.Position
}

// Counters are an output's numbers, which all workers share.
type Counters interface {
	// NextBatch returns a number that it has not returned before.
	NextBatch(ctx context.Context) (int64, error)
	// SchemaNumber takes "path:type" texts, and rises when one of them is new.
	SchemaNumber(ctx context.Context, fields []string) (int64, error)
}

// Limits bounds what one [Writer] may use.
type Limits struct {
	Memory int64
}

// A PutError is an object, or a stream's body, that could not be written.
type PutError struct {
	Key string
	// Sources holds the Origin.Index of each input that has events in the object.
	Sources []int
	// Unfit says that the inputs give no valid name or frame, so the destination was not asked.
	Unfit bool
	Err   error
}

func (e *PutError) Error() string { return e.Err.Error() }
func (e *PutError) Unwrap() error { return e.Err }
