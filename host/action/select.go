package action

import (
	"slices"

	"github.com/bucketline/bucketline/host/event"
	"github.com/bucketline/bucketline/sdk/option"
)

// Selection names the fields that an action works on.
type Selection struct {
	Fields option.List[event.Path] `json:"fields" required:"true" doc:"The fields. Missing ones are passed over."`
	Where  event.Condition         `json:"where" doc:"Pick array elements by a condition on their own fields: the elements at a field's last [*], or if no field has one, of the arrays that they name. An element that is not an object is called value."`
}

func (s *Selection) check() error {
	if len(s.Fields) == 0 {
		return option.Errorf("fields", "name at least one field")
	}
	return nil
}

// picksIn reports whether Where applies to a value that a field without [*] names.
// It does only if that is an array and no field has [*], so that a condition meant
// for one field never spares another.
func (s *Selection) picksIn(v event.Value) bool {
	return !s.Where.IsZero() && v.Kind() == event.Array && !slices.ContainsFunc(s.Fields, event.Path.HasWildcard)
}

// find leaves the selected values in w.values, and in w.shells the arrays among
// whose elements it picked.
func (s *Selection) find(e *event.Event, w *workspace) error {
	w.values, w.shells = w.values[:0], w.shells[:0]
	for _, field := range s.Fields {
		path, inside, wildcard := field.Cut()
		if !wildcard && s.Where.IsZero() {
			w.values = e.Root().Find(w.values, path)
			continue
		}
		w.found = e.Root().Find(w.found[:0], path)
		for _, v := range w.found {
			if !wildcard && !s.picksIn(v) {
				w.values = append(w.values, v)
			} else if err := s.pickAmong(v, inside, w); err != nil {
				return err
			}
		}
	}
	return nil
}

// pickAmong counts a lone value as an array of one, since some producers write
// lists that way.
func (s *Selection) pickAmong(array event.Value, inside event.Path, w *workspace) error {
	if array.Kind() != event.Array {
		return s.pick(array, inside, w)
	}
	w.shells = append(w.shells, array)
	for element := range array.Elements() {
		if err := s.pick(element, inside, w); err != nil {
			return err
		}
	}
	return nil
}

func (s *Selection) pick(element event.Value, inside event.Path, w *workspace) error {
	picked, err := s.Where.MatchValue(element)
	if picked {
		w.values = element.Find(w.values, inside)
	}
	return err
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
	if err := k.find(e, w); err != nil {
		return err
	}
	e.Retain(w.values, w.shells)
	return nil
}
