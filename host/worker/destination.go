package worker

import (
	"bytes"
	"context"
	"crypto/rand"
	"io"
	"slices"
	"time"

	"github.com/bucketline/bucketline/host/batch"
	"github.com/bucketline/bucketline/host/event"
	"github.com/bucketline/bucketline/host/ledger"
	"github.com/bucketline/bucketline/host/retry"
	"github.com/bucketline/bucketline/sdk"
)

// cleanUpTime is how long a sink has to undo a write that was cut off.
const cleanUpTime = 3 * time.Second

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
	target := targetOf(object)
	if location := d.output.Sink.Location; !target.Unique && target.Key != "" {
		if err := d.attempt.ClaimKey(ctx, location.Server+" "+location.URL, target.Key); err != nil {
			return err
		}
	}
	keep, err := d.intend(ctx, target)
	if err != nil {
		return err
	}
	receipt, err := d.upload(ctx, target, body)
	if err != nil {
		return &stageFault{output: d.output, err: err}
	}
	keep(receipt)
	d.count(ledger.Counts{Outputs: 1})
	return nil
}

// intend puts a write on record before it starts, and returns where its receipt goes.
func (d destination) intend(ctx context.Context, target sdk.Target) (keep func(sdk.Receipt), err error) {
	if !d.output.stages() {
		return func(sdk.Receipt) {}, nil
	}
	staged := ledger.Staged{Sink: d.output.Record.Name, Key: target.Key, WriteID: target.WriteID, Unique: target.Unique, Overwrite: target.Overwrite}
	if err := d.attempt.Intend(ctx, d.output.Record, staged); err != nil {
		return nil, err
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	index := len(d.staged)
	d.staged = append(d.staged, staged)
	return func(receipt sdk.Receipt) {
		d.mu.Lock()
		defer d.mu.Unlock()
		d.staged[index].Receipt = receipt
	}, nil
}

// upload lets the call outlive ctx a little. The body fails at once, and the sink
// cleans up after that better than after a cancelled call.
func (d destination) upload(ctx context.Context, target sdk.Target, body io.Reader) (sdk.Receipt, error) {
	callCtx, dog := d.output.Policy.Watch(context.WithoutCancel(ctx))
	defer dog.Close()
	defer context.AfterFunc(ctx, func() { time.AfterFunc(cleanUpTime, dog.Close) })()
	receipt, err := d.output.Sink.Stage(callCtx, target, watchedBody{body: body, dog: dog})
	return receipt, dog.Explain(err)
}

// A watchedBody stops the watchdog while the sink waits for the host.
type watchedBody struct {
	body io.Reader
	dog  *retry.Watchdog
}

func (b watchedBody) Read(p []byte) (int, error) {
	b.dog.Pause()
	defer b.dog.Resume()
	return b.body.Read(p)
}

func (d destination) Post(ctx context.Context, object batch.Object, body []byte) error {
	target := targetOf(object)
	return d.deliver(ctx, func(ctx context.Context) error { return d.output.Sink.Write(ctx, target, bytes.NewReader(body)) })
}

func (d destination) Delete(ctx context.Context, keys []string) error {
	return d.deliver(ctx, func(ctx context.Context) error { return d.output.Sink.Delete(ctx, keys) })
}

func (d destination) Send(ctx context.Context, messages []batch.Message) error {
	events := make([]sdk.Event, len(messages))
	for i, message := range messages {
		events[i] = sdk.Event{Data: message.Data, Values: message.Values}
	}
	var refusals []sdk.Refusal
	err := d.deliver(ctx, func(ctx context.Context) (err error) {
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
	d.count(ledger.Counts{Written: -1, Rejected: 1})
	return d.rejects.add(ctx, message.Origin, event.Rejection{Position: message.Position, Reason: reason, Text: slices.Clone(message.Data)})
}

// deliver makes a call whose effect cannot be taken back.
func (d destination) deliver(ctx context.Context, call func(context.Context) error) error {
	if d.dry {
		return nil
	}
	return d.output.Policy.Do(ctx, func(ctx context.Context, _ *retry.Watchdog) error { return call(ctx) })
}
