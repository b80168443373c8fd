package option

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/google/jsonschema-go/jsonschema"
)

// convert returns a scalar as another kind, if its text is one.
func convert(v value, to kind) (value, bool) {
	if !v.scalar() {
		return v, false
	}
	text := strings.TrimSpace(v.text)
	switch to {
	case kindString:
		return value{kind: kindString, text: v.text}, true
	case kindBool:
		switch strings.ToLower(text) {
		case "true", "yes", "on":
			return value{kind: kindBool, text: "true"}, true
		case "false", "no", "off":
			return value{kind: kindBool, text: "false"}, true
		}
	case kindInteger, kindNumber:
		if n, err := strconv.ParseInt(text, 10, 64); err == nil {
			return value{kind: kindNumber, text: strconv.FormatInt(n, 10)}, true
		}
		if n, err := strconv.ParseUint(text, 10, 64); err == nil {
			return value{kind: kindNumber, text: strconv.FormatUint(n, 10)}, true
		}
		n, err := strconv.ParseFloat(text, 64)
		if err == nil && !math.IsNaN(n) && !math.IsInf(n, 0) && (to == kindNumber || n == math.Trunc(n)) {
			return value{kind: kindNumber, text: strconv.FormatFloat(n, 'f', -1, 64)}, true
		}
	}
	return v, false
}

// spoken describes a value that is not what was expected.
func (v value) spoken() string {
	const longest = 40
	switch {
	case !v.scalar() || len(v.text) > longest:
		return v.kind.spoken()
	case v.kind == kindString:
		return strconv.Quote(v.text)
	}
	return v.text
}

func (w *walk) scalar(s *jsonschema.Schema, v value, path []string) (value, bool) {
	if v.kind == kindString && kindsOf(s) != nil && w.rewrite != nil {
		v.text = w.rewrite(path, s.Format, v.text)
	}
	if v.kind == kindString && v.text == "" && s.MinLength != nil && *s.MinLength > 0 {
		return w.fail(path, Error{Message: "cannot be empty"})
	}
	if len(s.Enum) > 0 {
		var choices []string
		for _, choice := range s.Enum {
			if n, ok := choice.(float64); ok {
				choice = strconv.FormatFloat(n, 'f', -1, 64)
			}
			choices = append(choices, fmt.Sprint(choice))
		}
		if !slices.Contains(choices, v.text) {
			return w.fail(path, notAmong(v.text, choices))
		}
	}
	if v.kind == kindNumber && (s.Minimum != nil || s.Maximum != nil) || measured(s.Format) {
		if err := checkBounds(s, v); err != nil {
			return w.fail(path, Error{Message: err.Error()})
		}
	}
	return v, true
}

func checkBounds(s *jsonschema.Schema, v value) error {
	n, err := measure(s.Format, v)
	switch {
	case err != nil:
		return err
	case s.Minimum != nil && n < *s.Minimum:
		return errors.New("must be at least " + FormatBound(s.Format, *s.Minimum))
	case s.Maximum != nil && n > *s.Maximum:
		return errors.New("must be at most " + FormatBound(s.Format, *s.Maximum))
	}
	return nil
}

// measured reports whether values of the format are quantities with spellings
// of their own.
func measured(format string) bool {
	return format == FormatDuration || format == FormatSize || format == FormatTime
}

// measure returns v in the unit of a schema's bounds: seconds, bytes or none.
func measure(format string, v value) (float64, error) {
	switch format {
	case FormatDuration:
		var d Duration
		err := d.UnmarshalJSON(v.appendJSON(nil))
		return time.Duration(d).Seconds(), err
	case FormatSize:
		var s Size
		err := s.UnmarshalText([]byte(v.text))
		return float64(s), err
	case FormatTime:
		t, err := ParseTime(v.text, time.UTC)
		return float64(t.Unix()), err
	}
	n, err := strconv.ParseFloat(v.text, 64)
	if err != nil {
		return 0, errors.New("the number is out of range")
	}
	return n, nil
}

// FormatBound spells the minimum or maximum of a schema with the given format.
func FormatBound(format string, bound float64) string {
	switch format {
	case FormatDuration:
		return Duration(math.Round(bound * float64(time.Second))).String()
	case FormatSize:
		return Size(bound).String()
	}
	return strconv.FormatFloat(bound, 'f', -1, 64)
}
