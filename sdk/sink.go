package sdk

import (
	"context"
	"io"
)

// A Stager is a sink that writes in two steps, which makes delivery exactly once.
// Its methods are called concurrently, and the steps of one write may reach
// different processes.
type Stager interface {
	// Stage stores the whole body where no reader sees it. If reading the body fails, it
	// leaves nothing behind. It fails with [ErrExists] if the key is taken and the
	// target is neither Unique nor marked Overwrite.
	Stage(ctx context.Context, target Target, body io.Reader) (Receipt, error)

	// Publish makes a staged body visible, whole, and succeeds if it already is.
	// It fails with [ErrExists] if another object has taken the key, and with
	// [ErrGone] if the staged body is lost.
	Publish(ctx context.Context, target Target, receipt Receipt) error

	// Discard drops a staged body, and succeeds if there is none. It never removes
	// a published one. The receipt is empty if the writer died before it had one.
	Discard(ctx context.Context, target Target, receipt Receipt) error
}

// A Writer is a sink that delivers a body in one step, at least once. Write is
// called concurrently, and returns when the body is safe at its destination.
type Writer interface {
	Write(ctx context.Context, target Target, body io.Reader) error
}

// A Sender is a sink that delivers separate events, at least once. Send is called
// concurrently, and returns when each event is either acknowledged or refused.
type Sender interface {
	Send(ctx context.Context, events []Event) ([]Refusal, error)
}

// A Deleter is a sink that supports "mode: delete".
type Deleter interface {
	// Delete removes at most 1,000 objects. A missing one counts as removed.
	Delete(ctx context.Context, keys []string) error
}

// A Templater is a sink with options that depend on the event, such as the subject
// "logs.${app}". The host fills each placeholder, and passes the results in the
// same order as the Values of a [Target] or an [Event]. They are untrusted text.
type Templater interface {
	Placeholders() []string
}

// A Target is what a body is to become.
type Target struct {
	// Key is empty for a stream sink.
	Key string
	// WriteID is letters and digits that name this write and no other.
	WriteID string
	// Unique says that the key holds a GUID, so nothing else can be there.
	Unique bool
	// Overwrite says that an existing object may be replaced.
	Overwrite bool
	// SizeLimit is the most bytes that the body is expected to hold, or 0.
	SizeLimit   int64
	ContentType string
	// ContentEncoding is "gzip" or "zstd" when a stream sink's body is compressed.
	ContentEncoding string
	Metadata        map[string]string
	// Values fill a [Templater]'s placeholders.
	Values []string
}

// A Receipt is all that Publish needs to find a staged body. It is kept in NATS,
// so it should be small and must hold no secret.
type Receipt []byte

// An Event is one event for a [Sender]: JSON, unless the job names an input-field.
type Event struct {
	Data []byte
	// Values fill a [Templater]'s placeholders.
	Values []string
}

// A Refusal names an event that the service will never take.
type Refusal struct {
	// Index is the event's place in the call to Send.
	Index  int
	Reason string
}
