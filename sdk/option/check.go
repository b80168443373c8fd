package option

import (
	"encoding/json"
	"errors"
	"fmt"

	"github.com/google/jsonschema-go/jsonschema"
)

// Check reports the faults of JSON text against a JSON Schema, which need not
// come from [Schema]. It is as lenient as [Decode], and its errors are alike.
func Check(schema, text []byte) error {
	_, err := Conform(schema, text, nil)
	return err
}

// A Rewrite replaces the text of an option whose schema wants a string, and has
// the given format, if any. The host fills in secrets and paths with it.
type Rewrite func(path []string, format, text string) string

// Conform is [Check], and also returns the options as the schema wants them:
// without the nulls that stand for absence, with scalars in their proper type,
// and with strings passed through rewrite, which may be nil. After an error, what
// it returns lacks the faulty values.
func Conform(schema, text []byte, rewrite Rewrite) ([]byte, error) {
	s := new(jsonschema.Schema)
	if err := json.Unmarshal(schema, s); err != nil {
		return nil, fmt.Errorf("the schema of the options is not valid: %w", err)
	}
	resolved, err := s.Resolve(nil)
	if err != nil {
		return nil, fmt.Errorf("the schema of the options is not valid: %w", err)
	}
	v, err := parseValue(text)
	if err != nil {
		return nil, err
	}
	v, err = conform(s, v, rewrite)
	text = v.appendJSON(nil)
	if err != nil {
		return text, err
	}
	// The walk explains the everyday faults; the validator knows every keyword.
	var instance any
	if err := json.Unmarshal(text, &instance); err != nil {
		return text, errors.New("a number is out of range")
	}
	return text, resolved.Validate(instance)
}
