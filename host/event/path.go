package event

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"
)

// A Path names a field: a.b, a[0].b, a[*].b or ["odd.name"]. A negative index
// counts from the end. The zero Path names the value that it is applied to.
type Path struct {
	steps []Step
}

// A Step leads from a value to a member or to elements.
type Step struct {
	Kind  StepKind
	Index int
	Name  string
	// label is the name as a member's text starts: quoted, with the colon.
	label string
}

// A StepKind says which of a step's Name and Index counts, if either does.
type StepKind uint8

// The kinds of step.
const (
	ByName StepKind = iota
	ByIndex
	EveryElement
)

func nameStep(name string) Step {
	return Step{Name: name, label: string(AppendString(nil, []byte(name))) + ":"}
}

// Field is the path of one top-level name, whatever characters that holds.
func Field(name string) Path { return Path{[]Step{nameStep(name)}} }

// ParsePath reads a field's path.
func ParsePath(text string) (Path, error) {
	if text == "" {
		return Path{}, errors.New("a field's name cannot be empty")
	}
	var path Path
	for rest := text; rest != ""; {
		next, after, err := cutStep(rest, len(path.steps) == 0)
		if err == nil && !utf8.ValidString(next.Name) {
			err = errors.New(invalidUTF8)
		}
		if err != nil {
			return Path{}, fmt.Errorf("%q is not a field: %w", text, err)
		}
		path.steps, rest = append(path.steps, next), after
	}
	return path, nil
}

func cutStep(text string, first bool) (Step, string, error) {
	if inside, ok := strings.CutPrefix(text, "["); ok {
		return cutBracket(inside)
	}
	if !first {
		var ok bool
		if text, ok = strings.CutPrefix(text, "."); !ok {
			return Step{}, "", errors.New(`expected "." or "[" after "]"`)
		}
	}
	end := strings.IndexAny(text, ".[]")
	if end < 0 {
		end = len(text)
	}
	if end == 0 || strings.HasPrefix(text[end:], "]") {
		return Step{}, "", errors.New(`write a.b, or ["odd.name"] for a name with a dot or a bracket`)
	}
	return nameStep(text[:end]), text[end:], nil
}

func cutBracket(text string) (Step, string, error) {
	if quoted, err := strconv.QuotedPrefix(text); err == nil && quoted[0] == '"' {
		name, err := strconv.Unquote(quoted)
		if rest, ok := strings.CutPrefix(text[len(quoted):], "]"); ok && err == nil {
			return nameStep(name), rest, nil
		}
	} else if inside, rest, ok := strings.Cut(text, "]"); ok {
		if inside == "*" {
			return Step{Kind: EveryElement}, rest, nil
		}
		if index, err := strconv.Atoi(inside); err == nil {
			return Step{Kind: ByIndex, Index: index}, rest, nil
		}
	}
	return Step{}, "", errors.New(`brackets hold an index, a star or a name in double quotes: [0], [*], ["odd.name"]`)
}

// UnmarshalText reads a path from a job.
func (p *Path) UnmarshalText(text []byte) (err error) {
	*p, err = ParsePath(string(text))
	return err
}

// MarshalText is the inverse of UnmarshalText.
func (p Path) MarshalText() ([]byte, error) { return []byte(p.String()), nil }

func (p Path) String() string {
	var text []byte
	for _, s := range p.steps {
		switch {
		case s.Kind == EveryElement:
			text = append(text, "[*]"...)
		case s.Kind == ByIndex:
			text = fmt.Appendf(text, "[%d]", s.Index)
		case s.Name == "" || strings.ContainsAny(s.Name, ".[]"):
			text = fmt.Appendf(text, "[%q]", s.Name)
		case len(text) > 0:
			text = append(append(text, '.'), s.Name...)
		default:
			text = append(text, s.Name...)
		}
	}
	return string(text)
}

// Steps lists the path's steps, for a reader that follows it through text.
func (p Path) Steps() []Step { return slices.Clone(p.steps) }

// IsZero reports whether the path has no steps, as when an option is left out.
func (p Path) IsZero() bool { return len(p.steps) == 0 }

// Equal reports whether two paths name the same field in the same way.
func (p Path) Equal(other Path) bool { return slices.Equal(p.steps, other.steps) }

// Cut splits the path around its last [*]. Without one, array is the whole path.
func (p Path) Cut() (array, inside Path, found bool) {
	for i := len(p.steps) - 1; i >= 0; i-- { //nolint:modernize // runs for each event, and slices.Backward copies each step
		if p.steps[i].Kind == EveryElement {
			return Path{p.steps[:i:i]}, Path{p.steps[i+1:]}, true
		}
	}
	return p, Path{}, false
}

// HasWildcard reports whether the path holds a [*].
func (p Path) HasWildcard() bool {
	_, _, found := p.Cut()
	return found
}

// Leaf is the name that the path ends in, or "" if it ends in an element.
func (p Path) Leaf() string {
	if p.IsZero() {
		return ""
	}
	return p.steps[len(p.steps)-1].Name
}

func (p Path) with(s Step) Path { return Path{append(slices.Clip(p.steps), s)} }
