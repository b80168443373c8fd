package action

import (
	"errors"
	"regexp"

	"github.com/bucketline/bucketline/host/event"
	"github.com/bucketline/bucketline/sdk/option"
)

// Extract makes fields from a regular expression's named groups.
type Extract struct {
	Pattern *regexp.Regexp `json:"pattern" required:"true" doc:"A regular expression. Each group written (?P<name>...) that takes part in the first match becomes a field."`
	Drop    bool           `json:"drop" default:"false" doc:"Drop an event that does not match. Otherwise it is an error."`
	Parsing
	Remove bool `json:"remove" default:"false" doc:"Remove the input field."`
	Common
}

var errNoMatch = errors.New("the pattern does not match")

type group struct {
	number int
	label  []byte
}

func (x *Extract) compile() (action, error) {
	var groups []group
	for number, name := range x.Pattern.SubexpNames() {
		if name != "" {
			groups = append(groups, group{number, appendName(nil, []byte(name))})
		}
	}
	if len(groups) == 0 {
		return nil, option.Errorf("pattern", "has no named group, such as (?P<user>\\w+)")
	}
	return x.parser(x.Remove, func(text []byte, w *workspace) ([]byte, error) { return x.toJSON(text, groups, w) })
}

func (x *Extract) toJSON(text []byte, groups []group, w *workspace) ([]byte, error) {
	spans := x.Pattern.FindSubmatchIndex(text)
	switch {
	case spans == nil && x.Drop:
		return nil, errDropped
	case spans == nil:
		return nil, errNoMatch
	}
	out := object(w.json[:0])
	for _, g := range groups {
		if start, end := spans[2*g.number], spans[2*g.number+1]; start >= 0 {
			out = event.AppendString(out.member(g.label), text[start:end])
		}
	}
	w.json = out.close()
	return w.json, nil
}
