package worker

import (
	"context"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/bucketline/bucketline/host/batch"
	"github.com/bucketline/bucketline/host/event"
	"github.com/bucketline/bucketline/host/ledger"
	"github.com/bucketline/bucketline/host/metrics"
)

// A parcel is a batch of events on its way from the decoder to the writers.
type parcel struct {
	batch event.Batch
	// routed has one for each output.
	routed   []batch.Routed
	rejected []event.Rejection
	counts   ledger.Counts
	// transformed gets a token when the fields above are complete.
	transformed chan struct{}
}

func (w *Worker) emptyParcel() *parcel {
	if p, pooled := w.parcels.Get().(*parcel); pooled {
		return p
	}
	return &parcel{routed: make([]batch.Routed, len(w.Outputs)), transformed: make(chan struct{}, 1)}
}

// A conveyor takes batches from one decoder through parallel transformers to the
// writers, in order. Its queues are short, so a slow output holds the decoder back.
type conveyor struct {
	*pass
	ctx context.Context
	// toTransform and toWrite carry the same parcels. In toWrite, nil ends an object.
	toTransform chan *parcel
	toWrite     chan *parcel

	// Of the object that is being decoded.
	origin  *event.Origin
	filling *parcel
	begun   bool

	// voided holds the index of each object that an action's module has failed on.
	voided      sync.Map
	lastWritten *event.Origin
}

// convey runs feed, and returns when all that it has emitted is written.
func (p *pass) convey(ctx context.Context, feed func(context.Context, *conveyor) error) error {
	group, ctx := errgroup.WithContext(ctx)
	transformers := p.budget.transformers()
	c := &conveyor{pass: p, ctx: ctx, toTransform: make(chan *parcel, transformers), toWrite: make(chan *parcel, 2*transformers)}
	group.Go(func() error {
		defer close(c.toWrite)
		defer close(c.toTransform)
		return feed(ctx, c)
	})
	for range transformers {
		group.Go(c.transformAll)
	}
	group.Go(c.writeAll)
	return group.Wait()
}

func (c *conveyor) begin(origin *event.Origin) {
	c.origin, c.begun = origin, false
	c.decoding.start()
}

// Next implements decode.Batches.
func (c *conveyor) Next() *event.Batch {
	if c.filling == nil {
		c.filling = c.emptyParcel()
	}
	c.filling.batch.Reset(c.origin)
	return &c.filling.batch
}

// Emit implements decode.Batches. Once the pass is spoiled, the objects are only
// decoded, and shown to any modules, to find others that are broken.
func (c *conveyor) Emit(*event.Batch) error {
	c.Input.Figures.Spent(metrics.Decode, c.decoding.elapsed())
	defer c.decoding.start()
	if c.spoiled.Load() && len(c.Actions.Modules()) == 0 {
		return context.Cause(c.ctx)
	}
	full := c.filling
	c.filling, c.begun = nil, true
	if err := c.send(c.toWrite, full); err != nil {
		return err
	}
	return c.send(c.toTransform, full)
}

func (c *conveyor) end() error { return c.send(c.toWrite, nil) }

func (c *conveyor) send(queue chan<- *parcel, p *parcel) error {
	select {
	case queue <- p:
		return nil
	case <-c.ctx.Done():
		return context.Cause(c.ctx)
	}
}

func (c *conveyor) transformAll() error {
	t := c.newTransformer(&c.attempt.Plan.Run, c.Actions, c.numbers)
	for p := range c.toTransform {
		if err := c.transformParcel(t, p); err != nil {
			return err
		}
		p.transformed <- struct{}{}
	}
	return nil
}

func (c *conveyor) writeAll() error {
	for p := range c.toWrite {
		if err := c.write(p); err != nil {
			return err
		}
	}
	return nil
}

func (c *conveyor) write(p *parcel) error {
	if p == nil {
		for _, writer := range c.writers {
			if err := writer.EndDocument(); err != nil {
				return err
			}
		}
		return nil
	}
	select {
	case <-p.transformed:
		defer c.parcels.Put(p)
	case <-c.ctx.Done():
		return context.Cause(c.ctx)
	}
	if !c.admits(p) {
		return nil
	}
	defer c.Input.Figures.Since(metrics.Encode, time.Now())
	c.countEvents(p.batch.Origin, p.counts)
	for i := range p.routed {
		if err := c.writers[i].Write(&p.routed[i]); err != nil {
			return err
		}
	}
	return c.rejects.add(c.ctx, p.batch.Origin, p.rejected...)
}
