package action

import (
	"errors"
	"fmt"

	"github.com/bucketline/bucketline/host/event"
)

// rawField holds the text of a line that is not JSON.
const rawField = "_raw"

// Parsing says where an action finds text, and where the fields made from it go.
type Parsing struct {
	InputField  event.Path `json:"input-field" default:"_raw" doc:"The field that holds the text."`
	OutputField event.Path `json:"output-field" doc:"Where the result goes. By default its fields are merged into the event, replacing any of the same name."`
}

// Consuming is Parsing for the actions whose result holds all that the text did.
type Consuming struct {
	Parsing
	Remove bool `json:"remove" default:"true" doc:"Remove the input field."`
}

// A parser is an action that turns a field's text into fields.
type parser struct {
	Parsing
	remove bool
	// toJSON may return text itself, or use the workspace's buffers.
	toJSON func(text []byte, w *workspace) ([]byte, error)
}

func (p Parsing) parser(remove bool, toJSON func([]byte, *workspace) ([]byte, error)) (action, error) {
	return &parser{p, remove, toJSON}, errors.Join(single("input-field", p.InputField), single("output-field", p.OutputField))
}

func (p *parser) apply(e *event.Event, w *workspace) error {
	source, err := input(e, p.InputField, event.String)
	if err != nil {
		return err
	}
	json, err := p.toJSON(source.Text(), w)
	if errors.Is(err, errDropped) {
		return err
	}
	var result event.Value
	if err == nil {
		result, err = e.NewValue(json)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", p.InputField, err)
	}
	if p.remove && !p.InputField.Equal(p.OutputField) {
		w.values = e.Root().Find(w.values[:0], p.InputField)
		for _, v := range w.values {
			v.Remove()
		}
	}
	switch {
	case !p.OutputField.IsZero():
		err = e.Root().Put(p.OutputField, result)
	case result.Kind() == event.Object:
		e.Root().Merge(result)
	default:
		err = fmt.Errorf("%s holds %s, which cannot be merged into the event; set output-field", p.InputField, result.Kind())
	}
	if err == nil && p.InputField.Leaf() == rawField {
		w.runner.parsedRaw = true
	}
	return err
}

// JSON parses JSON text.
type JSON struct {
	Consuming
	Common
}

func (j *JSON) compile() (action, error) {
	return j.parser(j.Remove, func(text []byte, _ *workspace) ([]byte, error) { return text, nil })
}

// An object is the text of a JSON object in the making.
type object []byte

// member starts a member, given its name as appendName writes it.
func (o object) member(label []byte) object { return append(o.next(), label...) }

// named starts a member, given its bare name.
func (o object) named(name []byte) object { return appendName(o.next(), name) }

func (o object) next() object {
	if len(o) == 0 {
		return append(o, '{')
	}
	return append(o, ',')
}

func (o object) close() []byte {
	if len(o) == 0 {
		o = append(o, '{')
	}
	return append(o, '}')
}
