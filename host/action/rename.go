package action

import (
	"errors"
	"slices"

	"github.com/bucketline/bucketline/host/event"
	"github.com/bucketline/bucketline/sdk/option"
)

// Rename gives fields new names.
type Rename struct {
	Fields option.Ordered[string] `json:"fields" required:"true" doc:"Old names and their new ones. All move at once, so two can swap. A missing field is passed over, and one that has the new name already is replaced."`
	Common
}

type renamer []renaming

type renaming struct{ from, to target }

// A move is a value on its way to a new name.
type move struct {
	parent, value event.Value
	to            event.Path
}

func (r *Rename) compile() (action, error) {
	if len(r.Fields) == 0 {
		return nil, option.Errorf("fields", "name at least one field")
	}
	var compiled renamer
	for _, field := range r.Fields {
		from, fromErr := parseTarget(field.Key)
		to, err := parseTarget(field.Value)
		if err = errors.Join(fromErr, err); err != nil {
			return nil, faultAt("fields", field.Key, err)
		}
		if from.wildcard != to.wildcard || !from.arrays.Equal(to.arrays) {
			return nil, faultAt("fields", field.Key, errors.New("with [*], both names must be in the same element, as in items[*].old: items[*].new"))
		}
		compiled = append(compiled, renaming{from, to})
	}
	return compiled, nil
}

func (r renamer) apply(e *event.Event, w *workspace) error {
	w.moves = w.moves[:0]
	for i := range r {
		from := &r[i].from
		w.values = from.parents(w.values[:0], e, w)
		for _, parent := range w.values {
			w.found = parent.Find(w.found[:0], from.field)
			if len(w.found) == 0 {
				continue
			}
			last := len(w.found) - 1
			for _, hidden := range w.found[:last] {
				hidden.Remove()
			}
			w.moves = append(w.moves, move{parent, w.found[last], r[i].to.field})
		}
	}
	// A value that two paths name moves once.
	w.moves = slices.DeleteFunc(w.moves, func(m move) bool { return !m.value.Remove() })
	for _, m := range w.moves {
		if err := m.parent.Put(m.to, m.value); err != nil {
			return err
		}
	}
	return nil
}
