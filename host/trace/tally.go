package trace

import (
	"maps"
	"slices"

	"github.com/bucketline/bucketline/host/worker"
)

const (
	// shownMishaps is how many events are shown that one place dropped, rejected or failed on.
	shownMishaps      = 2
	shownDestinations = 20
)

// A mishap is an event's being dropped, rejected or kept after an error, at one place.
type mishap struct {
	place  int
	effect Effect
}

// BatchEnded implements [worker.Audience]. It counts every event of the batch, and shows those that tell something new.
func (t *tracer) BatchEnded() error {
	defer t.trail.reset()
	if err := t.announce(); err != nil {
		return err
	}
	ends := t.trail.ends()
	unpaired := t.count(ends)
	for _, e := range ends {
		destinations := t.destinations(e.last.routes)
		if !t.worthShowing(e) {
			continue
		}
		if err := t.emit(Item{Sample: t.sample(e, destinations, unpaired[e.last.actions+1] > 0)}); err != nil {
			return err
		}
	}
	if t.over() {
		return errOver
	}
	return nil
}

// count adds a batch to the tallies. It returns how many events each place made of none that can be named.
func (t *tracer) count(ends []end) (unpaired []int64) {
	tallies := t.summary.Steps
	unpaired, vanished := make([]int64, len(tallies)), make([]int64, len(tallies))
	for i := range t.trail.stops[1:] {
		s := &t.trail.stops[1+i]
		tally := &tallies[s.actions]
		tally.Out++
		tallies[s.actions+1].In++
		switch t.trail.effect(s) {
		case Made:
			unpaired[s.actions]++
			tally.Changed++
		case Changed, Split:
			tally.Changed++
		case Skipped:
			tally.Skipped++
		case Kept:
			tally.Kept++
		}
	}
	for _, e := range ends {
		switch place := e.last.actions + 1; e.fate {
		case Rejected:
			tallies[place].Rejected++
		case Dropped:
			vanished[place]++
		default:
			tallies[place].Out++
		}
	}
	for place := range tallies {
		tallies[place].Dropped += max(vanished[place]-unpaired[place], 0)
	}
	tallies[0].In = tallies[0].Out + tallies[0].Rejected
	return unpaired
}

// worthShowing counts the event as shown, if it is.
func (t *tracer) worthShowing(e end) bool {
	var mishaps []mishap
	if e.fate != Written {
		mishaps = append(mishaps, mishap{e.last.actions + 1, e.fate})
	}
	for _, s := range t.trail.way(e.last) {
		if s.text == nil {
			return false
		} else if t.trail.effect(s) == Kept {
			mishaps = append(mishaps, mishap{s.actions, Kept})
		}
	}
	wanted := e.fate == Written && t.passed < t.Limit
	if !wanted && !slices.ContainsFunc(mishaps, func(m mishap) bool { return t.shown[m] < min(shownMishaps, t.Limit) }) {
		return false
	}
	if e.fate == Written {
		t.passed++
	}
	for _, m := range mishaps {
		t.shown[m]++
	}
	return true
}

// destinations describes routes, and counts them in the summary.
func (t *tracer) destinations(routes []worker.Route) []Destination {
	destinations := make([]Destination, len(routes))
	for i, route := range routes {
		d := Destination{Output: route.Output.Record.Name, URL: t.job.Redact(route.Output.Record.URL + route.Key), Deletes: route.Output.Layout.Deletes()}
		d.Values = route.Values
		for placeholder, value := range d.Values {
			d.Values[placeholder] = t.brief([]byte(value))
		}
		destinations[i] = d
		t.summary.countFor(d)
	}
	return destinations
}

func (s *Summary) countFor(d Destination) {
	i := slices.IndexFunc(s.Destinations, func(known Traffic) bool {
		return known.Output == d.Output && known.URL == d.URL && maps.Equal(known.Values, d.Values)
	})
	switch {
	case i >= 0:
		s.Destinations[i].Count++
	case len(s.Destinations) < shownDestinations:
		s.Destinations = append(s.Destinations, Traffic{Destination: d, Count: 1})
	default:
		s.MoreDestinations = true
	}
}
