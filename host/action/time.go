package action

import (
	"bytes"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/itchyny/timefmt-go"

	"github.com/bucketline/bucketline/host/event"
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

// A TimeFormat is a strftime layout, a unit of time since 1970, or else RFC 3339.
type TimeFormat struct {
	layout string
	unit   time.Duration
	// yearless and namesZone say what the layout reads.
	yearless, namesZone bool
}

// UnmarshalText reads a format's name or layout.
func (f *TimeFormat) UnmarshalText(text []byte) error {
	switch name := strings.ReplaceAll(strings.ToLower(string(text)), "-", "_"); name {
	case "auto", "rfc3339", "iso", "iso8601":
		*f = TimeFormat{}
	case "epoch_secs", "epoch_s":
		*f = TimeFormat{unit: time.Second}
	case "epoch_ms":
		*f = TimeFormat{unit: time.Millisecond}
	case "epoch_us":
		*f = TimeFormat{unit: time.Microsecond}
	case "epoch_ns":
		*f = TimeFormat{unit: time.Nanosecond}
	default:
		if !strings.Contains(name, "%") {
			return fmt.Errorf("%q is not a time format: write one such as %%Y-%%m-%%d, or rfc3339, epoch_secs, epoch_ms, epoch_us or epoch_ns", text)
		}
		layout := string(text)
		if err := event.CheckTimeFormat(layout); err != nil {
			return err
		}
		reads := func(letters string) bool {
			return strings.ContainsFunc(letters, func(r rune) bool { return strings.Contains(layout, "%"+string(r)) })
		}
		*f = TimeFormat{layout: layout, yearless: !reads("YyGgFDxvcs+"), namesZone: reads("Z+") && !reads("z:")}
	}
	return nil
}

// A Zone is a time zone, written as its name or as an offset.
type Zone struct{ location *time.Location }

// UnmarshalText reads a zone.
func (z *Zone) UnmarshalText(text []byte) (err error) {
	for _, layout := range []string{"Z07:00", "Z0700"} {
		if t, err := time.Parse(layout, string(text)); err == nil {
			_, offset := t.Zone()
			z.location = time.FixedZone("", offset)
			return nil
		}
	}
	if z.location, err = time.LoadLocation(string(text)); err != nil {
		return fmt.Errorf("%q is not a time zone: write a name such as Europe/Berlin, or an offset such as +02:00", text)
	}
	return nil
}

// Location gives the zone to the time package.
func (z Zone) Location() *time.Location { return z.location }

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
		at, err = event.Epoch(bytes.TrimSpace(v.Text()), format.unit)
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

var errUnknownZone = errors.New("unknown zone")

// parse reads a layout. A time without a year, as in syslog, is the latest such
// time that is not in the future.
func (f TimeFormat) parse(text string, zone *time.Location) (at time.Time, err error) {
	if f.yearless {
		tomorrow, layout := time.Now().AddDate(0, 0, 1), "%Y "+f.layout
		at, err = timefmt.ParseInLocation(strconv.Itoa(tomorrow.Year())+" "+text, layout, zone)
		if err != nil || at.After(tomorrow) {
			at, err = timefmt.ParseInLocation(strconv.Itoa(tomorrow.Year()-1)+" "+text, layout, zone)
		}
	} else {
		at, err = timefmt.ParseInLocation(text, f.layout, zone)
	}
	// An abbreviation that the zone does not know would silently count as UTC.
	if name, offset := at.Zone(); f.namesZone && offset == 0 && name != "UTC" && name != "GMT" && name != "WET" {
		return at, errUnknownZone
	}
	return at, err
}
