package action

import (
	"errors"

	"github.com/bucketline/bucketline/host/event"
	"github.com/bucketline/bucketline/sdk/option"
)

// Add adds fields.
type Add struct {
	OutputFields option.Ordered[option.JSON]      `json:"output-fields" doc:"Fields and their values, of any type. Text in a value is a template."`
	Expressions  option.Ordered[event.Expression] `json:"expressions" doc:"Fields and the expressions that compute them, after output-fields. Each sees the fields added before it."`
	Overwrite    bool                             `json:"overwrite" default:"false" doc:"Replace a value that exists. Otherwise it stays."`
	Common
}

type adder struct {
	additions []addition
	overwrite bool
}

// An addition has pieces, which may come to a scalar, or an expression.
type addition struct {
	target     target
	scalar     *event.Scalar
	pieces     []piece
	expression *event.Expression
}

// A piece is JSON text, and then a string if there is a template for one.
type piece struct {
	json     []byte
	template event.Template
}

func (a *Add) compile() (action, error) {
	if len(a.OutputFields)+len(a.Expressions) == 0 {
		return nil, option.Errorf("", "add needs output-fields or expressions")
	}
	compiled := &adder{overwrite: a.Overwrite}
	for _, field := range a.OutputFields {
		target, targetErr := parseTarget(field.Key)
		pieces, err := cutAtTemplates(field.Value)
		if err = errors.Join(targetErr, err); err != nil {
			return nil, faultAt("output-fields", field.Key, err)
		}
		compiled.additions = append(compiled.additions, addition{target: target, scalar: scalarOf(pieces), pieces: pieces})
	}
	for _, field := range a.Expressions {
		target, err := parseTarget(field.Key)
		if err != nil {
			return nil, faultAt("expressions", field.Key, err)
		}
		compiled.additions = append(compiled.additions, addition{target: target, expression: &field.Value})
	}
	return compiled, nil
}

func cutAtTemplates(json option.JSON) ([]piece, error) {
	var value event.Event
	if len(json) == 0 {
		json = option.JSON("null")
	}
	if err := value.Parse(json); err != nil {
		return nil, err
	}
	c := cutter{pieces: make([]piece, 1)}
	c.value(value.Root())
	return c.pieces, c.err
}

// scalarOf is nil unless the pieces are one plain value, without templates.
func scalarOf(pieces []piece) *event.Scalar {
	var value event.Event
	if len(pieces) > 1 || value.Parse(pieces[0].json) != nil {
		return nil
	}
	return value.Root().Scalar()
}

// A cutter writes a value out as JSON, and starts a new piece after each template.
type cutter struct {
	pieces []piece
	err    error
}

func (c *cutter) write(json ...byte) {
	last := &c.pieces[len(c.pieces)-1]
	last.json = append(last.json, json...)
}

func (c *cutter) value(v event.Value) {
	switch opener := byte('['); {
	case v.Kind() == event.String:
		c.text(string(v.Text()))
	case v.Len() == 0:
		c.write(v.Text()...)
	case v.Kind() == event.Array:
		for element := range v.Elements() {
			c.write(opener)
			c.value(element)
			opener = ','
		}
		c.write(']')
	default:
		opener = '{'
		for name, member := range v.Members() {
			c.write(appendName([]byte{opener}, name)...)
			c.value(member)
			opener = ','
		}
		c.write('}')
	}
}

func (c *cutter) text(text string) {
	switch template, err := event.ParseTemplate(text); {
	case err != nil:
		c.err = err
	case template.Uses().Batch || template.Uses().Schema:
		c.err = errors.New("${stat|...} is known only to an output")
	case template.Uses() == event.Uses{}:
		c.write(event.AppendString(nil, []byte(template.Prefix()))...)
	default:
		c.pieces[len(c.pieces)-1].template = template
		c.pieces = append(c.pieces, piece{})
	}
}

// appendName starts a member of an object.
func appendName(dst, name []byte) []byte { return append(event.AppendString(dst, name), ':') }

func (a *adder) apply(e *event.Event, w *workspace) error {
	for i := range a.additions {
		add := &a.additions[i]
		if add.scalar != nil && !add.target.wildcard {
			if err := e.Root().PutScalar(add.target.field, add.scalar, a.overwrite); err != nil {
				return err
			}
			continue
		}
		json, err := add.render(e, w)
		if err != nil {
			// A value that would not have been used is no reason to fail.
			if !a.overwrite && !add.target.wildcard && e.Get(add.target.field).Kind() != event.Missing {
				continue
			}
			return err
		}
		w.values = add.target.parents(w.values[:0], e, w)
		for _, parent := range w.values {
			if err := write(parent, add.target.field, json, a.overwrite); err != nil {
				return err
			}
		}
	}
	return nil
}

func (a *addition) render(e *event.Event, w *workspace) (json []byte, err error) {
	if len(a.pieces) == 1 {
		return a.pieces[0].json, nil
	}
	w.json = w.json[:0]
	if a.expression != nil {
		w.json, err = a.expression.AppendJSON(w.json, e)
		return w.json, err
	}
	for i := range a.pieces {
		piece := &a.pieces[i]
		if w.json = append(w.json, piece.json...); piece.template.IsZero() {
			continue
		}
		if w.text, err = piece.template.Append(w.text[:0], e, nil); err != nil {
			return nil, err
		}
		w.json = event.AppendString(w.json, w.text)
	}
	return w.json, nil
}
