package option

import (
	"encoding"
	"encoding/json"
	"errors"
	"reflect"
	"slices"
	"strconv"
)

// Decode checks JSON text against T's schema, applies the defaults and returns
// the options. No text, or null, is the same as {}. The error holds an [*Error]
// for each fault; [Errors] lists them. Decode panics where [Schema] does.
func Decode[T any](text []byte) (T, error) { return DecodeWith[T](text, nil) }

// DecodeWith is [Decode] with each string passed through rewrite first.
func DecodeWith[T any](text []byte, rewrite Rewrite) (T, error) {
	var options T
	v, err := parseValue(text)
	if err != nil {
		return options, err
	}
	v, shapeErr := conform(describe(reflect.TypeFor[T](), "", nil), v, rewrite)
	// What is left after a fault is decoded too, to find all of them at once.
	err = errors.Join(shapeErr, assign(reflect.ValueOf(&options).Elem(), v))
	return options, under(nil, err)
}

// assign stores v, which conforms to the schema of into's type.
func assign(into reflect.Value, v value) error {
	t := into.Type()
	switch {
	case v.kind == kindNull && t != reflect.TypeFor[JSON]():
		return nil
	case t.Kind() == reflect.Pointer:
		into.Set(reflect.New(t.Elem()))
		return assign(into.Elem(), v)
	case is[shaped](t) && is[json.Unmarshaler](t):
		return into.Addr().Interface().(json.Unmarshaler).UnmarshalJSON(v.appendJSON(nil))
	case is[encoding.TextUnmarshaler](t):
		return into.Addr().Interface().(encoding.TextUnmarshaler).UnmarshalText([]byte(v.text))
	case is[ordered](t), t.Kind() == reflect.Map:
		return assignMap(into, v)
	case t.Kind() == reflect.Slice:
		return assignList(into, v)
	case t.Kind() == reflect.Struct:
		return assignStruct(into, v)
	case t.Kind() == reflect.String:
		into.SetString(v.text)
		return nil
	}
	if json.Unmarshal([]byte(v.text), into.Addr().Interface()) != nil {
		return errors.New("the number is out of range")
	}
	return nil
}

func assignList(into reflect.Value, v value) error {
	if v.kind != kindList {
		into.Set(reflect.MakeSlice(into.Type(), 1, 1))
		return assign(into.Index(0), v)
	}
	into.Set(reflect.MakeSlice(into.Type(), len(v.items), len(v.items)))
	var errs []error
	for i, item := range v.items {
		errs = append(errs, Under(strconv.Itoa(i), assign(into.Index(i), item)))
	}
	return errors.Join(errs...)
}

func assignMap(into reflect.Value, v value) error {
	t := into.Type()
	if t.Kind() == reflect.Map {
		into.Set(reflect.MakeMap(t))
	} else {
		into.Set(reflect.MakeSlice(t, len(v.members), len(v.members)))
	}
	var errs []error
	for i, member := range v.members {
		var err error
		if t.Kind() == reflect.Map {
			element := reflect.New(t.Elem()).Elem()
			err = assign(element, member.Value)
			into.SetMapIndex(reflect.ValueOf(member.Key).Convert(t.Key()), element)
		} else {
			into.Index(i).Field(0).SetString(member.Key)
			err = assign(into.Index(i).Field(1), member.Value)
		}
		errs = append(errs, under([]string{member.Key}, err))
	}
	return errors.Join(errs...)
}

func assignStruct(into reflect.Value, v value) error {
	if v.kind == kindString { // the bare name of a choice
		v.members = Ordered[value]{{v.text, value{kind: kindMap}}}
	}
	var errs []error
	for _, f := range fieldsOf(into.Type()) {
		given := Pair[value]{f.name, value{kind: kindMap}}
		i := slices.IndexFunc(v.members, func(m Pair[value]) bool {
			return m.Key == f.name || slices.Contains(f.aliases, m.Key)
		})
		if i >= 0 {
			given = v.members[i]
		} else if preset, ok := f.defaultValue(); ok {
			given.Value, _ = conform(describe(f.Type, f.Tag, nil), preset, nil) // describeField has checked it
		} else if f.Type.Kind() != reflect.Struct || is[shaped](f.Type) || is[encoding.TextUnmarshaler](f.Type) {
			continue
		}
		errs = append(errs, under([]string{given.Key}, assign(into.FieldByIndex(f.Index), given.Value)))
	}
	return errors.Join(errs...)
}
