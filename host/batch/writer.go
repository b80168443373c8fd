package batch

import (
	"container/list"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"math/big"
	"sync"
	"time"

	"github.com/bucketline/bucketline/host/event"
)

// A Writer cuts one task's events into batches and delivers them. It is called from
// one goroutine, and ends with Close or Abort. After an error, every call returns it.
type Writer struct {
	layout  *Layout
	ctx     context.Context
	fail    context.CancelCauseFunc
	carrier carrier
	// maxOpen bounds the open batches, each of which takes a little memory.
	maxOpen int

	// mu is for the timer, which ends batches from a goroutine of its own.
	mu    sync.Mutex
	timer *time.Timer
	open  map[string]*batch
	// byAge holds the open batches, oldest first.
	byAge list.List
	id    []byte
}

// A carrier takes batches to the destination.
type carrier interface {
	add(b *batch, events span) error
	finish(b *batch) error
	// close waits for the finished batches, drops the others and releases everything.
	close()
}

// A batch is the events of one object or one request.
type batch struct {
	id      string
	address address
	// origin is that of the first event.
	origin  *event.Origin
	schema  int64
	events  int
	size    int64
	started time.Time
	place   *list.Element
	// piece counts a document's batches with this address, and continued says that
	// this is not the last.
	piece     int
	continued bool
	// sources has a bit for each Origin.Index.
	sources big.Int
	queue   queue
	upload  *upload
}

var errClosed = errors.New("the output is closed")

// NewWriter returns a writer for one attempt at a task.
func (l *Layout) NewWriter(ctx context.Context, destination Destination, counters Counters, limits Limits) *Writer {
	w := &Writer{layout: l, open: map[string]*batch{}, maxOpen: max(10_000, int(limits.Memory>>11))}
	w.ctx, w.fail = context.WithCancelCause(ctx)
	switch {
	case l.Deletes():
		w.carrier = &deleter{ctx: w.ctx, destination: destination}
	case l.sink.Kind == Events:
		w.carrier = &sender{ctx: w.ctx, destination: destination}
	default:
		w.carrier = newBodyCarrier(w.ctx, w.fail, l, destination, counters, limits)
	}
	return w
}

// Write adds the events to their batches. It copies what it keeps.
func (w *Writer) Write(routed *Routed) error {
	for first := 0; first < routed.Len(); {
		end := routed.Len()
		if limiter := w.layout.limiter; limiter != nil {
			end = min(end, first+limiter.Burst())
		}
		w.pace(end - first)
		if err := w.do(func() error { return w.addAll(routed, first, end) }); err != nil {
			return err
		}
		first = end
	}
	return nil
}

// pace waits until rate-limit lets this many events pass.
func (w *Writer) pace(events int) {
	if limiter := w.layout.limiter; limiter != nil {
		if err := limiter.WaitN(w.ctx, events); err != nil {
			w.fail(err)
		}
	}
}

// EndDocument says that an input has no more events.
func (w *Writer) EndDocument() error {
	if !w.layout.Document() {
		return nil
	}
	return w.do(w.finishAll)
}

// Close delivers the open batches, and returns when the destination has everything.
func (w *Writer) Close() error {
	defer w.Abort()
	return w.do(func() error {
		err := w.finishAll()
		if err == nil {
			w.carrier.close()
		}
		return err
	})
}

// Abort drops what is not delivered, and waits for the writer's goroutines. It does
// no harm after Close.
func (w *Writer) Abort() {
	w.fail(errClosed)
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.timer != nil {
		w.timer.Stop()
	}
	w.carrier.close()
}

// do runs step unless the writer has failed, and returns the writer's first error.
// That may be a Put's, which the step has seen only as a broken pipe.
func (w *Writer) do(step func() error) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.ctx.Err() == nil {
		if err := step(); err != nil {
			w.fail(err)
		}
	}
	err := context.Cause(w.ctx)
	if failure, ok := errors.AsType[*putFailure](err); ok {
		return failure.report()
	}
	return err
}

func (w *Writer) addAll(routed *Routed, first, end int) error {
	for events := range routed.spans(first, end) {
		if err := w.add(events); err != nil {
			return err
		}
	}
	return nil
}

func (w *Writer) add(events span) error {
	cuts, piece := &w.layout.cuts, 1
	var overhead int64
	if w.layout.sink.Kind == Events {
		overhead = messageOverhead + int64(len(events.address()))
	}
	for events.len() > 0 {
		b, err := w.batchFor(events, piece)
		if err != nil {
			return err
		}
		n := min(events.fitting(cuts.size-b.size, overhead), cuts.events-b.events)
		if b.events == 0 {
			n = max(n, 1) // An event is never split.
		} else if w.layout.options.Batch.DocumentMarker && cuts.timeout > 0 && time.Since(b.started) >= cuts.timeout {
			n = 0 // No timer ends a marked batch: only these events show that it is not the last.
		}
		if n > 0 {
			var head span
			head, events = events.cut(n)
			b.noteSource(head.run.origin)
			if err := w.carrier.add(b, head); err != nil {
				return err
			}
			b.events += n
			b.size += int64(len(head.data())) + int64(n)*overhead
		}
		// A marked batch stays open until it is known whether another follows.
		b.continued = events.len() > 0
		if b.continued || b.events == cuts.events && !w.layout.options.Batch.DocumentMarker {
			if err := w.finish(b); err != nil {
				return err
			}
			piece = b.piece + 1
		}
	}
	return nil
}

// batchFor returns the open batch that the events belong in, and opens it if need be.
func (w *Writer) batchFor(events span, piece int) (*batch, error) {
	l := w.layout
	w.id = w.id[:0]
	if l.sink.Kind != Events && !l.Deletes() { // Those take all addresses in one batch.
		w.id = append(w.id, events.address()...)
	}
	addressSize := len(w.id)
	if l.key.usesSchema || l.frame.usesSchema {
		w.id = binary.AppendVarint(w.id, events.routed.schema)
	}
	if b := w.open[string(w.id)]; b != nil {
		return b, nil
	}

	if len(w.open) == w.maxOpen {
		oldest := w.oldest()
		if l.options.Batch.DocumentMarker {
			return nil, &putFailure{batch: oldest, err: fmt.Errorf("use-document-marker cannot follow more than %d names in one input", w.maxOpen), unfit: true}
		}
		if err := w.finish(oldest); err != nil {
			return nil, err
		}
	}
	b := &batch{id: string(w.id), origin: events.run.origin, schema: events.routed.schema, piece: piece}
	b.address = address(b.id[:addressSize])
	w.open[b.id], b.place = b, w.byAge.PushBack(b)
	if l.cuts.timeout > 0 {
		b.started = time.Now()
		if len(w.open) == 1 && !l.options.Batch.DocumentMarker {
			w.wakeIn(l.cuts.timeout)
		}
	}
	return b, nil
}

func (w *Writer) oldest() *batch { return w.byAge.Front().Value.(*batch) }

func (w *Writer) finish(b *batch) error {
	delete(w.open, b.id)
	w.byAge.Remove(b.place)
	return w.carrier.finish(b)
}

func (w *Writer) finishAll() error {
	// Those that are already streaming go first: they hold memory that the others need.
	for _, b := range w.open {
		if b.upload != nil {
			if err := w.finish(b); err != nil {
				return err
			}
		}
	}
	for len(w.open) > 0 {
		if err := w.finish(w.oldest()); err != nil {
			return err
		}
	}
	return nil
}

func (w *Writer) wakeIn(wait time.Duration) {
	if w.timer != nil {
		w.timer.Reset(wait)
		return
	}
	w.timer = time.AfterFunc(wait, func() { _ = w.do(w.finishExpired) }) // The next call reports an error.
}

func (w *Writer) finishExpired() error {
	for len(w.open) > 0 {
		b := w.oldest()
		if left := w.layout.cuts.timeout - time.Since(b.started); left > 0 {
			w.wakeIn(left)
			break
		}
		if err := w.finish(b); err != nil {
			return err
		}
	}
	return nil
}

func (b *batch) noteSource(origin *event.Origin) {
	if origin != nil && b.sources.Bit(origin.Index) == 0 {
		b.sources.SetBit(&b.sources, origin.Index, 1)
	}
}

func (b *batch) sourceIndexes() (indexes []int) {
	for i := range b.sources.BitLen() {
		if b.sources.Bit(i) == 1 {
			indexes = append(indexes, i)
		}
	}
	return indexes
}

// A putFailure becomes a [PutError] under the writer's lock, when its batch is still.
type putFailure struct {
	batch *batch
	key   string
	err   error
	unfit bool
}

func (f *putFailure) Error() string { return f.err.Error() }

func (f *putFailure) report() *PutError {
	return &PutError{Key: f.key, Sources: f.batch.sourceIndexes(), Unfit: f.unfit, Err: f.err}
}
