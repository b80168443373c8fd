package plan

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/bucketline/bucketline/host/event"
	"github.com/bucketline/bucketline/sdk/option"
)

// maxSteps bounds the folders that one name's ${time|...} may stand for.
const maxSteps = 200_000

// A Name is one of the job's object-names.
type Name struct {
	text  string
	parts []namePart
	// timed names stand for one pattern for each step of the run's range.
	timed bool
	step  unit
}

type namePart struct {
	literal  string
	template *event.Template
}

// LiteralName is a name with no placeholders.
func LiteralName(text string) Name { return Name{text: text, parts: []namePart{{literal: text}}} }

// UnmarshalText parses a name.
func (n *Name) UnmarshalText(text []byte) error {
	if !utf8.Valid(text) {
		return errors.New("a name must be UTF-8, as keys are")
	}
	parts, err := option.ParseText(string(text))
	if err != nil {
		return err
	}
	*n = Name{text: string(text)}
	for _, part := range parts {
		n.parts = append(n.parts, namePart{literal: part.Literal})
		if part.Placeholder != "" {
			if err := n.addPlaceholder(part.Placeholder); err != nil {
				return err
			}
		}
	}
	return nil
}

func (n *Name) addPlaceholder(placeholder string) error {
	switch {
	case placeholder == "${any}":
		n.parts = append(n.parts, namePart{literal: wildcard})
		return nil
	case !strings.HasPrefix(placeholder, "${time|") && !strings.HasPrefix(placeholder, "${msg|"):
		return fmt.Errorf("%s means nothing in an object's name; use ${any}, ${time|...} or ${msg|...}", placeholder)
	}
	template := new(event.Template)
	if err := template.UnmarshalText([]byte(placeholder)); err != nil {
		return err
	}
	n.parts = append(n.parts, namePart{template: template})
	if strings.HasPrefix(placeholder, "${time|") && strings.Contains(placeholder, "%") {
		n.timed, n.step = true, max(n.step, smallestUnit(template))
	}
	return nil
}

// smallestUnit finds the smallest unit whose passing changes a time's text, which
// is right for every directive without a table of them.
func smallestUnit(template *event.Template) unit {
	format := func(t time.Time) string {
		text, _ := template.Append(nil, nil, &event.Vars{Time: t, Origin: &event.Origin{Run: &event.Run{}}})
		return string(text)
	}
	// Twelve steps of the clock pass noon, and twelve days pass a week's end, inside one larger unit.
	start := time.Date(2001, time.January, 1, 0, 0, 0, 0, time.UTC)
	for u := second; u > year; u-- {
		t := start
		for range 12 {
			if t = u.after(t); t.Year() == start.Year() && format(t) != format(start) {
				return u
			}
		}
	}
	return year
}

// fixedStart is the text that every key under the name starts with.
func (n Name) fixedStart() string {
	var start strings.Builder
	for _, part := range n.parts {
		if part.template != nil || part.literal == wildcard {
			break
		}
		start.WriteString(part.literal)
	}
	return start.String()
}

func (n Name) hasWildcard() bool {
	return slices.ContainsFunc(n.parts, func(part namePart) bool { return part.literal == wildcard })
}

var errNoRange = errors.New("${time|...} needs a range of time: give maximum-age or a window, or replay with --from")

// patterns fills the name in for a run, once for each step of [from, to) if it is timed.
func (n Name) patterns(run *event.Run, from, to time.Time) ([]pattern, error) {
	if !n.timed {
		p, err := n.fill(run, run.Now)
		return []pattern{p}, err
	}
	if from.IsZero() {
		return nil, errNoRange
	}
	var patterns []pattern
	for t := n.step.floor(from); t.Before(to); t = n.step.after(t) {
		p, err := n.fill(run, t)
		if err != nil {
			return nil, err
		}
		if patterns = append(patterns, p); len(patterns) > maxSteps {
			return nil, fmt.Errorf("%s stands for more than %d folders in this range; end it at a larger unit of time", n.text, maxSteps)
		}
	}
	return patterns, nil
}

func (n Name) fill(run *event.Run, t time.Time) (pattern, error) {
	var text []byte
	for _, part := range n.parts {
		text = append(text, part.literal...)
		if part.template == nil {
			continue
		}
		value, err := part.template.Append(nil, nil, &event.Vars{Time: t, Origin: &event.Origin{Run: run}})
		if err != nil {
			return "", err
		}
		text = append(text, strings.ToValidUTF8(string(value), "\uFFFD")...)
	}
	return pattern(text), nil
}

// shape is the name with a wildcard for each segment of its time.
func (n Name) shape(run *event.Run) (pattern, error) {
	var shape pattern
	for _, part := range n.parts {
		filled, err := Name{text: n.text, parts: []namePart{part}}.fill(run, run.Now)
		if err != nil {
			return "", err
		}
		if part.template != nil && part.template.Uses().Time {
			segments := strings.Split(string(filled), "/")
			for i, segment := range segments {
				if segment != "" {
					segments[i] = wildcard
				}
			}
			filled = pattern(strings.Join(segments, "/"))
		}
		shape += filled
	}
	return shape, nil
}
