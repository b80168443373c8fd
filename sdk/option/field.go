package option

import (
	"reflect"
	"strings"
)

// A field is one option of a struct.
type field struct {
	reflect.StructField
	name    string
	aliases []string
}

// fieldsOf lists a struct's options in order, with embedded structs flattened.
func fieldsOf(t reflect.Type) []field {
	var fields []field
	for f := range t.Fields() {
		name, _, _ := strings.Cut(f.Tag.Get("json"), ",")
		switch {
		case name == "" && f.Anonymous && f.Type.Kind() == reflect.Struct:
			for _, inner := range fieldsOf(f.Type) {
				inner.Index = append([]int{f.Index[0]}, inner.Index...)
				fields = append(fields, inner)
			}
		case name != "" && name != "-" && f.IsExported():
			fields = append(fields, field{f, name, commaList(f.Tag.Get("alias"))})
		}
	}
	return fields
}

// Names lists the options of the struct T and their aliases, as its [Schema] does, at a fraction of the cost.
func Names[T any]() []string {
	var names []string
	for _, f := range fieldsOf(reflect.TypeFor[T]()) {
		names = append(append(names, f.name), f.aliases...)
	}
	return names
}

func commaList(tag string) []string {
	if tag == "" {
		return nil
	}
	return strings.Split(tag, ",")
}

// defaultValue returns the default tag as a job would have written it.
func (f field) defaultValue() (value, bool) {
	tag, ok := f.Tag.Lookup("default")
	if !ok {
		return value{}, false
	}
	if t := indirect(f.Type); t.Kind() != reflect.String {
		if v, err := parseValue([]byte(tag)); err == nil && (v.kind == kindList || v.kind == kindMap || t == reflect.TypeFor[JSON]()) {
			return v, true
		}
	}
	return value{kind: kindString, text: tag}, true
}

func indirect(t reflect.Type) reflect.Type {
	for t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	return t
}

// is reports whether a pointer to t has the methods of I.
func is[I any](t reflect.Type) bool {
	return reflect.PointerTo(t).Implements(reflect.TypeFor[I]())
}
