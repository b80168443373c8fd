package action

import (
	"bytes"
	"fmt"
	"math"
	"strconv"

	"github.com/bucketline/bucketline/host/event"
	"github.com/bucketline/bucketline/sdk/option"
)

// Convert changes the types of fields.
type Convert struct {
	Fields option.Ordered[Type] `json:"fields" required:"true" enum:"int,float,bool,string" doc:"Fields and their new types. Null and missing fields stay so, and an empty string becomes null unless the type is string."`
	Common
}

// A Type is what Convert turns a value into.
type Type string

// The values of Type.
const (
	Int    Type = "int"
	Float  Type = "float"
	Bool   Type = "bool"
	String Type = "string"
)

type converter []conversion

type conversion struct {
	field event.Path
	to    Type
}

func (c *Convert) compile() (action, error) {
	if len(c.Fields) == 0 {
		return nil, option.Errorf("fields", "name at least one field")
	}
	var compiled converter
	for _, field := range c.Fields {
		path, err := event.ParsePath(field.Key)
		if err != nil {
			return nil, faultAt("fields", field.Key, err)
		}
		compiled = append(compiled, conversion{path, field.Value})
	}
	return compiled, nil
}

func (c converter) apply(e *event.Event, w *workspace) error {
	for _, conversion := range c {
		w.values = e.Root().Find(w.values[:0], conversion.field)
		for _, v := range w.values {
			if v.Absent() {
				continue
			}
			var ok bool
			if w.json, ok = conversion.to.append(w.json[:0], v); !ok {
				return fmt.Errorf("%s is %s that cannot be converted to %s", conversion.field, v.Kind(), conversion.to)
			}
			if err := v.Replace(w.json); err != nil {
				return err
			}
		}
	}
	return nil
}

func (t Type) append(dst []byte, v event.Value) ([]byte, bool) {
	if t == String {
		return event.AppendString(dst, v.Text()), true
	}
	text := bytes.TrimSpace(v.Text())
	if v.Kind() == event.Bool {
		if text = []byte("0"); v.Bool() {
			text = []byte("1")
		}
	}
	switch {
	case len(text) == 0:
		return append(dst, "null"...), true
	case t == Int:
		return appendInt(dst, text)
	case t == Float:
		return appendFloat(dst, text)
	default:
		return appendBool(dst, text)
	}
}

// appendInt takes any spelling of a whole number that fits 64 bits, and never rounds.
func appendInt(dst, text []byte) ([]byte, bool) {
	if whole, fraction, _ := bytes.Cut(text, []byte(".")); len(bytes.TrimLeft(fraction, "0")) == 0 {
		if n, err := strconv.ParseInt(string(whole), 10, 64); err == nil {
			return strconv.AppendInt(dst, n, 10), true
		}
		if n, err := strconv.ParseUint(string(whole), 10, 64); err == nil {
			return strconv.AppendUint(dst, n, 10), true
		}
	}
	// A float64 tells apart all decimals of up to 15 digits.
	const exactDigits = 15
	exponent := bytes.IndexAny(text, "eE")
	f, ok := parseDecimal(text)
	if !ok || exponent < 0 || exponent > exactDigits || f != math.Trunc(f) || math.Abs(f) > 1<<53 ||
		f == 0 && bytes.ContainsAny(text[:exponent], "123456789") {
		return dst, false
	}
	return strconv.AppendInt(dst, int64(f), 10), true
}

// appendFloat keeps every digit where it can. It writes 5 as 5.0, so that readers
// who infer types see a float in every event.
func appendFloat(dst, text []byte) ([]byte, bool) {
	f, ok := parseDecimal(text)
	if !ok {
		return dst, false
	}
	start := len(dst)
	if event.IsNumber(text) {
		dst = append(dst, text...)
	} else {
		dst = strconv.AppendFloat(dst, f, 'g', -1, 64)
	}
	if !bytes.ContainsAny(dst[start:], ".eE") {
		dst = append(dst, ".0"...)
	}
	return dst, true
}

// parseDecimal is ParseFloat without NaN, infinities and hexadecimal.
func parseDecimal(text []byte) (float64, bool) {
	f, err := strconv.ParseFloat(string(text), 64)
	return f, err == nil && !math.IsNaN(f) && !math.IsInf(f, 0) && !bytes.ContainsAny(text, "xX_")
}

func appendBool(dst, text []byte) ([]byte, bool) {
	for _, words := range [...][2]string{{"false", "true"}, {"0", "1"}, {"no", "yes"}, {"off", "on"}, {"f", "t"}, {"n", "y"}} {
		for value, word := range words {
			if bytes.EqualFold(text, []byte(word)) {
				return strconv.AppendBool(dst, value == 1), true
			}
		}
	}
	return dst, false
}
