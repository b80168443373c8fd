package splunk

import (
	"context"
	"fmt"
	"net/http"
	"sync"

	"github.com/bucketline/bucketline/sdk"
)

// maxRequestBytes is the most that a request holds before compression.
const maxRequestBytes = 1_000_000

type sender struct {
	envelope
	collector *collector
}

// A delivery is one call of Send.
type delivery struct {
	*sender
	refusals []sdk.Refusal
	// unindexed holds the acknowledgement ids of the requests that were taken.
	unindexed []int64

	// body holds the wrapped events that have yet to be sent.
	body   []byte
	queued []queued
}

// A queued event has its place in the call to Send, and its size in the body.
type queued struct{ place, size int }

var deliveries = sync.Pool{New: func() any { return new(delivery) }}

// Send implements [sdk.Sender].
func (s *sender) Send(ctx context.Context, events []sdk.Event) ([]sdk.Refusal, error) {
	d := deliveries.Get().(*delivery)
	defer deliveries.Put(d)
	*d = delivery{sender: s, body: d.body[:0], queued: d.queued[:0]}

	// A request holds one index, since Splunk does not say reliably which event had a wrong one.
	var indexes []string
	places := map[string][]int{}
	for place, event := range events {
		index := s.index().fill(event)
		if places[index] == nil {
			indexes = append(indexes, index)
		}
		places[index] = append(places[index], place)
	}
	for _, index := range indexes {
		for _, place := range places[index] {
			if err := d.add(ctx, place, events[place]); err != nil {
				return nil, err
			}
		}
		if err := d.flush(ctx, len(d.queued)); err != nil {
			return nil, err
		}
	}
	return d.refusals, s.collector.awaitIndexing(ctx, d.unindexed)
}

// add queues an event, and sends those before it if it does not fit beside them.
func (d *delivery) add(ctx context.Context, place int, event sdk.Event) error {
	body, reason := d.wrap(d.body, event)
	size := len(body) - len(d.body)
	switch {
	case reason != nil:
		d.refuse(place, reason.Error())
	case size > maxRequestBytes:
		d.refuse(place, fmt.Sprintf("the event needs %d bytes, and a request to Splunk holds %d", size, maxRequestBytes))
	default:
		d.body, d.queued = body, append(d.queued, queued{place, size})
		if len(d.body) > maxRequestBytes {
			return d.flush(ctx, len(d.queued)-1)
		}
	}
	return nil
}

// flush sends the first count queued events. After a refusal its requests shrink, and
// then grow again, so that many bad events cost time in proportion to their number.
func (d *delivery) flush(ctx context.Context, count int) error {
	body, rest := d.body, d.queued[:count]
	for take := count; len(rest) > 0; {
		batch := rest[:min(take, len(rest))]
		settled, err := d.send(ctx, body[:sizeOf(batch)], batch)
		if err != nil {
			return err
		}
		body, rest = body[sizeOf(batch[:settled]):], rest[settled:]
		if take = 2 * settled; settled == 0 {
			take = len(batch) / 2
		}
	}
	d.body, d.queued = append(d.body[:0], body...), append(d.queued[:0], d.queued[count:]...)
	return nil
}

// send makes one request, and says how many of its events are now delivered or refused.
// That is none when Splunk refuses one of several without saying which.
func (d *delivery) send(ctx context.Context, body []byte, batch []queued) (settled int, err error) {
	r, err := d.collector.postEvents(ctx, body)
	if err != nil {
		return 0, err
	}
	if r.AckID != nil {
		d.unindexed = append(d.unindexed, *r.AckID)
	}
	switch index := d.index(); {
	case r.accepted():
		return len(batch), nil
	case r.status == http.StatusBadRequest && r.Code == codeIncorrectIndex:
		if index.from == index.to {
			return 0, sdk.ErrConfig.Errorf("%s has no index %q that this token may write to", d.collector, index.text.Fill(nil))
		}
		for _, event := range batch {
			d.refuse(event.place, "Splunk has no index of this event's name that the token may write to")
		}
		return len(batch), nil
	case !r.blamesAnEvent():
		return 0, d.collector.refused(r)
	case r.Invalid != nil && *r.Invalid >= 0 && *r.Invalid < len(batch):
		settled = *r.Invalid + 1
	case len(batch) == 1:
		settled = 1
	default:
		return 0, nil
	}
	d.refuse(batch[settled-1].place, "Splunk answered "+r.String())
	return settled, nil
}

func (d *delivery) refuse(place int, reason string) {
	d.refusals = append(d.refusals, sdk.Refusal{Index: place, Reason: reason})
}

func sizeOf(batch []queued) (size int) {
	for _, event := range batch {
		size += event.size
	}
	return size
}
