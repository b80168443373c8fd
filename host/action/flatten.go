package action

import (
	"errors"
	"strconv"

	"github.com/bucketline/bucketline/host/event"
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
