package worker

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"io"
	"slices"
	"time"

	"github.com/bucketline/bucketline/host/batch"
	"github.com/bucketline/bucketline/host/event"
	"github.com/bucketline/bucketline/host/ledger"
	"github.com/bucketline/bucketline/host/metrics"
	"github.com/bucketline/bucketline/host/retry"
	"github.com/bucketline/bucketline/sdk"
)

// A destination takes one output's bodies to its sink, for one pass. It implements batch.Destination.
type destination struct {
	*pass
	output *Output
}

func targetOf(object batch.Object) sdk.Target {
	return sdk.Target{
		Key: object.Key, WriteID: rand.Text(), Unique: object.Unique, Overwrite: object.Overwrite, SizeLimit: object.SizeLimit,
		ContentType: object.ContentType, ContentEncoding: object.ContentEncoding, Metadata: object.Metadata, Values: object.Values,
	}
}

func (d destination) Put(ctx context.Context, object batch.Object, body io.Reader) error {
	if d.dry {
		_, err := io.Copy(io.Discard, body)
		return err
	}
	err := d.claimKey(ctx, object)
	if err == nil {
		err = d.store(ctx, object, body)
	}
	if refusal(err) {
		// Only a body's end shows whose events it holds.
		if _, err := io.Copy(io.Discard, body); err != nil {
			return err
		}
	}
	return d.blameSources(object, err)
}

func refusal(err error) bool { return errors.Is(err, sdk.ErrExists) || errors.Is(err, sdk.ErrData) }

// blameSources sets aside the objects whose events are in a body that the sink will never take.
func (d destination) blameSources(object batch.Object, err error) error {
	if !refusal(err) {
		return err
	}
	d.block(object.Sources(), err)
	return nil
}

// A literalKey is a key without a GUID, in one store.
type literalKey struct{ place, key string }

// claimKey keeps two batches from replacing each other, in this task or in two.
func (d destination) claimKey(ctx context.Context, object batch.Object) error {
	if object.Unique || object.Key == "" {
		return nil
	}
	location := d.output.Sink.Location
	literal := literalKey{place: location.Server, key: location.URL + object.Key}
	d.mu.Lock()
	taken := d.literal[literal]
	d.literal[literal] = true
	d.mu.Unlock()
	if taken {
		return sdk.ErrExists.Errorf("two batches have the key %q, and neither may replace the other; "+
			"keep the GUID, put ${stat|_BATCH_NUMBER} in the name, or make batches larger", object.Key)
	}
	return d.attempt.ClaimKey(ctx, literal.place, literal.key)
}

func (d destination) Post(ctx context.Context, object batch.Object, body []byte) error {
	target := targetOf(object)
	return d.blameSources(object, d.deliver(ctx, len(body), func(ctx context.Context) error { return d.output.Sink.Write(ctx, target, bytes.NewReader(body)) }))
}

func (d destination) Delete(ctx context.Context, keys []string) error {
	return d.deliver(ctx, 0, func(ctx context.Context) error { return d.output.Sink.Delete(ctx, keys) })
}

func (d destination) Send(ctx context.Context, messages []batch.Message) error {
	events, size := make([]sdk.Event, len(messages)), 0
	for i, message := range messages {
		events[i] = sdk.Event{Data: message.Data, Values: message.Values}
		size += len(message.Data)
	}
	var refusals []sdk.Refusal
	err := d.deliver(ctx, size, func(ctx context.Context) (err error) {
		refusals, err = d.output.Sink.Send(ctx, events)
		return err
	})
	for _, refusal := range refusals {
		if err == nil {
			err = d.refused(ctx, messages[refusal.Index], d.output.Record.Name+": "+refusal.Reason)
		}
	}
	return err
}

func (d destination) refused(ctx context.Context, message batch.Message, reason string) error {
	if d.output == d.DeadLetter {
		d.rejects.failObject(message.Origin, "a rejected event was refused by the "+reason)
		return nil
	}
	d.countEvents(message.Origin, ledger.Counts{Written: -1, Rejected: 1})
	return d.rejects.add(ctx, message.Origin, event.Rejection{Position: message.Position, Reason: reason, Text: slices.Clone(message.Data)})
}

// deliver makes a call whose effect cannot be taken back.
func (d destination) deliver(ctx context.Context, size int, call func(context.Context) error) error {
	if d.dry {
		return nil
	}
	err := d.output.Policy.Do(ctx, func(ctx context.Context, _ *retry.Watchdog) error {
		defer d.Input.Figures.Since(metrics.Upload, time.Now())
		return call(ctx)
	})
	if err == nil {
		d.count(ledger.Counts{BytesOut: int64(size)})
	}
	return err
}
