package action

import (
	"errors"

	"github.com/bucketline/bucketline/host/event"
)

// Expand makes one event of each element of an array.
type Expand struct {
	InputField event.Path `json:"input-field" required:"true" doc:"The array. Each element takes its place, beside the event's other fields. An empty array drops the event."`
	Common
}

// maxRepeated bounds the copies of a parent's fields, which grow with the square
// of the parent's size.
const maxRepeated = 1 << 30

var errRepeated = errors.New("repeating the event's other fields for each element would take more than 1 GiB; remove the large ones first")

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
	before, after, err := x.around(e, w)
	if err != nil {
		return err
	}
	if len(before)+len(after) > maxRepeated/elements {
		return errRepeated
	}

	r := w.runner
	r.counts.Added += int64(elements - 1)
	parsedRaw := r.parsedRaw
	for element := range array.Elements() {
		if r.ctx.Err() != nil {
			break
		}
		w.child.Locate(e.Origin(), e.Position())
		w.json = append(element.AppendJSON(append(w.json[:0], before...)), after...)
		if err := w.child.Parse(w.json); err != nil {
			r.reject(w.step, &w.child, err)
			continue
		}
		r.parsedRaw = parsedRaw
		r.runFrom(w.step+1, &w.child)
	}
	return errReplaced
}

// around is the event's text before and after the array. It writes the event with
// one digit in the array's place and then with another, and sees where they differ.
func (x *Expand) around(e *event.Event, w *workspace) (before, after []byte, err error) {
	defer e.Undo(e.Mark())
	w.text = w.text[:0]
	for _, digit := range [...]byte{'0', '1'} {
		if err := e.Set(x.InputField, []byte{digit}); err != nil {
			return nil, nil, err
		}
		w.text = e.AppendJSON(w.text)
	}
	size, at := len(w.text)/2, 0
	for w.text[at] == w.text[size+at] {
		at++
	}
	return w.text[:at], w.text[at+1 : size], nil
}
