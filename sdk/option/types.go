package option

import (
	"encoding/json"
	"slices"
)

// Formats mark this package's types in a schema.
const (
	FormatSecret   = "secret"
	FormatFile     = "file"
	FormatPath     = "path"
	FormatDuration = "time-span" // JSON Schema's own "duration" is ISO 8601
	FormatSize     = "byte-size"
	FormatTime     = "timestamp"
	FormatText     = "template"
)

// A Secret is a credential. It prints, logs and marshals as [secret]; string(s)
// gives its value. A job that is deployed must fill it with ${secret|name}.
type Secret string

const hidden = "[secret]"

// String returns "[secret]".
func (Secret) String() string { return hidden }

// GoString returns "[secret]".
func (Secret) GoString() string { return hidden }

// MarshalText returns "[secret]".
func (Secret) MarshalText() ([]byte, error) { return []byte(hidden), nil }

// A File names a file that travels with the job, such as a CA certificate. The
// host makes it absolute before a plugin sees it.
type File string

// A Path names a place on the worker, such as a folder to write to. The host
// makes it absolute before a plugin sees it.
type Path string

// A List is written as a list or as a single value. It is nil when the option is
// absent, and empty when it is written [].
type List[T any] []T

func (List[T]) isList() {}

// Ordered is a map that keeps the order in which the job wrote it.
type Ordered[V any] []Pair[V]

func (Ordered[V]) isOrdered() {}

// Get returns the value of a key, and whether there is one.
func (o Ordered[V]) Get(key string) (value V, found bool) {
	for _, pair := range o {
		if pair.Key == key {
			return pair.Value, true
		}
	}
	return value, false
}

// MarshalJSON returns a JSON object with the keys in order.
func (o Ordered[V]) MarshalJSON() ([]byte, error) {
	text := []byte{'{'}
	for i, pair := range o {
		value, err := json.Marshal(pair.Value)
		if err != nil {
			return nil, err
		}
		if i > 0 {
			text = append(text, ',')
		}
		text = append(append(appendQuoted(text, pair.Key), ':'), value...)
	}
	return append(text, '}'), nil
}

// A Pair is one entry of an [Ordered] map.
type Pair[V any] struct {
	Key   string
	Value V
}

// JSON is any value, null included, as compact JSON with its exact digits.
type JSON []byte

// UnmarshalJSON keeps a copy of text.
func (j *JSON) UnmarshalJSON(text []byte) error {
	*j = slices.Clone(text)
	return nil
}

// MarshalJSON returns j, or null if it is empty.
func (j JSON) MarshalJSON() ([]byte, error) {
	if len(j) == 0 {
		return []byte("null"), nil
	}
	return j, nil
}

// JSONSchema allows everything.
func (JSON) JSONSchema() string { return `{}` }

// OneOf is embedded in a struct of pointers to say that exactly one of them is set.
// A job writes {gzip: {level: 1}}, or just gzip to take the defaults.
type OneOf struct{}

func (OneOf) isOneOf() {}

type (
	list    interface{ isList() }
	ordered interface{ isOrdered() }
	oneOf   interface{ isOneOf() }
	// shaped is a type that describes itself.
	shaped interface{ JSONSchema() string }
)
