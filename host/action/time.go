package action

import (
	"bytes"
	"errors"
	"fmt"
	"strconv"
	"time"

	"github.com/itchyny/timefmt-go"

	"github.com/bucketline/bucketline/host/event"
	"github.com/bucketline/bucketline/sdk/timestamp"
)

// Time reads a time and writes it in another format.
type Time struct {
	InputField   event.Path `json:"input-field" doc:"The field that holds the time. Without one, the time is now."`
	InputFormat  TimeFormat `json:"input-format" default:"auto" doc:"A format such as %d/%b/%Y:%H:%M:%S %z, or epoch_secs, epoch_ms, epoch_us or epoch_ns. auto reads RFC 3339, its everyday spellings, access log and HTTP times, and epoch numbers by their size."`
	InputZone    Zone       `json:"input-zone" default:"UTC" doc:"The zone of a time that names none, such as Europe/Berlin or +02:00."`
	OutputField  event.Path `json:"output-field" doc:"Where the result goes. By default it replaces the input; with no input-field it goes to time."`
	OutputFormat TimeFormat `json:"output-format" default:"rfc3339" doc:"A format such as %Y-%m-%d, or rfc3339, epoch_secs, epoch_ms, epoch_us or epoch_ns."`
	OutputZone   Zone       `json:"output-zone" default:"UTC" doc:"The zone in which to write the time."`
	Common
}

type timeWriter struct {
	*Time
	output event.Path
}

func (t *Time) compile() (action, error) {
	output := orElse(t.OutputField, orElse(t.InputField, event.Field("time")))
	return timeWriter{t, output}, errors.Join(single("input-field", t.InputField), single("output-field", t.OutputField))
}

func (t timeWriter) apply(e *event.Event, w *workspace) error {
	at, err := t.read(e)
	if err != nil {
		return err
	}
	switch at, format := at.In(t.OutputZone.location), t.OutputFormat; {
	case format.unit == time.Nanosecond && !time.Unix(0, at.UnixNano()).Equal(at):
		return fmt.Errorf("%s is outside the years 1678 to 2262, which epoch_ns can hold", t.InputField)
	case format.unit != 0:
		w.json = strconv.AppendInt(w.json[:0], at.Unix()*int64(time.Second/format.unit)+int64(at.Nanosecond())/int64(format.unit), 10)
	case format.layout != "":
		w.text = timefmt.AppendFormat(w.text[:0], at, format.layout)
		w.json = event.AppendString(w.json[:0], w.text)
	default:
		w.json = append(at.AppendFormat(append(w.json[:0], '"'), time.RFC3339Nano), '"')
	}
	return e.Set(t.output, w.json)
}

func (t *Time) read(e *event.Event) (at time.Time, err error) {
	if t.InputField.IsZero() {
		return time.Now(), nil
	}
	v := e.Get(t.InputField)
	switch format := t.InputFormat; {
	case v.Absent():
		return at, fmt.Errorf("%s is %s", t.InputField, v.Kind())
	case format.unit != 0:
		at, err = timestamp.Epoch(bytes.TrimSpace(v.Text()), format.unit)
	case format.layout != "":
		at, err = format.parse(string(v.Text()), t.InputZone.location)
	default:
		if at, err = v.TimeIn(t.InputZone.location); err != nil {
			return at, fmt.Errorf("%s is %w; set input-format", t.InputField, err)
		}
	}
	if err != nil || at.Year() < 0 || at.Year() > 9999 {
		return at, fmt.Errorf("%s does not fit the input-format", t.InputField)
	}
	return at, nil
}
