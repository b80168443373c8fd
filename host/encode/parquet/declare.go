package parquet

import (
	"errors"
	"fmt"
	"strings"

	"github.com/bucketline/bucketline/host/event"
	"github.com/bucketline/bucketline/sdk/option"
)

// declareSchema reads the schema option.
func declareSchema(text []byte, extra bool) (*schema, error) {
	var declaration event.Event
	if err := declaration.Parse(text); err != nil {
		return nil, err
	}
	if declaration.Root().Kind() != event.Object {
		return nil, errors.New("must map column names to types, as in {id: int64}")
	}
	s := newSchema()
	s.declared = true
	if extra {
		s.addExtra()
	}
	if err := s.declare(&s.root, declaration.Root()); err != nil {
		return nil, err
	}
	if extra && s.root.collides(extraName) {
		return nil, errors.New("_extra is the column for unknown fields; leave it out, or set unknown-fields: drop")
	}
	return s, nil
}

func (s *schema) declare(f *field, declaration event.Value) error {
	switch kind := declaration.Kind(); {
	case kind == event.String:
		return f.declareLeaf(string(declaration.Text()))
	case kind != event.Object && kind != event.Array:
		return fmt.Errorf("must be the name of a type, a list of one type or a map, not %s", kind)
	case f.depth >= maxDepth:
		return fmt.Errorf("is nested more than %d deep; use json here", maxDepth)
	case kind == event.Object:
		return s.declareStruct(f, declaration)
	case declaration.Len() != 1:
		return errors.New("a list must hold exactly one type, as in [string]")
	}
	f.kind = kindList
	s.addElement(f)
	var err error
	for element := range declaration.Elements() {
		err = s.declare(f.element, element)
	}
	return under("0", err)
}

func (s *schema) declareStruct(f *field, declaration event.Value) error {
	f.kind = kindStruct
	for key, member := range declaration.Members() {
		name := string(key)
		if !usableName(name) {
			return under(name, fmt.Errorf("a column's name must have 1 to %d bytes and no control characters", maxNameSize))
		}
		if f.collides(name) {
			return under(name, errors.New("differs from another column's name only in case, which query engines ignore"))
		}
		if err := s.declare(s.addChild(f, name), member); err != nil {
			return under(name, err)
		}
	}
	if len(f.children) == 0 {
		return errors.New("needs at least one field; use json for an object of any shape")
	}
	return nil
}

// under is option.Under for one name, which may hold dots.
func under(name string, err error) error {
	if err == nil {
		return nil
	}
	fault := *option.Errors(err)[0]
	fault.Path = append([]string{name}, fault.Path...)
	return &fault
}

func (f *field) declareLeaf(name string) error {
	if strings.HasPrefix(name, "decimal") {
		return f.declareDecimal(strings.ReplaceAll(name, " ", ""))
	}
	for k := kindBoolean; k <= kindJSON; k++ {
		if k.String() == name {
			f.kind = k
			return nil
		}
	}
	return &option.Error{
		Message: fmt.Sprintf("unknown type %q: the types are string, int32, int64, double, boolean, timestamp, date, decimal(p,s) and json", name),
		Hint:    option.Suggest(name, kindNames[kindBoolean:kindJSON+1]),
	}
}

func (f *field) declareDecimal(name string) error {
	f.kind = kindDecimal
	if _, err := fmt.Sscanf(name, decimalName, &f.precision, &f.scale); err != nil || f.typeName() != name {
		return errors.New(`a decimal is written decimal(10,2), in quotes when it is inside {} or []`)
	}
	if f.precision < 1 || f.precision > maxDecimalDigits || f.scale < 0 || f.scale > f.precision {
		return fmt.Errorf("a decimal's precision is 1 to %d, and its scale 0 to the precision", maxDecimalDigits)
	}
	return nil
}

const decimalName = "decimal(%d,%d)"

func (f *field) typeName() string {
	if f.kind == kindDecimal {
		return fmt.Sprintf(decimalName, f.precision, f.scale)
	}
	return f.kind.String()
}
