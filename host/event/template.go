package event

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/itchyny/timefmt-go"

	"github.com/bucketline/bucketline/sdk/option"
)

// A Template is text with ${...} placeholders. It is immutable.
type Template struct {
	source string
	parts  []templatePart
	uses   Uses
}

// Uses says what a template's text depends on.
type Uses struct {
	Fields  bool // ${a.b}
	Object  bool // ${object|name}
	Time    bool // ${time|%Y}
	Run     bool // ${time|start_time_iso} and its kin
	Message bool // ${msg|a.b}
	Batch   bool // ${stat|_BATCH_NUMBER}
	Schema  bool // ${stat|__SCHEMA_NUMBER}
}

// Vars is what a template knows besides the event.
type Vars struct {
	// Origin defaults to the event's.
	Origin *Origin
	// Time is for ${time|%Y}. It defaults to the run's Now.
	Time          time.Time
	Batch, Schema int64
}

type templatePart struct {
	kind partKind
	// text is a literal, a time format, or the name of one of the run's times.
	text        string
	path        Path
	placeholder string
	fallback    *string
}

type partKind uint8

const (
	literalPart partKind = iota
	fieldPart
	messagePart
	objectPart
	timePart
	runPart
	batchPart
	schemaPart
)

// ParseTemplate reads a template.
func ParseTemplate(source string) (Template, error) {
	text, err := option.ParseText(source)
	if err != nil {
		return Template{}, err
	}
	t := Template{source: source}
	for _, part := range text {
		if part.Literal != "" {
			t.parts = append(t.parts, templatePart{text: part.Literal})
		}
		if part.Placeholder != "" {
			if err := t.addPlaceholder(part.Placeholder); err != nil {
				return Template{}, fmt.Errorf("%s: %w", part.Placeholder, err)
			}
		}
	}
	return t, nil
}

// CheckTimeFormat refuses an unknown directive, which the formatter would copy into its text.
func CheckTimeFormat(format string) error {
	text := timefmt.Format(time.Time{}, strings.ReplaceAll(format, "%%", ""))
	if i := strings.IndexByte(text, '%'); i >= 0 {
		return errors.New(text[i:min(i+2, len(text))] + " is no part of a time; use %Y, %m, %d, %H, %M, %S, %f and their kin, or %% for a %")
	}
	return nil
}

func (t *Template) addPlaceholder(placeholder string) (err error) {
	part := templatePart{placeholder: placeholder}
	body, fallback, hasFallback := strings.Cut(placeholder[len("${"):len(placeholder)-len("}")], "||")
	if hasFallback {
		part.fallback = &fallback
	}
	source, name, hasSource := strings.Cut(body, "|")
	switch {
	case !hasSource || strings.Contains(source, `["`):
		part.kind, t.uses.Fields = fieldPart, true
		part.path, err = ParsePath(strings.TrimSpace(body))
	case source == "msg":
		part.kind, t.uses.Message = messagePart, true
		part.path, err = ParsePath(name)
	case body == "object|name":
		part.kind, t.uses.Object = objectPart, true
	case body == "stat|_BATCH_NUMBER":
		part.kind, t.uses.Batch = batchPart, true
	case body == "stat|__SCHEMA_NUMBER":
		part.kind, t.uses.Schema = schemaPart, true
	case source == "time" && strings.Contains(name, "%"):
		part.kind, part.text, t.uses.Time = timePart, name, true
		err = CheckTimeFormat(name)
	case source == "time":
		part.kind, part.text, t.uses.Run = runPart, name, true
		moment, spelling, _ := strings.Cut(name, "_time_")
		if moment != "start" && moment != "end" && moment != "now" || spelling != "iso" && spelling != "secs" {
			err = errors.New("expected a format such as %Y/%m/%d, or start_time_iso, end_time_iso, now_time_iso or the same with _secs")
		}
	case source == "secret":
		err = errors.New("a secret cannot be used here")
	default:
		err = errors.New("expected ${field}, ${field||fallback}, ${time|...}, ${msg|...}, ${object|name}, ${stat|_BATCH_NUMBER} or ${stat|__SCHEMA_NUMBER}")
	}
	if part.path.HasWildcard() {
		err = errors.New("[*] names no single field")
	}
	t.parts = append(t.parts, part)
	return err
}

// UnmarshalText reads a template from a job.
func (t *Template) UnmarshalText(text []byte) (err error) {
	*t, err = ParseTemplate(string(text))
	return err
}

// MarshalText is the inverse of UnmarshalText.
func (t Template) MarshalText() ([]byte, error) { return []byte(t.source), nil }

func (t Template) String() string { return t.source }

// IsZero reports whether the template is empty.
func (t Template) IsZero() bool { return t.source == "" }

// Uses says what the template depends on. A literal one uses nothing.
func (t Template) Uses() Uses { return t.uses }

// Prefix is the literal text before the first placeholder.
func (t Template) Prefix() string {
	var prefix strings.Builder
	for _, part := range t.parts {
		if part.kind != literalPart {
			break
		}
		prefix.WriteString(part.text)
	}
	return prefix.String()
}

// Append fills the template. Times are in UTC. A placeholder whose value is
// missing or null is an error unless it has a fallback. e and vars may be nil.
func (t Template) Append(dst []byte, e *Event, vars *Vars) ([]byte, error) {
	var known Vars
	if vars != nil {
		known = *vars
	}
	if known.Origin == nil && e != nil {
		known.Origin = e.origin
	}
	for i := range t.parts {
		part := &t.parts[i]
		var lack string
		if dst, lack = part.append(dst, e, &known); lack == "" {
			continue
		}
		if part.fallback == nil {
			return dst, fmt.Errorf("cannot fill %s: %s", part.placeholder, lack)
		}
		dst = append(dst, *part.fallback...)
	}
	return dst, nil
}

// append appends the part, or says what it lacks.
func (p *templatePart) append(dst []byte, e *Event, vars *Vars) (_ []byte, lack string) {
	switch p.kind {
	case literalPart:
		return append(dst, p.text...), ""
	case fieldPart:
		if e == nil {
			return dst, "there is no event here"
		}
		return appendField(dst, e.Get(p.path), "the field is missing or null")
	case objectPart:
		if vars.Origin == nil {
			return dst, "there is no object here"
		}
		return append(dst, vars.Origin.Key...), ""
	case batchPart:
		return strconv.AppendInt(dst, vars.Batch, 10), ""
	case schemaPart:
		return strconv.AppendInt(dst, vars.Schema, 10), ""
	case timePart:
		if !vars.Time.IsZero() {
			return timefmt.AppendFormat(dst, vars.Time.UTC(), p.text), ""
		}
	}
	if vars.Origin == nil || vars.Origin.Run == nil {
		return dst, "there is no run here"
	}
	return p.appendOfRun(dst, e, vars.Origin.Run)
}

func (p *templatePart) appendOfRun(dst []byte, e *Event, run *Run) (_ []byte, lack string) {
	at := run.Now
	switch {
	case p.kind == timePart:
		return timefmt.AppendFormat(dst, at.UTC(), p.text), ""
	case p.kind == messagePart:
		if len(run.Message) == 0 {
			return dst, "no message triggered this run"
		}
		parsed := new(message)
		if e != nil {
			parsed = &e.message
		}
		return appendField(dst, parsed.of(run).Get(p.path), "the trigger message has no such field")
	case strings.HasPrefix(p.text, "start"):
		at = run.Start
	case strings.HasPrefix(p.text, "end"):
		at = run.End
	}
	switch {
	case at.IsZero():
		return dst, "the run has no window or time range"
	case strings.HasSuffix(p.text, "secs"):
		return strconv.AppendInt(dst, at.Unix(), 10), ""
	default:
		return at.UTC().AppendFormat(dst, time.RFC3339), ""
	}
}

func appendField(dst []byte, v Value, ifAbsent string) (_ []byte, lack string) {
	if v.Absent() {
		return dst, ifAbsent
	}
	return v.AppendText(dst), ""
}

// A message is a run's trigger message, parsed once for all its events.
type message struct {
	run  *Run
	root Value
}

// of is the run's message, which is Missing if that is not JSON.
func (m *message) of(run *Run) Value {
	if m.run != run {
		*m = message{run: run}
		if parsed := new(Event); parsed.Parse(run.Message) == nil {
			m.root = parsed.Root()
		}
	}
	return m.root
}
