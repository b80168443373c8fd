package option

import (
	"errors"
	"strings"
)

// Text is an option with placeholders, such as "logs.${service||unknown}". The
// host works out each placeholder's value for an event, and a plugin puts them in
// with [Text.Fill].
type Text []Part

// A Part of a [Text] is either literal or a placeholder.
type Part struct {
	Literal string
	// Placeholder is whole, as in "${service||unknown}".
	Placeholder string
}

// ParseText splits s at its placeholders. "$${" is a literal "${".
func ParseText(s string) (Text, error) {
	var text Text
	var literal strings.Builder
	endLiteral := func() {
		if literal.Len() > 0 {
			text = append(text, Part{Literal: literal.String()})
			literal.Reset()
		}
	}
	for {
		before, after, found := strings.Cut(s, "${")
		if !found {
			literal.WriteString(s)
			endLiteral()
			return text, nil
		}
		literal.WriteString(before)
		if strings.HasSuffix(before, "$") {
			literal.WriteByte('{')
			s = after
			continue
		}
		inside, rest, closed := strings.Cut(after, "}")
		if !closed {
			return nil, errors.New(`"${" has no closing "}"; write "$${" for the text itself`)
		}
		if strings.TrimSpace(inside) == "" {
			return nil, errors.New(`"${}" names nothing`)
		}
		endLiteral()
		text = append(text, Part{Placeholder: "${" + inside + "}"})
		s = rest
	}
}

// UnmarshalText calls [ParseText].
func (t *Text) UnmarshalText(s []byte) (err error) {
	*t, err = ParseText(string(s))
	return err
}

// JSONSchema describes a text with placeholders.
func (Text) JSONSchema() string { return `{"type":"string","format":"` + FormatText + `"}` }

// Placeholders lists the placeholders in order, repeats included.
func (t Text) Placeholders() []string {
	var all []string
	for _, part := range t {
		if part.Placeholder != "" {
			all = append(all, part.Placeholder)
		}
	}
	return all
}

// Fill returns the text with values in place of its placeholders, in the order of
// [Text.Placeholders]. It panics if there are too few.
func (t Text) Fill(values []string) string {
	if len(t) == 1 && t[0].Placeholder == "" {
		return t[0].Literal
	}
	var filled strings.Builder
	for _, part := range t {
		if part.Placeholder == "" {
			filled.WriteString(part.Literal)
			continue
		}
		filled.WriteString(values[0])
		values = values[1:]
	}
	return filled.String()
}
