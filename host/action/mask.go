package action

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"regexp"
	"slices"
	"strings"

	"github.com/bucketline/bucketline/host/event"
	"github.com/bucketline/bucketline/sdk/option"
)

// Mask hides values.
type Mask struct {
	Selection
	With    *string        `json:"with" doc:"The text to put in place of the value. The default is ***."`
	Pattern *regexp.Regexp `json:"pattern" doc:"Hide only the parts that match this regular expression. In an object or an array it applies to every value."`
	HMACKey *option.Secret `json:"hmac-key" doc:"In place of fixed text, write the HMAC-SHA256 under this key, in hexadecimal. Equal values stay equal."`
	Common
}

var errUnparsed = errors.New("the event is unparsed text, in which no field can be found; parse _raw first, or name it in fields")

type masker struct {
	Mask
	with     string
	namesRaw bool
}

func (m *Mask) compile() (action, error) {
	compiled := &masker{Mask: *m, with: "***"}
	switch {
	case m.OnError == OnErrorKeep:
		return nil, option.Errorf("on-error", "keep would let through what the mask should hide; give the mask a condition for the events that it may pass over")
	case m.With != nil && m.HMACKey != nil:
		return nil, option.Errorf("with", "give with or hmac-key, not both")
	case m.HMACKey != nil && *m.HMACKey == "":
		return nil, option.Errorf("hmac-key", "cannot be empty")
	case m.With != nil:
		compiled.with = *m.With
	}
	compiled.namesRaw = slices.ContainsFunc(m.Fields, func(field event.Path) bool { return field.Leaf() == rawField })
	// CSV headers and many loggers write user.email as one name, which must not slip through.
	for _, field := range m.Fields {
		if name := field.String(); strings.Contains(name, ".") && !strings.Contains(name, "[") {
			compiled.Fields = append(slices.Clip(compiled.Fields), event.Field(name))
		}
	}
	return compiled, m.check()
}

func (m *masker) apply(e *event.Event, w *workspace) error {
	if !m.namesRaw && !w.runner.parsedRaw && m.missesRaw(e) {
		return errUnparsed
	}
	if err := m.find(e, w); err != nil {
		return err
	}
	// Two fields may name one value, which must not be digested twice.
	if len(m.Fields) > 1 {
		w.values = event.Outermost(w.values)
	}
	for _, v := range w.values {
		if err := m.hide(v, w); err != nil {
			return err
		}
	}
	return nil
}

// missesRaw reports whether the event holds a line of text that is not masked as
// part of the input's data-field.
func (m *masker) missesRaw(e *event.Event) bool {
	if origin := e.Origin(); origin != nil && origin.DataField != nil && !slices.ContainsFunc(m.Fields, origin.DataField.Equal) {
		if e.Get(*origin.DataField).Member(rawField).Kind() == event.String {
			return true
		}
	}
	return e.Root().Member(rawField).Kind() == event.String
}

func (m *masker) hide(v event.Value, w *workspace) error {
	switch kind := v.Kind(); {
	case kind == event.Null:
		return nil
	case m.Pattern == nil:
		w.text = m.appendCover(w.text[:0], v.Text(), w)
	case kind == event.Object || kind == event.Array:
		return m.hideInside(v, w)
	default:
		text, done := v.Text(), 0
		w.text = w.text[:0]
		for _, span := range m.Pattern.FindAllIndex(text, -1) {
			if span[0] < span[1] {
				w.text = m.appendCover(append(w.text, text[done:span[0]]...), text[span[0]:span[1]], w)
				done = span[1]
			}
		}
		if done == 0 {
			return nil
		}
		w.text = append(w.text, text[done:]...)
	}
	w.json = event.AppendString(w.json[:0], w.text)
	return v.Replace(w.json)
}

func (m *masker) hideInside(container event.Value, w *workspace) error {
	for _, member := range container.Members() {
		if err := m.hide(member, w); err != nil {
			return err
		}
	}
	for element := range container.Elements() {
		if err := m.hide(element, w); err != nil {
			return err
		}
	}
	return nil
}

func (m *masker) appendCover(dst, private []byte, w *workspace) []byte {
	if m.HMACKey == nil {
		return append(dst, m.with...)
	}
	if w.digest == nil {
		w.digest = hmac.New(sha256.New, []byte(*m.HMACKey))
	}
	w.digest.Reset()
	w.digest.Write(private)
	w.json = w.digest.Sum(w.json[:0])
	return hex.AppendEncode(dst, w.json)
}
