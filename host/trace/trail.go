package trace

import (
	"bytes"
	"slices"

	"github.com/bucketline/bucketline/host/event"
	"github.com/bucketline/bucketline/host/worker"
)

// maxTrailText bounds the text that one batch leaves behind. Events past it are counted, but never shown.
const maxTrailText = 64 << 20

// A trail records how the events of one batch came from each other. The Tag of an
// event's position is the index of its latest stop. Stop 0 is the input itself.
type trail struct {
	stops []stop
	// rejections each belong to the stop of their Tag.
	rejections []event.Rejection
	size       int
	scratch    []byte
}

// A stop is an event after so many actions.
type stop struct {
	actions  int
	position event.Position
	// from is the stop before, and ordinal counts the events that were made of it.
	from    uint32
	ordinal int
	// text is nil past maxTrailText.
	text []byte

	// What the next place did with the event.
	made     int
	rejected bool
	spared   bool
	spareErr error
	routes   []worker.Route
}

func (t *trail) reset() {
	clear(t.stops)
	t.stops, t.rejections, t.size = append(t.stops[:0], stop{actions: -1}), nil, 0
}

// Reached implements [action.Watcher].
func (t *tracer) Reached(actions int, e *event.Event) {
	at, trail := e.Position(), &t.trail
	next := stop{actions: actions, position: at}
	if !at.Onward {
		from := &trail.stops[at.Tag]
		from.made++
		next.from, next.ordinal = at.Tag, from.made
	}
	if next.from != 0 {
		next.position = trail.stops[next.from].position
	}

	trail.scratch = e.AppendJSON(trail.scratch[:0])
	if before := trail.stops[next.from].text; bytes.Equal(before, trail.scratch) {
		next.text = before
	} else if trail.size < maxTrailText {
		next.text = slices.Clone(trail.scratch)
		trail.size += len(next.text)
	}
	at.Tag, at.Onward = uint32(len(trail.stops)), false
	e.Locate(e.Origin(), at)
	trail.stops = append(trail.stops, next)
}

// Spared implements [action.Watcher].
func (t *tracer) Spared(at event.Position, err error) {
	s := &t.trail.stops[at.Tag]
	s.spared, s.spareErr = true, err
}

// Routed implements [worker.Audience].
func (t *tracer) Routed(at event.Position, routes []worker.Route) {
	t.trail.stops[at.Tag].routes = routes
}

// Rejected implements [worker.Audience].
func (t *tracer) Rejected(rejection event.Rejection) {
	t.trail.stops[rejection.Position.Tag].rejected = true
	t.trail.rejections = append(t.trail.rejections, rejection)
}

// effect is what the action before a stop did to its event.
func (t *trail) effect(s *stop) Effect {
	switch from := &t.stops[s.from]; {
	case s.actions == 0:
		return Read
	case s.from == 0:
		return Made
	case from.spareErr != nil:
		return Kept
	case from.spared:
		return Skipped
	case from.made > 1:
		return Split
	case bytes.Equal(from.text, s.text):
		return Unchanged
	default:
		return Changed
	}
}

// An end is where one event's way ended: at the place after its last stop.
type end struct {
	last     *stop
	fate     Effect
	position event.Position
	// rejection is set if that is its fate.
	rejection *event.Rejection
}

// ends lists how each event ended, in the order of the object.
func (t *trail) ends() []end {
	var ends []end
	for i := range t.rejections {
		rejection := &t.rejections[i]
		e := end{last: &t.stops[rejection.Position.Tag], fate: Rejected, position: rejection.Position, rejection: rejection}
		if rejection.Position.Tag != 0 {
			e.position = e.last.position
		}
		ends = append(ends, e)
	}
	for i := range t.stops[1:] {
		switch s := &t.stops[1+i]; {
		case s.made > 0 || s.rejected:
		case len(s.routes) > 0:
			ends = append(ends, end{last: s, fate: Written, position: s.position})
		default:
			ends = append(ends, end{last: s, fate: Dropped, position: s.position})
		}
	}
	slices.SortStableFunc(ends, func(a, b end) int {
		return slices.Compare([]int64{a.position.Line, a.position.Record}, []int64{b.position.Line, b.position.Record})
	})
	return ends
}

// way lists the stops up to last, from the first on.
func (t *trail) way(last *stop) []*stop {
	var way []*stop
	for s := last; s != &t.stops[0]; s = &t.stops[s.from] {
		way = append(way, s)
	}
	slices.Reverse(way)
	return way
}
