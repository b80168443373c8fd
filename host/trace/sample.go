package trace

import (
	"fmt"
	"slices"
	"strings"

	"github.com/bucketline/bucketline/host/event"
)

const (
	longestEvent = 64 << 10
	longestValue = 1 << 10
	mostChanges  = 100
)

// sample tells the way of the event that ended at e. Unpaired says that the place
// where it ended has also made events of none that can be named.
func (t *tracer) sample(e end, destinations []Destination, unpaired bool) *Sample {
	sample := &Sample{Object: t.object.URL, Position: e.position.String(), Fate: e.fate, Destinations: destinations}
	for _, s := range t.trail.way(e.last) {
		sample.Steps = append(sample.Steps, t.stepTo(s))
	}

	place := e.last.actions + 1
	last, text := Step{Place: t.summary.Steps[place].Place, Effect: e.fate}, e.last.text
	switch {
	case e.fate == Rejected && place == 0:
		last.Reason, text = e.rejection.Reason, e.rejection.Text
	case e.fate == Rejected && place <= len(t.actions):
		last.Reason = strings.TrimPrefix(e.rejection.Reason, t.actions[place-1].Label+": ")
	case e.fate == Rejected:
		last.Reason = e.rejection.Reason
	case e.fate == Written:
	case place > len(t.actions):
		last.Reason = "no output's condition is true"
		for _, output := range t.job.Pipeline.Outputs {
			last.Values = t.appendValues(last.Values, output.Condition, text)
		}
	case unpaired:
		last.Reason = "the module dropped or changed it; its output does not pair up with its input"
	default:
		last.Reason = t.actions[place-1].Drops
		last.Values = t.appendValues(nil, t.actions[place-1].Condition, text)
	}
	sample.Steps = append(sample.Steps, t.complete(last, text))
	return sample
}

// stepTo tells how an event came to a stop.
func (t *tracer) stepTo(s *stop) Step {
	step, from := Step{Place: t.summary.Steps[s.actions].Place, Effect: t.trail.effect(s)}, &t.trail.stops[s.from]
	switch step.Effect {
	case Skipped:
		condition := t.actions[s.actions-1].Condition
		step.Reason, step.Values = "`"+condition.String()+"` is false", t.appendValues(nil, condition, s.text)
	case Kept:
		step.Reason = from.spareErr.Error()
	case Made:
		step.Reason = "the module's output does not pair up with its input, so the steps before it are not known"
	case Split:
		step.Reason = fmt.Sprintf("event %d of %d", s.ordinal, from.made)
		fallthrough
	case Changed:
		step.Changes, step.MoreChanges = t.changes(from.text, s.text)
	}
	return t.complete(step, s.text)
}

func (t *tracer) complete(step Step, text []byte) Step {
	step.Reason = t.job.Redact(step.Reason)
	step.Event, step.Clipped = t.clip(text, longestEvent)
	return step
}

func (t *tracer) changes(before, after []byte) (changes []Change, more int) {
	compare(parse(before), parse(after), "", func(path string, kind ChangeKind, before, after event.Value) {
		if len(changes) == mostChanges {
			more++
			return
		}
		changes = append(changes, Change{Path: t.brief([]byte(path)), Kind: kind, Before: t.value(before), After: t.value(after)})
	})
	return changes, more
}

// appendValues adds the fields that a condition reads.
func (t *tracer) appendValues(values []Value, condition event.Condition, text []byte) []Value {
	root := parse(text)
	for _, path := range condition.Fields() {
		if value := (Value{Path: path.String(), JSON: t.value(root.Get(path))}); !slices.Contains(values, value) {
			values = append(values, value)
		}
	}
	return values
}

// parse gives a missing value for an event that edits have nested too deeply to be read again.
func parse(text []byte) event.Value {
	var e event.Event
	if e.Parse(text) != nil {
		return event.Value{}
	}
	return e.Root()
}

func (t *tracer) value(v event.Value) string {
	if v.Kind() == event.Missing {
		return ""
	}
	return t.brief(v.AppendJSON(nil))
}

func (t *tracer) brief(text []byte) string {
	start, clipped := t.clip(text, longestValue)
	if clipped {
		start += "…"
	}
	return start
}

// clip hides secrets first, since half of one would no longer be found.
func (t *tracer) clip(text []byte, size int) (start string, clipped bool) {
	whole := strings.ToValidUTF8(t.job.Redact(string(text)), "\uFFFD")
	return strings.Clone(strings.ToValidUTF8(whole[:min(len(whole), size)], "")), len(whole) > size
}
