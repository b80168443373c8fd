package worker

import (
	"context"
	"errors"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/bucketline/bucketline/host/batch"
	"github.com/bucketline/bucketline/host/event"
	"github.com/bucketline/bucketline/host/ledger"
	"github.com/bucketline/bucketline/host/metrics"
)

// A pass takes a task's objects through the job once, and stages what comes out.
type pass struct {
	*Worker
	attempt *ledger.Attempt
	objects []ledger.Object
	// dry throws the output away.
	dry bool

	// writers has one for each output.
	writers []*batch.Writer
	numbers *numbers
	rejects *rejects

	bytesRead atomic.Int64
	decoding  stopwatch
	// spoiled says that the outputs hold part of an object that is set aside.
	spoiled atomic.Bool
	// refused says that an output would not take a body. The pass goes on, to find all such bodies at once.
	refused atomic.Bool

	mu     sync.Mutex
	counts ledger.Counts
	// events holds each object's own counts.
	events   map[int]ledger.Counts
	setAside map[int]ledger.Failure
	// suspects are set aside for sharing a body that an output's module failed on.
	suspects map[int]bool
	staged   []ledger.Staged
	// literal holds the keys without a GUID so far.
	literal map[literalKey]bool
}

func (w *Worker) newPass(attempt *ledger.Attempt, objects []ledger.Object) *pass {
	return &pass{
		Worker: w, attempt: attempt, objects: objects, numbers: &numbers{ledger: w.ledger},
		events: map[int]ledger.Counts{}, setAside: map[int]ledger.Failure{}, literal: map[literalKey]bool{},
	}
}

func (p *pass) run(ctx context.Context) error {
	sinks := p.sinks()
	limits := batch.Limits{Memory: p.budget.batching() / int64(len(p.Outputs))}
	for _, output := range sinks {
		writer := output.Layout.NewWriter(ctx, destination{pass: p, output: output}, p.numbers, limits)
		defer writer.Abort()
		p.writers = append(p.writers, writer)
	}
	p.rejects = p.newRejects()

	read := p.readEvents
	if p.Input.Decoder.Binary() && !p.Input.ListOnly {
		read = p.readWhole
	}
	err := read(ctx)
	for _, writer := range p.writers { // The dead letter is last, as the others can add to it.
		if err == nil && !p.spoiled.Load() {
			err = writer.Close()
		}
	}
	if p.blameModule(err) {
		return nil
	}
	if put, ok := errors.AsType[*batch.PutError](err); ok && put.Unfit {
		p.block(put.Sources, put.Err)
		p.spoiled.Store(true)
		return nil
	}
	return err
}

// whole reports whether what the pass has staged may be committed.
func (p *pass) whole() bool { return !p.spoiled.Load() && (!p.refused.Load() || !p.stages()) }

// block sets aside the objects whose output cannot be written.
func (p *pass) block(indexes []int, why error) {
	for _, index := range indexes {
		p.fail(index, ledger.Blocked, why.Error())
	}
	p.refused.Store(true)
}

// fail sets an object aside. The first reason counts.
func (p *pass) fail(index int, kind ledger.Kind, reason string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if _, failed := p.setAside[index]; !failed {
		p.setAside[index] = p.objects[index].Fail(p.Input.URL, kind, reason)
	}
}

// spoil notes that events of a failed object have gone to the outputs. Those that
// cannot stage have them for good, so only one that can makes another pass worthwhile.
func (p *pass) spoil() {
	if p.stages() {
		p.spoiled.Store(true)
	}
}

func (p *pass) count(counts ledger.Counts) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.counts.Add(counts)
}

func (p *pass) countEvents(origin *event.Origin, counts ledger.Counts) {
	p.mu.Lock()
	defer p.mu.Unlock()
	counts.Add(p.events[origin.Index])
	p.events[origin.Index] = counts
}

func (p *pass) failures() []ledger.Failure {
	var failures []ledger.Failure
	for _, index := range slices.Sorted(maps.Keys(p.setAside)) {
		failures = append(failures, p.setAside[index])
	}
	return failures
}

func (p *pass) commit(ctx context.Context) error {
	defer p.Input.Figures.Since(metrics.Commit, time.Now())
	return p.attempt.Commit(ctx, p.result())
}

// result is what a whole pass commits.
func (p *pass) result() ledger.Result {
	result := ledger.Result{Staged: p.staged, SetAside: p.failures(), Rejects: p.rejects.kept, Counts: p.counts}
	for index, object := range p.objects {
		failure, failed := p.setAside[index]
		if !failed {
			result.Counts.Read++
			result.Counts.Bytes += object.Size
		}
		if failure.Kind != ledger.Blocked { // An output has refused its events.
			result.Counts.Add(p.events[index])
		}
	}
	return result
}

// numbers gives the outputs the job's shared counters. It asks for the schema only
// when a field is new to this pass.
type numbers struct {
	ledger *ledger.Ledger
	mu     sync.Mutex
	schema ledger.Schema
}

func (n *numbers) NextBatch(ctx context.Context) (int64, error) { return n.ledger.NextBatch(ctx) }

func (n *numbers) SchemaNumber(ctx context.Context, fields []string) (number int64, err error) {
	n.mu.Lock()
	defer n.mu.Unlock()
	if !n.schema.Covers(fields) {
		n.schema, err = n.ledger.WidenSchema(ctx, fields)
	}
	return n.schema.Number, err
}
