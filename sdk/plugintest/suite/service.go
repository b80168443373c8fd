package suite

import (
	"bytes"
	"context"
	"fmt"
	"time"

	pluginv1 "github.com/bucketline/bucketline/proto/bucketline/plugin/v1"
	"github.com/bucketline/bucketline/sdk"
)

// These are the checks of a sink that takes streams or events.

// An event is known by its id, which outlasts any envelope that a sink puts around it.
type event string

func (e event) json() []byte { return fmt.Appendf(nil, `{"bucketline_test":%q}`, e) }

func newEvents(n int) []event {
	events := make([]event, n)
	for i := range events {
		events[i] = event(newID())
	}
	return events
}

func lines(events []event) (body []byte) {
	for _, e := range events {
		body = append(append(body, e.json()...), '\n')
	}
	return body
}

func streamTarget(service *instance) sdk.Target {
	return sdk.Target{WriteID: newID(), ContentType: "application/x-ndjson", Values: valuesFor(service)}
}

// send delivers events in the way that the service takes them.
func send(ctx context.Context, service *instance, events []event) error {
	if service.part.sink.Kind == sdk.KindStream {
		return service.Write(ctx, streamTarget(service), bytes.NewReader(lines(events)))
	}
	var batch []sdk.Event
	for _, e := range events {
		batch = append(batch, sdk.Event{Data: e.json(), Values: valuesFor(service)})
	}
	refusals, err := service.Send(ctx, batch)
	if len(refusals) > 0 {
		return fmt.Errorf("the event %s was refused: %s", batch[refusals[0].Index].Data, refusals[0].Reason)
	}
	return err
}

// wantReceived checks that the service has all of the events, or none of them. If
// the service cannot be seen, the plugin's replies are all there is to check.
func (t *trial) wantReceived(events []event, want bool) error {
	if t.Received == nil {
		return nil
	}
	received, err := t.Received(t.ctx)
	if err != nil {
		return during("asking the service", err)
	}
	for _, e := range events {
		switch got := bytes.Contains(received, []byte(e)); {
		case want && !got:
			return fmt.Errorf("the event %s was acknowledged, but the service does not have it", e.json())
		case got && !want:
			return fmt.Errorf("the service has the event %s, from a write that was cut off", e.json())
		}
	}
	return nil
}

func checkDelivery(t *trial) error {
	var batches [][]event
	for size := range atOnce {
		batches = append(batches, newEvents(1+size))
	}
	return each(batches, func(events []event) error {
		if err := send(t.ctx, t.service, events); err != nil {
			return during("sending", err)
		}
		return t.wantReceived(events, true)
	})
}

func (t *trial) checkCancelledDelivery() error {
	for i := range cancellations {
		if err := t.abandonDelivery(time.Duration(i) * 200 * time.Microsecond); err != nil {
			return during(fmt.Sprintf("after %d cancelled writes", i), err)
		}
	}
	events := newEvents(1)
	if err := send(t.ctx, t.service, events); err != nil {
		return during(fmt.Sprintf("after %d cancelled writes", cancellations), err)
	}
	return t.wantReceived(events, true)
}

// abandonDelivery cancels a body midway. A Send has no midway, so it is cancelled after a delay.
func (t *trial) abandonDelivery(delay time.Duration) error {
	if t.service.part.sink.Kind == sdk.KindStream {
		return abandonWrite(t.ctx, t.service, streamTarget(t.service), bytes.Repeat([]byte("\n"), 2*pluginv1.StreamWindow))
	}
	ctx, cancel := context.WithCancel(t.ctx)
	defer cancel()
	defer time.AfterFunc(delay, cancel).Stop()
	if err := send(ctx, t.service, newEvents(1)); ctx.Err() == nil {
		return err
	}
	return t.ctx.Err()
}
