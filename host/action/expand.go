package action

import "github.com/bucketline/bucketline/host/event"

// Expand makes one event of each element of an array.
type Expand struct {
	InputField event.Path `json:"input-field" required:"true" doc:"The array. Each element takes its place, beside the event's other fields. An empty array drops the event."`
	Common
}

func (x *Expand) compile() (action, error) { return x, single("input-field", x.InputField) }

// apply takes each new event to the end of the chain before it makes the next.
// Each is parsed from text of its own, so that a rejection keeps that event alone
// and not all its siblings again.
func (x *Expand) apply(e *event.Event, w *workspace) error {
	array, err := input(e, x.InputField, event.Array)
	if err != nil {
		return err
	}
	elements := array.Len()
	if elements == 0 {
		return errDropped
	}
	w.values = e.Root().Find(w.values[:0], x.InputField)
	for _, hidden := range w.values {
		if hidden != array {
			hidden.Remove()
		}
	}

	r := w.runner
	r.counts.Added += int64(elements - 1)
	parsedRaw := r.parsedRaw
	w.child.Locate(e.Origin(), e.Position())
	for element := range array.Elements() {
		if r.ctx.Err() != nil {
			break
		}
		whole := e.Mark()
		array.Take(element)
		w.json = e.AppendJSON(w.json[:0])
		e.Undo(whole)
		if err := w.child.Parse(w.json); err != nil {
			r.reject(w.step, &w.child, err)
			continue
		}
		r.parsedRaw = parsedRaw
		r.runFrom(w.step+1, &w.child)
	}
	return errReplaced
}
