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

var layouts = [...]string{
	time.RFC3339,
	"2006-01-02T15:04:05Z0700",
	"2006-01-02T15:04:05",
	"2006-01-02 15:04:05Z07:00",
	"2006-01-02 15:04:05Z07",
	"2006-01-02 15:04:05 Z0700",
	"2006-01-02 15:04:05 UTC",
	time.DateTime,
	time.DateOnly,
	"02/Jan/2006:15:04:05 -0700",
	time.RFC1123Z,
	"Mon, 02 Jan 2006 15:04:05 GMT",
}

func parseTime(text string) (time.Time, bool) {
	text = strings.TrimSpace(text)
	if !strings.ContainsAny(text, "-:") {
		return parseEpoch(text)
	}
	for _, layout := range layouts {
		if t, err := time.Parse(layout, text); err == nil {
			return t, t.Unix() >= 0
		}
	}
	return time.Time{}, false
}

// parseEpoch reads a count since 1970, whose size tells its unit.
func parseEpoch(text string) (time.Time, bool) {
	if strings.ContainsAny(text, "eE") {
		number, err := strconv.ParseFloat(text, 64)
		if err != nil {
			return time.Time{}, false
		}
		text = strconv.FormatFloat(number, 'f', -1, 64)
	}
	whole, fraction, _ := strings.Cut(text, ".")
	count, err := strconv.ParseUint(whole, 10, 63)
	if err != nil || strings.Trim(fraction, "0123456789") != "" {
		return time.Time{}, false
	}
	// As seconds this would be the year 5138, and as milliseconds it is 1973.
	const nextUnit = 1e11
	perSecond := uint64(1)
	for count/perSecond >= nextUnit {
		perSecond *= 1000
	}
	unit := 1e9 / perSecond
	nanoseconds := count % perSecond * unit
	for _, digit := range []byte(fraction) {
		unit /= 10
		nanoseconds += uint64(digit-'0') * unit
	}
	return time.Unix(int64(count/perSecond), int64(nanoseconds)), true
}
