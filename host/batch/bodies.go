package batch

import (
	"bytes"
	"context"
	"runtime"
	"sync"

	"golang.org/x/sync/semaphore"

	"github.com/bucketline/bucketline/host/encode"
)

const (
	// smallBody is the most bytes of events that are encoded in one piece, in memory.
	smallBody = 1 << 20
	// slotSize is what a large Put takes, here and in the plugin, which holds two
	// parts of it. A smaller one takes a share, by putWeight.
	slotSize = 12 << 20
)

func putWeight(size int64) int64 { return min(slotSize, 384<<10+2*size) }

// A bodyCarrier makes a body of each batch, for a store or a stream.
//
// A batch starts in the spool. Once it is no longer small it streams to its object,
// if few others do. The rest stay in the spool until they end, so any number of
// batches can be open, and each still gives one object.
type bodyCarrier struct {
	ctx         context.Context
	fail        context.CancelCauseFunc
	layout      *Layout
	destination Destination
	counters    Counters
	limits      encode.Limits
	spool       spool
	// streaming holds the open batches that have an upload. They leave half of
	// the slots free, so that a batch that has ended never waits for one that has not.
	streaming    map[*batch]struct{}
	maxStreaming int
	slots        *semaphore.Weighted
	// cores bounds the small bodies that are being encoded.
	cores chan struct{}
	puts  sync.WaitGroup
}

func newBodyCarrier(ctx context.Context, fail context.CancelCauseFunc, l *Layout, destination Destination, counters Counters, limits Limits) *bodyCarrier {
	slots := min(max(limits.Memory/(2*slotSize), 2), 8)
	return &bodyCarrier{
		ctx:          ctx,
		fail:         fail,
		layout:       l,
		destination:  destination,
		counters:     counters,
		limits:       encode.Limits{Memory: limits.Memory / slots},
		spool:        spool{limit: int(min(max(limits.Memory/4, 64<<10), 32<<20))},
		streaming:    map[*batch]struct{}{},
		maxStreaming: int(slots / 2),
		slots:        semaphore.NewWeighted(slots * slotSize),
		cores:        make(chan struct{}, runtime.GOMAXPROCS(0)),
	}
}

func (c *bodyCarrier) add(b *batch, events span) error {
	l, data := c.layout, events.data()
	if l.frame.array && b.events == 0 {
		data = data[len(l.frame.before):]
	}
	// A marker is sent before its body, and is not known until the batch has ended.
	mayStream := l.sink.Kind == Objects && !l.options.Batch.DocumentMarker
	return c.write(b, data, mayStream, l.cuts.size)
}

// write adds data to a batch that is expected to hold at most sizeLimit bytes.
func (c *bodyCarrier) write(b *batch, data []byte, mayStream bool, sizeLimit int64) error {
	if mayStream && b.size+int64(len(data)) > smallBody {
		if err := c.tryStreaming(b, sizeLimit); err != nil {
			return err
		}
	}
	if b.upload == nil {
		return c.spool.append(&b.queue, data)
	}
	_, err := b.upload.encoder.Write(data)
	return err
}

// tryStreaming starts the batch's upload, unless it has one or too many others do.
func (c *bodyCarrier) tryStreaming(b *batch, sizeLimit int64) error {
	if b.upload != nil || len(c.streaming) >= c.maxStreaming {
		return nil
	}
	body, err := c.newBody(b, sizeLimit, slotSize)
	if err != nil {
		return err
	}
	b.upload, c.streaming[b] = c.startUpload(body), struct{}{}
	return body.writeStart(b.upload.encoder)
}

func (c *bodyCarrier) finish(b *batch) error {
	weight := putWeight(b.size)
	if b.upload != nil {
		delete(c.streaming, b)
		c.slots.Release(slotSize - weight)
		c.inBackground(weight, b.upload.finish)
	} else {
		body, err := c.newBody(b, b.size, weight)
		if err != nil {
			return err
		}
		c.inBackground(weight, func() error { return c.deliver(body) })
	}
	if c.layout.sink.Kind == Stream {
		c.puts.Wait() // A stream's bodies go in order.
	}
	return context.Cause(c.ctx)
}

// inBackground runs put, and then gives back its share of the slots.
func (c *bodyCarrier) inBackground(weight int64, put func() error) {
	c.puts.Go(func() {
		defer c.slots.Release(weight)
		if err := put(); err != nil {
			c.fail(err)
		}
	})
}

// deliver encodes and sends a body whose events are all known.
func (c *bodyCarrier) deliver(body *body) error {
	stream := c.layout.sink.Kind == Stream
	if body.batch.size > smallBody && !stream {
		upload := c.startUpload(body)
		if err := body.writeStart(upload.encoder); err != nil {
			upload.abort(err)
			return err
		}
		return upload.finish()
	}

	encoded, err := c.encode(body)
	if err != nil {
		return err
	}
	body.object.SizeLimit = int64(len(encoded))
	if stream {
		return body.blame(c.destination.Post(c.ctx, body.object, encoded))
	}
	return body.blame(c.destination.Put(c.ctx, body.object, bytes.NewReader(encoded)))
}

// encode returns the body's final bytes. No encoder waits for the network here, so
// many small Puts can be under way with only a few encoders between them.
func (c *bodyCarrier) encode(body *body) ([]byte, error) {
	c.cores <- struct{}{}
	defer func() { <-c.cores }()
	var encoded bytes.Buffer
	encoder := c.newEncoder(&encoded, body)
	if err := body.writeStart(encoder); err != nil {
		encoder.Abort()
		return nil, err
	}
	err := body.writeEnd(encoder)
	return encoded.Bytes(), err
}

// drop forgets a batch that has not ended.
func (c *bodyCarrier) drop(b *batch) {
	c.spool.take(&b.queue)
	if b.upload != nil {
		delete(c.streaming, b)
		b.upload.abort(errClosed)
		c.slots.Release(slotSize)
	}
}

func (c *bodyCarrier) close() {
	for b := range c.streaming {
		c.drop(b)
	}
	c.puts.Wait()
	c.spool.close()
}
