package action

import (
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/bucketline/bucketline/host/event"
	"github.com/bucketline/bucketline/sdk/option"
)

// Flatten brings nested fields to the top level.
type Flatten struct {
	Separator string `json:"separator" default:"." doc:"The text between the names of a parent and its field."`
	Arrays    bool   `json:"arrays" default:"false" doc:"Flatten arrays too, with each element's index as its name."`
	Common
}

// maxFlattened bounds an event whose long names would be repeated for many fields.
const maxFlattened = 64 << 20

var (
	errFlatNames = errors.New("two fields would have the same name; choose another separator")
	errFlatSize  = errors.New("the flattened event would be larger than 64 MiB")
)

func (f *Flatten) compile() (action, error) { return f, nil }

// checkAfter refuses to remove or mask a nested field where the earlier actions have
// left none. The value would go through under its flat name.
func (o Options) checkAfter(earlier []Options) error {
	var fields []event.Path
	switch {
	case o.Remove != nil:
		fields = o.Remove.Fields
	case o.Mask != nil:
		fields = o.Mask.Fields
	}
	flatten := flattenedBy(earlier)
	for _, field := range fields {
		if names, _, _ := strings.Cut(field.String(), "["); flatten != nil && strings.Contains(names, ".") {
			flat := event.Field(strings.ReplaceAll(names, ".", flatten.Separator))
			return option.Errorf("fields", "an earlier flatten has made %s into %s; write that, or put this action first", names, flat)
		}
	}
	return nil
}

// flattenedBy is the flatten whose work is sure to be left after the steps, or nil.
func flattenedBy(steps []Options) *Flatten {
	for _, step := range slices.Backward(steps) {
		switch f := step.Flatten; {
		case f != nil && f.Condition.IsZero() && f.OnError != OnErrorKeep:
			return f
		case step.Filter == nil && step.Remove == nil && step.Keep == nil && step.Mask == nil && step.Convert == nil:
			return nil
		}
	}
	return nil
}

func (f *Flatten) apply(e *event.Event, w *workspace) error {
	w.text, w.json = w.text[:0], w.json[:0]
	f.children(e.Root(), w)
	if w.json = object(w.json).close(); len(w.json) > maxFlattened {
		return errFlatSize
	}
	if err := e.Root().Replace(w.json); err != nil {
		return err
	}
	if e.Root().Deduplicate() {
		return errFlatNames
	}
	return nil
}

// children writes what is in a container to w.json. w.text holds the start of
// their names.
func (f *Flatten) children(container event.Value, w *workspace) {
	prefix, index := len(w.text), int64(0)
	for name, member := range container.Members() {
		w.text = append(w.text[:prefix], name...)
		f.field(member, w)
	}
	for element := range container.Elements() {
		w.text = strconv.AppendInt(w.text[:prefix], index, 10)
		f.field(element, w)
		index++
	}
}

func (f *Flatten) field(v event.Value, w *workspace) {
	switch kind := v.Kind(); {
	case len(w.json) > maxFlattened:
	case (kind == event.Object || kind == event.Array && f.Arrays) && v.Len() > 0:
		w.text = append(w.text, f.Separator...)
		f.children(v, w)
	default:
		w.json = v.AppendJSON(object(w.json).named(w.text))
	}
}
