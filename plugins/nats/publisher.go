package nats

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/bucketline/bucketline/sdk"
)

const (
	// window is the most messages of one Send that await their acknowledgement.
	window        = 1024
	lookupTimeout = 2 * time.Second
	// tooLargeForStream is the server's code for a message over the stream's max_msg_size.
	tooLargeForStream jetstream.ErrorCode = 10054
)

type publisher struct {
	config  Config
	subject subject

	mu   sync.Mutex
	conn *connection
}

// Placeholders implements [sdk.Templater].
func (p *publisher) Placeholders() []string { return p.subject.text.Placeholders() }

func (p *publisher) connect() (_ *connection, err error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.conn == nil || p.conn.alive.Err() != nil {
		p.conn, err = dial(p.config)
	}
	return p.conn, err
}

// Send implements [sdk.Sender].
func (p *publisher) Send(ctx context.Context, events []sdk.Event) ([]sdk.Refusal, error) {
	conn, err := p.connect()
	if err != nil {
		return nil, err
	}
	d := delivery{connection: conn, subject: p.subject, lookups: map[string]error{}}
	acks := make([]jetstream.PubAckFuture, len(events))
	for i := range len(events) + window {
		if i < len(events) {
			if acks[i], err = d.publish(i, events[i]); err != nil {
				return nil, err
			}
		}
		if oldest := i - window; oldest >= 0 && acks[oldest] != nil {
			if err := d.await(ctx, oldest, acks[oldest]); err != nil {
				return nil, err
			}
		}
	}
	return d.refusals, nil
}

// A delivery is one call of Send.
type delivery struct {
	*connection
	subject  subject
	refusals []sdk.Refusal
	// lookups holds the outcome of asking for each subject's stream.
	lookups map[string]error
}

func (d *delivery) refuse(index int, format string, args ...any) {
	d.refusals = append(d.refusals, sdk.Refusal{Index: index, Reason: fmt.Sprintf(format, args...)})
}

// publish gives no future for an event that it refuses.
func (d *delivery) publish(index int, event sdk.Event) (jetstream.PubAckFuture, error) {
	subject, err := d.subject.fill(event.Values)
	if err != nil {
		d.refuse(index, "%v", err)
		return nil, nil
	}
	ack, err := d.PublishAsync(subject, event.Data)
	switch {
	case errors.Is(err, nats.ErrMaxPayload):
		d.refuse(index, "the event has %d bytes, over the server's max_payload of %d", len(event.Data), d.Conn().MaxPayload())
	case err != nil:
		return nil, d.failed(err)
	}
	return ack, nil
}

func (d *delivery) await(ctx context.Context, index int, ack jetstream.PubAckFuture) error {
	var err error
	select {
	case <-ack.Ok():
		return nil
	case <-ctx.Done():
		return ctx.Err()
	case <-d.alive.Done():
		return context.Cause(d.alive)
	case err = <-ack.Err():
	}
	if api, ok := errors.AsType[*jetstream.APIError](err); ok && api.ErrorCode == tooLargeForStream {
		d.refuse(index, "the event has %d bytes, over the stream's max_msg_size", len(ack.Msg().Data))
		return nil
	}
	if !errors.Is(err, jetstream.ErrNoStreamResponse) && !errors.Is(err, jetstream.ErrAsyncPublishTimeout) {
		return d.failed(err)
	}

	// A stream that is choosing a leader is as silent as one that does not exist.
	switch all := d.lookUp(ctx, d.subject.pattern); {
	case errors.Is(all, jetstream.ErrStreamNotFound):
		return sdk.ErrConfig.Errorf("no JetStream stream at %s takes the subject %s; create one first", d.servers, d.subject.pattern)
	case errors.Is(all, jetstream.ErrJetStreamNotEnabled), errors.Is(all, jetstream.ErrJetStreamNotEnabledForAccount), errors.Is(all, nats.ErrNoResponders):
		return fmt.Errorf("JetStream is not running at %s", d.servers)
	case all == nil && errors.Is(d.lookUp(ctx, ack.Msg().Subject), jetstream.ErrStreamNotFound):
		d.refuse(index, "no JetStream stream takes this event's subject")
		return nil
	}
	return d.failed(err)
}

func (d *delivery) lookUp(ctx context.Context, subject string) error {
	err, known := d.lookups[subject]
	if !known {
		ctx, cancel := context.WithTimeout(ctx, lookupTimeout)
		defer cancel()
		_, err = d.StreamNameBySubject(ctx, subject)
		d.lookups[subject] = err
	}
	return err
}

func (d *delivery) failed(err error) error {
	if cause := context.Cause(d.alive); cause != nil {
		return cause
	}
	return fmt.Errorf("cannot publish to %s at %s: %s", d.subject.pattern, d.servers, plain(err))
}
