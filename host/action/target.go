package action

import (
	"errors"
	"fmt"

	"github.com/bucketline/bucketline/host/event"
	"github.com/bucketline/bucketline/sdk/option"
)

// A target is a field to write, or with [*] that field of every element.
type target struct {
	arrays, field event.Path
	wildcard      bool
}

func parseTarget(text string) (target, error) {
	path, err := event.ParsePath(text)
	arrays, inside, wildcard := path.Cut()
	if !wildcard {
		return target{field: path}, err
	}
	if inside.IsZero() {
		return target{}, errors.New("name a field of the elements, as in items[*].name")
	}
	return target{arrays, inside, true}, nil
}

// parents appends the values below which the target's field lies.
func (t *target) parents(dst []event.Value, e *event.Event, w *workspace) []event.Value {
	if !t.wildcard {
		return append(dst, e.Root())
	}
	w.found = e.Root().Find(w.found[:0], t.arrays)
	for _, array := range w.found {
		for element := range array.Elements() {
			dst = append(dst, element)
		}
	}
	return dst
}

// write sets a field, or without overwrite only one that is missing.
func write(parent event.Value, field event.Path, json []byte, overwrite bool) error {
	if overwrite {
		return parent.Set(field, json)
	}
	return parent.Add(field, json)
}

// input is the field that an action reads, which must be of one kind.
func input(e *event.Event, field event.Path, kind event.Kind) (event.Value, error) {
	switch v := e.Get(field); v.Kind() {
	case kind:
		return v, nil
	case event.Missing:
		return v, fmt.Errorf("%s is missing", field)
	default:
		return v, fmt.Errorf("%s is %s, not %s", field, v.Kind(), kind)
	}
}

// orElse is the path, or another where it was left out.
func orElse(path, other event.Path) event.Path {
	if path.IsZero() {
		return other
	}
	return path
}

// single refuses [*] in an option that must name one field.
func single(name string, path event.Path) error {
	if path.HasWildcard() {
		return option.Errorf(name, "[*] names no single field; expand the array first")
	}
	return nil
}
