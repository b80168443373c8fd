package suite

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"strconv"

	pluginv1 "github.com/bucketline/bucketline/proto/bucketline/plugin/v1"
	"github.com/bucketline/bucketline/sdk"
)

func checkWrites(t *trial) error {
	const severalParts = 11<<20 + 1
	var writes []*write
	for i, size := range []int{1, 1000, pluginv1.ChunkSize, severalFrames, severalFrames, severalParts} {
		w := t.newWrite("folder/"+strconv.Itoa(i), randomBytes(size))
		w.Unique = i%2 == 0
		writes = append(writes, w)
	}
	if err := each(writes, t.deliver); err != nil {
		return err
	}
	return each(writes, func(w *write) error { return t.wantStored(w.Key, w.data) })
}

func checkOverwriting(t *trial) error {
	older, newer := t.newWrite("object", randomBytes(2000)), t.newWrite("object", randomBytes(1000))
	newer.Overwrite = true
	return inOrder(
		func() error { return t.deliver(older) },
		func() error { return during("with overwrite set", t.deliver(newer)) },
		func() error { return t.wantStored(newer.Key, newer.data) },
	)
}

// A host that dies leaves a stream with no last frame, and half a body must never pass for a whole one.
func checkCutOffWrites(t *trial) error {
	if t.service != nil {
		events := newEvents(3)
		if err := cutOff(t.ctx, t.service, streamTarget(t.service), lines(events)); err != nil {
			return err
		}
		return t.wantReceived(events, false)
	}
	w := t.newWrite("half", randomBytes(1000))
	if err := cutOff(t.ctx, t.sink, w.Target, w.data); err != nil {
		return err
	}
	return t.wantNothing("after its write was cut off")
}

// cutOff speaks the protocol itself, since the SDK's client would not show the plugin's answer.
func cutOff(ctx context.Context, sink *instance, target sdk.Target, data []byte) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	stream, err := pluginv1.NewPluginServiceClient(sink.conn).Write(ctx)
	if err != nil {
		return err
	}
	header := &pluginv1.Target{Key: target.Key, WriteId: target.WriteID, ContentType: target.ContentType, Values: target.Values}
	_ = stream.Send(&pluginv1.WriteRequest{Target: header, Data: data}) // a failure shows in the reply
	if _, err := stream.CloseAndRecv(); err == nil {
		return errors.New("a write that ended without its last frame succeeded")
	}
	return ctx.Err()
}

// A cancelling body is the end of a body, at which its call is cancelled.
type cancelling struct{ cancel context.CancelFunc }

func (c cancelling) Read([]byte) (int, error) {
	c.cancel()
	return 0, context.Canceled
}

// abandonWrite cancels a write once the plugin has taken some of its body.
func abandonWrite(ctx context.Context, sink *instance, target sdk.Target, data []byte) error {
	call, cancel := context.WithCancel(ctx)
	defer cancel()
	_, err := sink.Stage(call, target, io.MultiReader(bytes.NewReader(data), cancelling{cancel}))
	if ctx.Err() == nil && call.Err() != nil {
		return nil
	}
	return during("writing", err)
}

func checkCancelledWrites(t *trial) error {
	if t.service != nil {
		return t.checkCancelledDelivery()
	}
	data := randomBytes(2 * pluginv1.StreamWindow)
	for i := range cancellations {
		if err := abandonWrite(t.ctx, t.sink, t.newWrite(strconv.Itoa(i), nil).Target, data); err != nil {
			return during(fmt.Sprintf("after %d cancelled writes", i), err)
		}
	}
	last := t.newWrite("last", randomBytes(1000))
	if err := t.deliver(last); err != nil {
		return during(fmt.Sprintf("after %d cancelled writes", cancellations), err)
	}
	if t.source == nil {
		return needsReader
	}
	_, err := t.wantListing(sdk.Query{Prefix: t.prefix}, []sdk.Object{{Key: last.Key, Size: int64(len(last.data))}})
	return during("after cancelled writes", err)
}

func checkDeleting(t *trial) error {
	doomed, spared := t.newWrite("object", []byte("x")), t.newWrite("object.json", []byte("y"))
	keys := []string{t.prefix + "missing", doomed.Key}
	return inOrder(
		func() error { return each([]*write{doomed, spared}, t.deliver) },
		func() error { return during("deleting a missing key and another", t.sink.Delete(t.ctx, keys)) },
		func() error { return during("deleting them again", t.sink.Delete(t.ctx, keys)) },
		func() error { return t.wantStored(spared.Key, spared.data) },
		func() error {
			_, found, err := t.find(doomed.Key)
			if found {
				return fmt.Errorf("%q is still listed after Delete", doomed.Key)
			}
			return err
		},
	)
}
