package worker

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/bucketline/bucketline/host/action"
	"github.com/bucketline/bucketline/host/batch"
	"github.com/bucketline/bucketline/host/event"
	"github.com/bucketline/bucketline/host/wasm"
	"github.com/bucketline/bucketline/sdk"
)

// An Audience watches a [Rehearsal].
type Audience interface {
	action.Watcher
	// Decoding hears of each stage of an object's decoding.
	Decoding(stage string)
	// Routed hears of an event that has passed the actions, and which outputs take it.
	Routed(at event.Position, routes []Route)
	Rejected(event.Rejection)
	// BatchEnded returns an error to stop the reading.
	BatchEnded() error
	// Copied hears where an object of a binary job would go.
	Copied(routes []Route)
}

// A Route is an event's or a copy's way to one output.
type Route struct {
	Output *Output
	batch.Preview
}

// A Rehearsal takes objects through a pipeline up to its writers, so nothing is
// written. It reads one batch at a time, in the caller's goroutine.
type Rehearsal struct {
	*transformer
	input    Input
	audience Audience
	// BytesRead counts stored bytes.
	BytesRead int64
}

// Rehearse prepares a rehearsal of one run.
func (p *Pipeline) Rehearse(run *event.Run, audience Audience) *Rehearsal {
	r := &Rehearsal{transformer: p.newTransformer(run, p.Actions.Watched(audience), nil), input: p.Input, audience: audience}
	r.input.Decoder = p.Input.Decoder.Explaining(audience.Decoding)
	r.parcel = &parcel{routed: make([]batch.Routed, len(p.Outputs))}
	return r
}

// ObjectsFault reports whether an error of [Rehearsal.Read] would set its object aside, and let a run go on.
func ObjectsFault(err error) bool {
	_, ownFault := kindOf(err)
	_, moduleFailed := errors.AsType[*wasm.Failure](err)
	return ownFault || moduleFailed
}

// Read shows an object to the audience, until that has seen enough.
func (r *Rehearsal) Read(ctx context.Context, object sdk.Object) error {
	facts, err := r.input.facts(ctx, object)
	if err != nil {
		return err
	}
	origin := r.input.origin(object.Key, facts, r.run)
	body := &download{ctx: ctx, input: &r.input, object: object}
	defer func() {
		body.Close()
		r.BytesRead += body.offset
	}()
	if r.input.Decoder.Binary() && !r.input.ListOnly {
		return r.copy(ctx, origin, body)
	}
	return r.input.decode(ctx, object.Key, body, rehearsedObject{r, ctx, origin})
}

// copy reads just far enough to show that the object can be had.
func (r *Rehearsal) copy(ctx context.Context, origin *event.Origin, body io.Reader) error {
	routes := make([]Route, len(r.outputs))
	for i, output := range r.outputs {
		preview, err := r.routers[i].PreviewCopy(origin)
		if err != nil {
			return &batch.PutError{Unfit: true, Err: fmt.Errorf("%s: %w", output.Record.Name, err)}
		}
		routes[i] = Route{output, preview}
	}
	if err := r.input.Decoder.Copy(ctx, origin.Key, body, firstByte{}); err != nil && !errors.Is(err, errBegun) {
		return err
	}
	r.audience.Copied(routes)
	return nil
}

var errBegun = errors.New("the copy has begun")

type firstByte struct{}

func (firstByte) Write([]byte) (int, error) { return 0, errBegun }

// A rehearsedObject implements decode.Batches and action.Receiver.
type rehearsedObject struct {
	*Rehearsal
	ctx    context.Context
	origin *event.Origin
}

func (o rehearsedObject) Next() *event.Batch {
	o.parcel.batch.Reset(o.origin)
	return &o.parcel.batch
}

func (o rehearsedObject) Emit(b *event.Batch) error {
	if _, err := o.runner.Run(o.ctx, b, o); err != nil {
		return err
	}
	return o.audience.BatchEnded()
}

func (o rehearsedObject) Accept(e *event.Event) {
	o.parcel.rejected = nil
	o.transformer.Accept(e)
	var routes []Route
	for i, output := range o.outputs {
		if routed := &o.parcel.routed[i]; routed.Len() > 0 {
			routes = append(routes, Route{output, o.routers[i].Preview()})
			routed.Reset()
		}
	}
	o.audience.Routed(e.Position(), routes)
	for _, rejection := range o.parcel.rejected {
		o.Reject(rejection)
	}
}

func (o rehearsedObject) Reject(rejection event.Rejection) { o.audience.Rejected(rejection) }
