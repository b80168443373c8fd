package option

import (
	"encoding"
	"encoding/json"
	"fmt"
	"reflect"
	"slices"

	"github.com/google/jsonschema-go/jsonschema"
)

// AliasKeyword in the schema of a property names the property that it is
// another spelling of.
const AliasKeyword = "x-alias-of"

// Schema returns the JSON Schema of T, with properties in the order of its
// fields. It panics if T's tags or types are not as the package describes.
func Schema[T any]() []byte {
	text, err := json.Marshal(describe(reflect.TypeFor[T](), "", nil))
	if err != nil {
		panic(fmt.Sprintf("option: the schema of %v: %v", reflect.TypeFor[T](), err))
	}
	return text
}

// describe returns the schema of t, whose field has the tag. Within holds the
// structs that it is part of.
func describe(t reflect.Type, tag reflect.StructTag, within []reflect.Type) *jsonschema.Schema {
	t = indirect(t)
	switch {
	case is[shaped](t):
		s := new(jsonschema.Schema)
		if err := json.Unmarshal([]byte(reflect.New(t).Interface().(shaped).JSONSchema()), s); err != nil {
			panic(fmt.Sprintf("option: %v.JSONSchema: %v", t, err))
		}
		return constrain(s, tag)
	case is[encoding.TextUnmarshaler](t):
		return constrain(typed(kindString), tag)
	case is[list](t):
		many := typed(kindList)
		many.Items = describe(t.Elem(), tag, within)
		return &jsonschema.Schema{AnyOf: []*jsonschema.Schema{many.Items.CloneSchemas(), many}}
	case is[ordered](t):
		return mapOf(describe(t.Elem().Field(1).Type, tag, within))
	case t.Kind() == reflect.Map && t.Key().Kind() == reflect.String:
		return mapOf(describe(t.Elem(), tag, within))
	case t.Kind() == reflect.Slice:
		s := typed(kindList)
		s.Items = describe(t.Elem(), tag, within)
		return s
	case t.Kind() == reflect.Struct:
		return describeStruct(t, within)
	}
	return constrain(describeScalar(t), tag)
}

func typed(k kind) *jsonschema.Schema { return &jsonschema.Schema{Type: string(k)} }

func mapOf(element *jsonschema.Schema) *jsonschema.Schema {
	s := typed(kindMap)
	s.AdditionalProperties = element
	return s
}

func describeScalar(t reflect.Type) *jsonschema.Schema {
	s := typed(kindString)
	switch zero := reflect.Zero(t); {
	case t == reflect.TypeFor[Secret]():
		s.Format = FormatSecret
	case t == reflect.TypeFor[File]():
		s.Format = FormatFile
	case t == reflect.TypeFor[Path]():
		s.Format = FormatPath
	case t.Kind() == reflect.Bool:
		s = typed(kindBool)
	case zero.CanInt(), zero.CanUint():
		s = typed(kindInteger)
	case zero.CanFloat():
		s = typed(kindNumber)
	case t.Kind() != reflect.String:
		panic(fmt.Sprintf("option: %v cannot be an option", t))
	}
	return s
}

// constrain adds a field's enum, min and max to the schema of its values.
func constrain(s *jsonschema.Schema, tag reflect.StructTag) *jsonschema.Schema {
	for _, choice := range commaList(tag.Get("enum")) {
		if s.Type == string(kindInteger) || s.Type == string(kindNumber) {
			s.Enum = append(s.Enum, json.Number(choice))
		} else {
			s.Enum = append(s.Enum, choice)
		}
	}
	for name, bound := range map[string]**float64{"min": &s.Minimum, "max": &s.Maximum} {
		if text, ok := tag.Lookup(name); ok {
			n, err := measure(s.Format, value{kind: kindString, text: text})
			if err != nil {
				panic(fmt.Sprintf("option: the %s in `%s`: %v", name, tag, err))
			}
			*bound = &n
		}
	}
	return s
}

func describeStruct(t reflect.Type, within []reflect.Type) *jsonschema.Schema {
	if slices.Contains(within, t) {
		panic(fmt.Sprintf("option: %v contains itself; give it UnmarshalJSON and JSONSchema", t))
	}
	s := mapOf(&jsonschema.Schema{Not: &jsonschema.Schema{}})
	s.Properties = map[string]*jsonschema.Schema{}
	add := func(name string, property *jsonschema.Schema) {
		if s.Properties[name] != nil {
			panic(fmt.Sprintf("option: %v has two options named %q", t, name))
		}
		s.Properties[name] = property
		s.PropertyOrder = append(s.PropertyOrder, name)
	}
	for _, f := range fieldsOf(t) {
		property := describeField(f, append(within, t))
		add(f.name, property)
		if f.Tag.Get("required") == "true" {
			s.Required = append(s.Required, f.name)
			if property.Type == string(kindString) {
				property.MinLength = new(1)
			}
		}
		for _, name := range f.aliases {
			alias := property.CloneSchemas()
			alias.Description = fmt.Sprintf("Another spelling of `%s`.", f.name)
			alias.Default = nil
			alias.Extra = map[string]any{AliasKeyword: f.name}
			add(name, alias)
		}
	}
	if is[oneOf](t) {
		return describeChoice(s)
	}
	return s
}

func describeField(f field, within []reflect.Type) *jsonschema.Schema {
	s := describe(f.Type, f.Tag, within)
	if doc := f.Tag.Get("doc"); doc != "" {
		s.Description = doc
	}
	if v, ok := f.defaultValue(); ok {
		v, err := conform(s, v, nil)
		if err != nil {
			panic(fmt.Sprintf("option: the default of %q: %v", f.name, err))
		}
		s.Default = v.appendJSON(nil)
	}
	return s
}

// describeChoice turns the schema of a struct into that of a [OneOf].
func describeChoice(s *jsonschema.Schema) *jsonschema.Schema {
	s.MinProperties, s.MaxProperties = new(1), new(1)
	bare := typed(kindString)
	for _, name := range s.PropertyOrder {
		if p := s.Properties[name]; p.Type == string(kindMap) && len(p.Required) == 0 {
			bare.Enum = append(bare.Enum, name)
		}
	}
	if bare.Enum == nil {
		return s
	}
	return &jsonschema.Schema{AnyOf: []*jsonschema.Schema{bare, s}}
}
