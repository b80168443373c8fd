package action

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/itchyny/timefmt-go"

	"github.com/bucketline/bucketline/host/event"
)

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
