package splunk

import (
	"bytes"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/bucketline/bucketline/sdk"
	"github.com/bucketline/bucketline/sdk/option"
	"github.com/bucketline/bucketline/sdk/timestamp"
)

// An envelope wraps events in the JSON objects that the collector takes.
type envelope struct {
	// labels start with the index.
	labels    [4]label
	timeField string
	// placeholders are those of each label, and then the time's.
	placeholders []string
}

// A label is a member of the envelope that an option fills, from the values [from, to).
type label struct {
	name     string
	text     option.Text
	from, to int
}

func (l label) fill(event sdk.Event) string { return l.text.Fill(event.Values[l.from:l.to]) }

func newEnvelope(c Config) (envelope, error) {
	e := envelope{timeField: c.TimeField, labels: [...]label{
		{name: "index", text: c.Index}, {name: "source", text: c.Source}, {name: "sourcetype", text: c.Sourcetype}, {name: "host", text: c.Host},
	}}
	for i := range e.labels {
		l := &e.labels[i]
		l.from = len(e.placeholders)
		e.placeholders = append(e.placeholders, l.text.Placeholders()...)
		l.to = len(e.placeholders)
	}
	if strings.ContainsAny(c.TimeField, "{|}") {
		return e, option.Errorf("time-field", "time-field is a field's name, such as meta.time, with no ${}")
	}
	if c.TimeField != "" {
		e.placeholders = append(e.placeholders, "${"+c.TimeField+"||}")
	}
	return e, nil
}

// Placeholders implements [sdk.Templater].
func (e *envelope) Placeholders() []string { return e.placeholders }

func (e *envelope) index() label { return e.labels[0] }

var errNotUTF8 = errors.New("the event holds text that is not UTF-8")

// wrap appends one event. An error is the reason to refuse it.
func (e *envelope) wrap(dst []byte, event sdk.Event) (_ []byte, err error) {
	data := bytes.TrimSpace(event.Data)
	if len(data) == 0 {
		return nil, errors.New("the event is blank, which Splunk does not take")
	}
	dst = append(dst, '{')
	if e.timeField != "" {
		if text := event.Values[len(event.Values)-1]; text != "" && text != "null" {
			t, ok := parseTime(text)
			if !ok {
				return nil, fmt.Errorf("field %s is not an RFC 3339 time or an epoch number, from 1970 on", e.timeField)
			}
			dst = append(appendSeconds(append(dst, `"time":`...), t), ',')
		}
	}
	for _, l := range e.labels {
		if value := l.fill(event); value != "" {
			dst = append(append(append(dst, '"'), l.name...), `":`...)
			if dst, err = jsontext.AppendQuote(dst, value); err != nil {
				return nil, errNotUTF8
			}
			dst = append(dst, ',')
		}
	}
	// The collector takes an object or a string.
	dst = append(dst, `"event":`...)
	if data[0] == '{' && jsontext.Value(data).IsValid(jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true)) {
		dst = append(dst, data...)
	} else if dst, err = jsontext.AppendQuote(dst, event.Data); err != nil {
		return nil, errNotUTF8
	}
	return append(dst, "}\n"...), nil
}

// appendSeconds writes a time as the collector wants it: seconds since 1970, with a fraction.
func appendSeconds(dst []byte, t time.Time) []byte {
	return t.AppendFormat(strconv.AppendInt(dst, t.Unix(), 10), ".999999999")
}

// parseTime cannot tell a number from a string, so it takes an exponent as the sign of one.
func parseTime(text string) (time.Time, bool) {
	t, err := timestamp.Parse([]byte(strings.TrimSpace(text)), time.UTC)
	if err != nil && strings.ContainsAny(text, "eE") {
		t, err = timestamp.Epoch([]byte(text), 0)
	}
	return t, err == nil && t.Unix() >= 0
}
