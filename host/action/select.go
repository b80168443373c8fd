package action

import (
	"github.com/bucketline/bucketline/host/event"
	"github.com/bucketline/bucketline/sdk/option"
)

// Selection names the fields that an action works on.
type Selection struct {
	Fields option.List[event.Path] `json:"fields" required:"true" doc:"The fields. Missing ones are passed over."`
	Where  event.Condition         `json:"where" doc:"Pick array elements by a condition on their own fields: the elements at a field's last [*], or else of the array that it names. An element that is not an object is called value."`
}

func (s *Selection) check() error {
	if len(s.Fields) == 0 {
		return option.Errorf("fields", "name at least one field")
	}
	return nil
}

// find leaves the selected values in w.values.
func (s *Selection) find(e *event.Event, w *workspace) (err error) {
	w.values = w.values[:0]
	for _, field := range s.Fields {
		if s.Where.IsZero() {
			w.values = e.Root().Find(w.values, field)
			continue
		}
		arrays, inside, _ := field.Cut()
		w.shells = e.Root().Find(w.shells[:0], arrays)
		if w.values, err = s.pick(w.values, w.shells, inside); err != nil {
			return err
		}
	}
	return nil
}

// pick appends what a path names inside each element that Where picks. A lone
// value counts as an array of one, since some producers write lists that way.
func (s *Selection) pick(dst, arrays []event.Value, inside event.Path) (_ []event.Value, err error) {
	consider := func(element event.Value) {
		var picked bool
		if picked, err = s.Where.MatchValue(element); picked {
			dst = element.Find(dst, inside)
		}
	}
	for _, array := range arrays {
		if array.Kind() != event.Array && !array.Absent() {
			consider(array)
		}
		for element := range array.Elements() {
			if consider(element); err != nil {
				break
			}
		}
		if err != nil {
			break
		}
	}
	return dst, err
}

// Remove removes fields.
type Remove struct {
	Selection
	Common
}

func (r *Remove) compile() (action, error) { return r, r.check() }

func (r *Remove) apply(e *event.Event, w *workspace) error {
	if err := r.find(e, w); err != nil {
		return err
	}
	for _, v := range w.values {
		v.Remove()
	}
	return nil
}

// Keep removes all other fields.
type Keep struct {
	Selection
	Common
}

func (k *Keep) compile() (action, error) { return k, k.check() }

func (k *Keep) apply(e *event.Event, w *workspace) error {
	w.values, w.shells = w.values[:0], w.shells[:0]
	for _, field := range k.Fields {
		path, inside, wildcard := field.Cut()
		from := len(w.shells)
		w.shells = e.Root().Find(w.shells, path)
		found := w.shells[from:]
		w.shells = w.shells[:from]
		for _, v := range found {
			switch {
			case v.Kind() == event.Array && (wildcard || !k.Where.IsZero()):
				// The array stays, even if nothing in it does.
				w.shells = append(w.shells, v)
			case !wildcard:
				w.values = append(w.values, v)
			}
		}
		var err error
		if w.values, err = k.pick(w.values, w.shells[from:], inside); err != nil {
			return err
		}
	}
	e.Retain(w.values, w.shells)
	return nil
}
