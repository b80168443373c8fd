package batch

import (
	"bytes"
	"iter"
	"sort"

	"github.com/bucketline/bucketline/host/event"
)

// Routed holds the events of one batch, framed and addressed. The zero value is
// ready to use.
type Routed struct {
	data []byte
	// ends holds where each event ends in data.
	ends []int
	// positions is kept for an events sink only.
	positions []event.Position
	runs      []run
	addresses []byte
	schema    int64
}

// A run is neighbouring events of one origin with one address.
type run struct {
	origin                   *event.Origin
	addressStart, addressEnd int
	// end is the number of events in this run and all before it.
	end int
}

// Len returns the number of events.
func (r *Routed) Len() int { return len(r.ends) }

// Reset empties r and keeps its memory.
func (r *Routed) Reset() {
	*r = Routed{data: r.data[:0], ends: r.ends[:0], positions: r.positions[:0], runs: r.runs[:0], addresses: r.addresses[:0]}
}

// endEvent makes an event of the data that was appended since the last one.
// Fixed says that all the origin's events have one address.
func (r *Routed) endEvent(origin *event.Origin, to address, fixed bool) {
	r.ends = append(r.ends, len(r.data))
	if n := len(r.runs); n > 0 {
		last := &r.runs[n-1]
		if last.origin == origin && (fixed || bytes.Equal(r.addresses[last.addressStart:], to)) {
			last.end++
			return
		}
	}
	start := len(r.addresses)
	r.addresses = append(r.addresses, to...)
	r.runs = append(r.runs, run{origin: origin, addressStart: start, addressEnd: len(r.addresses), end: len(r.ends)})
}

// start returns where event i begins in data.
func (r *Routed) start(i int) int {
	if i == 0 {
		return 0
	}
	return r.ends[i-1]
}

// spans yields the events from first up to end, a run at a time.
func (r *Routed) spans(first, end int) iter.Seq[span] {
	return func(yield func(span) bool) {
		i := sort.Search(len(r.runs), func(i int) bool { return r.runs[i].end > first })
		for ; first < end; i++ {
			s := span{routed: r, run: &r.runs[i], first: first, end: min(r.runs[i].end, end)}
			if !yield(s) {
				return
			}
			first = s.end
		}
	}
}

// A span is some of a run's events. Scattered events have one each, so it is kept small enough for registers.
type span struct {
	routed     *Routed
	run        *run
	first, end int
}

func (s span) address() address { return s.routed.addresses[s.run.addressStart:s.run.addressEnd] }

func (s span) len() int { return s.end - s.first }

func (s span) data() []byte { return s.routed.data[s.routed.start(s.first):s.routed.start(s.end)] }

// event returns the data of the event with index i in the Routed.
func (s span) event(i int) []byte { return s.routed.data[s.routed.start(i):s.routed.ends[i]] }

// fitting returns how many of the first events fit in size bytes, when each
// takes extra bytes besides its data.
func (s span) fitting(size, extra int64) int {
	if int64(len(s.data()))+int64(s.len())*extra <= size {
		return s.len()
	}
	start := s.routed.start(s.first)
	return sort.Search(s.len(), func(i int) bool {
		return int64(s.routed.ends[s.first+i]-start)+int64(i+1)*extra > size
	})
}

// cut returns the first n events and the rest.
func (s span) cut(n int) (head, rest span) {
	head, rest = s, s
	head.end, rest.first = s.first+n, s.first+n
	return head, rest
}
