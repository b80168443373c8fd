package option

import (
	"bytes"
	"errors"
	"fmt"
	"io"

	"github.com/go-json-experiment/json/jsontext"
)

// A kind is a type of JSON value, by its name in JSON Schema.
type kind string

const (
	kindNull    kind = "null"
	kindBool    kind = "boolean"
	kindNumber  kind = "number"
	kindInteger kind = "integer" // only in a schema
	kindString  kind = "string"
	kindList    kind = "array"
	kindMap     kind = "object"
)

// spoken returns the kind in the words of someone who writes YAML.
func (k kind) spoken() string {
	switch k {
	case kindBool:
		return "true or false"
	case kindNumber:
		return "a number"
	case kindInteger:
		return "a whole number"
	case kindString:
		return "text"
	case kindList:
		return "a list"
	case kindMap:
		return "a map"
	}
	return "nothing"
}

// A value is parsed JSON that keeps its order and its digits.
type value struct {
	kind    kind
	text    string // of a scalar, unquoted
	items   []value
	members Ordered[value]
}

// parseValue reads one JSON value. No text at all is null.
func parseValue(text []byte) (value, error) {
	if len(bytes.TrimSpace(text)) == 0 {
		return value{kind: kindNull}, nil
	}
	in := jsontext.NewDecoder(bytes.NewBuffer(text))
	v, err := readValue(in)
	if err != nil {
		return v, fmt.Errorf("the options are not valid JSON: %w", err)
	}
	if _, err := in.ReadToken(); !errors.Is(err, io.EOF) {
		return v, errors.New("the options are not valid JSON: there is more after the first value")
	}
	return v, nil
}

func readValue(in *jsontext.Decoder) (value, error) {
	token, err := in.ReadToken()
	if err != nil {
		return value{}, err
	}
	var v value
	switch token.Kind() {
	case 'n':
		return value{kind: kindNull}, nil
	case 't', 'f':
		return value{kind: kindBool, text: token.String()}, nil
	case '0':
		return value{kind: kindNumber, text: token.String()}, nil
	case '"':
		return value{kind: kindString, text: token.String()}, nil
	case '[':
		v.kind = kindList
		for in.PeekKind() != ']' {
			item, err := readValue(in)
			if err != nil {
				return v, err
			}
			v.items = append(v.items, item)
		}
	default:
		v.kind = kindMap
		for in.PeekKind() != '}' {
			key, err := readValue(in)
			if err != nil {
				return v, err
			}
			member, err := readValue(in)
			if err != nil {
				return v, err
			}
			v.members = append(v.members, Pair[value]{key.text, member})
		}
	}
	_, err = in.ReadToken()
	return v, err
}

func (v value) scalar() bool {
	return v.kind == kindString || v.kind == kindNumber || v.kind == kindBool
}

func (v value) appendJSON(dst []byte) []byte {
	switch v.kind {
	case kindNull:
		return append(dst, "null"...)
	case kindString:
		return appendQuoted(dst, v.text)
	case kindList:
		dst = append(dst, '[')
		for i, item := range v.items {
			if i > 0 {
				dst = append(dst, ',')
			}
			dst = item.appendJSON(dst)
		}
		return append(dst, ']')
	case kindMap:
		dst = append(dst, '{')
		for i, member := range v.members {
			if i > 0 {
				dst = append(dst, ',')
			}
			dst = member.Value.appendJSON(append(appendQuoted(dst, member.Key), ':'))
		}
		return append(dst, '}')
	}
	return append(dst, v.text...)
}

func appendQuoted(dst []byte, text string) []byte {
	dst, _ = jsontext.AppendQuote(dst, text) // fails only on invalid UTF-8, which parsing has refused
	return dst
}
