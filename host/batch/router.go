package batch

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/bucketline/bucketline/host/encode/parquet"
	"github.com/bucketline/bucketline/host/event"
)

// A Router names and frames events. It belongs to one goroutine.
type Router struct {
	layout   *Layout
	counters Counters
	vars     event.Vars
	// address is the last event's, and addressed is the origin for which it holds
	// whatever the event, if there is one.
	address   address
	addressed *event.Origin
	// byPeriod holds the addresses that events of the origin in vars have had, where
	// those depend on nothing but their period.
	byPeriod map[int64]address
	scratch  []byte

	checker *parquet.Checker
	shape   parquet.Shape
	// inner is an input-field's value, for the checker and the shape.
	inner event.Event
}

// NewRouter returns a router for one goroutine.
func (l *Layout) NewRouter(counters Counters) *Router {
	r := &Router{layout: l, counters: counters, byPeriod: map[int64]address{}}
	if format := l.chain.Parquet(); format != nil {
		r.checker = format.NewChecker()
	}
	return r
}

// Route copies the event into the batch. An error is the reason to reject the
// event, and leaves the batch as it was.
func (r *Router) Route(e *event.Event, into *Routed) error {
	if err := r.locate(e, e.Origin()); err != nil {
		return err
	}
	frame := &r.layout.frame
	data, err := r.appendPayload(append(into.data, frame.before...), e)
	if err != nil {
		return err
	}
	if r.checker != nil || r.layout.options.TrackSchema {
		if err := r.inspect(e); err != nil {
			return err
		}
	}
	into.data = frame.close(data, len(into.data))
	if r.layout.sink.Kind == Events {
		into.positions = append(into.positions, e.Position())
	}
	into.endEvent(e.Origin(), r.address, r.addressed != nil)
	return nil
}

// inspect checks what is written against the Parquet schema, and notes its fields.
func (r *Router) inspect(e *event.Event) error {
	if field := r.layout.payload; field != nil {
		r.scratch = e.Get(*field).AppendJSON(r.scratch[:0])
		if err := r.inner.Parse(r.scratch); err != nil {
			return err
		}
		e = &r.inner
	}
	if r.checker != nil {
		if err := r.checker.Check(e); err != nil {
			return err
		}
	}
	if r.layout.options.TrackSchema {
		r.shape.Add(e)
	}
	return nil
}

// Finish completes the batch after its last event.
func (r *Router) Finish(ctx context.Context, into *Routed) (err error) {
	if r.layout.options.TrackSchema && into.Len() > 0 {
		into.schema, err = r.counters.SchemaNumber(ctx, r.shape.Fields())
		r.shape.Reset()
	}
	return err
}

// locate sets r.address. The event is nil for a binary copy.
func (r *Router) locate(e *event.Event, origin *event.Origin) (err error) {
	l := r.layout
	if origin == r.addressed && origin != nil {
		return nil
	}
	const maxPeriods = 2048
	if origin != r.vars.Origin || len(r.byPeriod) == maxPeriods {
		clear(r.byPeriod)
	}
	r.addressed, r.vars.Origin = nil, origin
	if r.vars.Time, err = l.timeOf(e, origin); err != nil {
		return err
	}
	if l.period == 0 {
		return r.spell(e)
	}
	period := (r.vars.Time.Unix() - zeroTime) / l.period
	if known, ok := r.byPeriod[period]; ok {
		r.address = append(r.address[:0], known...)
	} else if err = r.spell(e); err == nil {
		r.byPeriod[period] = slices.Clone(r.address)
	}
	return err
}

// spell works r.address out from the event and r.vars.
func (r *Router) spell(e *event.Event) (err error) {
	l := r.layout
	r.address = r.address[:0]
	if l.sink.Kind == Objects {
		if r.address, err = l.key.appendDraft(r.address, e, &r.vars); err != nil {
			return err
		}
		if err := l.key.checkDraft(r.address); err != nil {
			return err
		}
	}
	r.address = r.address.endKey()
	for i := range l.values {
		if r.scratch, err = l.values[i].Append(r.scratch[:0], e, &r.vars); err != nil {
			return err
		}
		r.address = r.address.appendValue(r.scratch)
	}
	if !l.perEvent && l.options.TimestampField == nil {
		r.addressed = r.vars.Origin
	}
	return nil
}

// The zero time is a program's way to say that it has none, and a partition's year has four digits.
const zeroTime, year10000 = -62135596800, 253402300800

// timeOf returns the time for the event's partition and templates, in UTC.
func (l *Layout) timeOf(e *event.Event, origin *event.Origin) (time.Time, error) {
	field := l.options.TimestampField
	if field == nil {
		if origin == nil || origin.Run == nil {
			return time.Time{}, nil
		}
		return origin.Run.Now.UTC(), nil
	}
	value := e.Get(*field)
	if value.Absent() {
		return time.Time{}, fmt.Errorf("the timestamp-field %s is missing or null", field)
	}
	t, err := value.Time()
	if err != nil || t.Unix() <= zeroTime || t.Unix() >= year10000 {
		return time.Time{}, fmt.Errorf("the timestamp-field %s is neither an RFC 3339 time nor a number since 1970", field)
	}
	return t.UTC(), nil
}

// appendPayload appends what is written for the event, without its frame.
func (r *Router) appendPayload(data []byte, e *event.Event) ([]byte, error) {
	l := r.layout
	switch {
	case l.Deletes():
		return data, nil
	case l.payload == nil:
		return e.AppendJSON(data), nil
	}
	value := e.Get(*l.payload)
	switch {
	case value.Kind() == event.Missing:
		return nil, fmt.Errorf("the input-field %s is missing", l.payload)
	case l.chain.Base64():
		return r.appendDecoded(data, value)
	case l.frame.array:
		return value.AppendJSON(data), nil
	default:
		return value.AppendText(data), nil
	}
}

func (r *Router) appendDecoded(data []byte, value event.Value) ([]byte, error) {
	if value.Kind() != event.String {
		return nil, fmt.Errorf("the input-field %s is %s, not base64 text", r.layout.payload, value.Kind())
	}
	data, err := event.AppendBase64Decoded(data, value.Text())
	if err != nil {
		return nil, fmt.Errorf("the input-field %s has %w", r.layout.payload, err)
	}
	return data, nil
}
