package trigger

import (
	"errors"
	"strings"
	"time"

	cron "github.com/netresearch/go-cron"
)

// A Cron is a cron expression.
type Cron struct{ spec *cron.SpecSchedule }

// As in a crontab, a day counts if it fits either of the two fields for days.
const cronSyntax = cron.SecondOptional | cron.Minute | cron.Hour | cron.Dom | cron.Month | cron.Dow | cron.Descriptor |
	cron.DowOrDom | cron.DowNth | cron.DowLast | cron.DomL | cron.DomW

// UnmarshalText parses the expression.
func (c *Cron) UnmarshalText(text []byte) error {
	if strings.Contains(string(text), "TZ=") {
		return errors.New("give the zone as time-zone")
	}
	parsed, err := cron.MustNewParser(cronSyntax).WithMaxSearchYears(30).Parse(strings.TrimSpace(string(text)))
	if err != nil {
		return err
	}
	spec, ok := parsed.(*cron.SpecSchedule)
	if !ok {
		return errors.New("for a fixed gap, use interval")
	}
	if c.spec = spec; c.next(time.Date(2000, time.January, 1, 0, 0, 0, 0, time.UTC), time.UTC).IsZero() {
		return errors.New("no date fits the expression")
	}
	return nil
}

// next is the first time after the given one. When the clocks change, an expression
// for every hour follows real time. Any other follows the wall clock: a time that
// comes twice fires once, and one that is skipped fires as the gap ends.
func (c *Cron) next(after time.Time, zone *time.Location) time.Time {
	const everyHour = 1<<24 - 1
	spec := *c.spec
	if spec.Hour&everyHour == everyHour {
		spec.Location = zone
		return spec.Next(after)
	}
	spec.Location = time.UTC
	for wall := spec.Next(wallClock(after.In(zone))); !wall.IsZero(); wall = spec.Next(wall) {
		if t := firstShown(wall, zone); t.After(after) {
			return t
		}
	}
	return time.Time{}
}

// wallClock is what a clock in t's zone shows, as a time in UTC.
func wallClock(t time.Time) time.Time {
	_, offset := t.Zone()
	return t.UTC().Add(time.Duration(offset) * time.Second)
}

// firstShown is the first moment at which a clock in the zone shows wall or later.
func firstShown(wall time.Time, zone *time.Location) time.Time {
	for t := wall.Add(-24 * time.Hour).In(zone); ; {
		reached := t.Add(max(0, wall.Sub(wallClock(t))))
		_, change := t.ZoneBounds()
		if change.IsZero() || reached.Before(change) {
			return reached.UTC()
		}
		t = change
	}
}
