package trigger_test

import (
	"slices"
	"strings"
	"testing"
	"time"
	_ "time/tzdata"

	"pgregory.net/rapid"

	"github.com/bucketline/bucketline/host/trigger"
	"github.com/bucketline/bucketline/sdk/option"
)

// A world is a job on a fake clock.
type world struct {
	trigger.Options
	clock   trigger.Clock
	now     time.Time
	ticks   []time.Time
	windows []trigger.Window
	// down makes each run fail.
	down bool
}

type fataler interface{ Fatal(...any) }

func at(text string) time.Time {
	t, err := option.ParseTime(text, time.UTC)
	if err != nil {
		panic(err)
	}
	return t.UTC()
}

func newWorld(t fataler, options, start string) *world {
	decoded, err := option.Decode[trigger.Options]([]byte(options))
	if err != nil {
		t.Fatal(err)
	}
	w := &world{Options: decoded, now: at(start)}
	w.clock.Start(w.now)
	return w
}

// runUntil does what a worker does, and takes no time over it.
func (w *world) runUntil(end time.Time) {
	for due := w.Due(w.clock); !due.IsZero() && !due.After(end); due = w.Due(w.clock) {
		if due.After(w.now) {
			w.now = due
		}
		w.ticks = append(w.ticks, w.now.UTC())
		w.tick()
	}
	w.now = end
}

func (w *world) tick() {
	var window trigger.Window
	if w.Window != nil {
		if w.clock.Mark.IsZero() {
			w.PlaceWindows(&w.clock, w.now, time.Time{})
		}
		var ripe bool
		if window, ripe = w.NextWindow(w.clock, w.now); !ripe {
			w.Ticked(&w.clock, w.now)
			return
		}
	}
	if w.down {
		w.Failed(&w.clock, w.now, w.now, true)
		return
	}
	w.windows = append(w.windows, window)
	w.Delivered(&w.clock, w.now, window)
}

func (w *world) expectTicks(t *testing.T, want ...string) {
	t.Helper()
	var times []time.Time
	for _, text := range want {
		times = append(times, at(text))
	}
	if !slices.EqualFunc(w.ticks, times, time.Time.Equal) {
		t.Errorf("ticks at %v, want %v", w.ticks, times)
	}
}

func TestTicks(t *testing.T) {
	const paris, york = `"time-zone": "Europe/Paris"`, `"time-zone": "America/New_York"`
	for name, c := range map[string]struct{ options, start, end, want string }{
		"nothing":        {`{}`, "2026-12-01", "2026-12-09", ""},
		"0s":             {`{"interval": "0s"}`, "2026-12-01", "2026-12-09", ""},
		"interval":       {`{"interval": "15m"}`, "2026-12-01T10:07", "2026-12-01T10:40", "2026-12-01T10:07 2026-12-01T10:22 2026-12-01T10:37"},
		"six fields":     {`{"cron": "30 0 * * * *"}`, "2026-12-01T10:07", "2026-12-01T12:10", "2026-12-01T11:00:30 2026-12-01T12:00:30"},
		"five fields":    {`{"cron": "30 6 * * *"}`, "2026-12-01T10:07", "2026-12-03", "2026-12-02T06:30"},
		"@daily in zone": {`{"cron": "@daily", ` + paris + `}`, "2026-12-01", "2026-12-03", "2026-12-01T23:00 2026-12-02T23:00"},
		"immediate":      {`{"cron": "@hourly", "immediate": true}`, "2026-12-01T10:07", "2026-12-01T11:10", "2026-12-01T10:07 2026-12-01T11:00"},
		"either day":     {`{"cron": "0 0 2 * FRI"}`, "2026-12-01", "2026-12-05", "2026-12-02 2026-12-04"},
		"leap day":       {`{"cron": "0 0 29 2 *"}`, "2026-12-01", "2029-01-01", "2028-02-29"},

		"a skipped time fires as the gap ends": {`{"cron": "30 2 * * *", ` + york + `}`, "2026-03-07", "2026-03-10",
			"2026-03-07T07:30 2026-03-08T07:00 2026-03-09T06:30"},
		"a repeated time fires once": {`{"cron": "30 1 * * *", ` + york + `}`, "2026-10-31", "2026-11-03",
			"2026-10-31T05:30 2026-11-01T05:30 2026-11-02T06:30"},
		"a repeated time fires once, east of UTC": {`{"cron": "30 2 * * *", ` + paris + `}`, "2026-10-24", "2026-10-27",
			"2026-10-24T00:30 2026-10-25T00:30 2026-10-26T01:30"},
		"hourly goes through both": {`{"cron": "@hourly", ` + york + `}`, "2026-11-01T04:30", "2026-11-01T07:30",
			"2026-11-01T05:00 2026-11-01T06:00 2026-11-01T07:00"},
		"hourly goes over the gap": {`{"cron": "@hourly", ` + york + `}`, "2026-03-08T05:30", "2026-03-08T08:30",
			"2026-03-08T06:00 2026-03-08T07:00 2026-03-08T08:00"},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, c.options, c.start)
			w.runUntil(at(c.end))
			w.expectTicks(t, strings.Fields(c.want)...)
		})
	}
}

func TestDailyCronFiresOnceADayInAnyZone(t *testing.T) {
	zones := []string{"UTC", "Europe/Paris", "America/New_York", "Australia/Lord_Howe", "America/Santiago", "Africa/Cairo", "Asia/Kathmandu"}
	for _, zone := range zones {
		for _, cron := range []string{"0 0", "30 0", "45 1", "15 2", "0 3", "30 23"} {
			w := newWorld(t, `{"cron": "`+cron+` * * *", "time-zone": "`+zone+`"}`, "2026-01-10T12:34")
			if w.runUntil(at("2027-01-10T12:34")); len(w.ticks) != 365 {
				t.Errorf("%s in %s: %d ticks in a year", cron, zone, len(w.ticks))
			}
		}
	}
}

func TestMissedTicksMergeIntoOne(t *testing.T) {
	for options, want := range map[string][]string{
		`{"interval": "1h"}`:  {"2026-12-01T10:07", "2026-12-03T09:30", "2026-12-03T10:07"},
		`{"cron": "@hourly"}`: {"2026-12-03T09:30", "2026-12-03T10:00"},
	} {
		w := newWorld(t, options, "2026-12-01T10:07")
		w.runUntil(at("2026-12-01T10:30"))
		w.now = at("2026-12-03T09:30")
		w.runUntil(at("2026-12-03T10:30"))
		w.expectTicks(t, want...)
	}
}

func TestRandomOffsetIsKeptAcrossRestarts(t *testing.T) {
	offsets := map[time.Duration]bool{}
	for range 5 {
		w := newWorld(t, `{"cron": "@daily", "random-offset": "1h"}`, "2026-12-01T12:00")
		w.runUntil(at("2026-12-02T12:00"))
		w.clock.Start(w.now)
		w.runUntil(at("2026-12-03T12:00"))
		offset := w.ticks[0].Sub(at("2026-12-02"))
		if len(w.ticks) != 2 || offset < 0 || offset >= time.Hour || w.ticks[1].Sub(w.ticks[0]) != 24*time.Hour {
			t.Fatalf("ticks at %v", w.ticks)
		}
		offsets[offset] = true
	}
	if len(offsets) == 1 {
		t.Error("five jobs got the same offset")
	}
}

func TestAFailedTickIsTriedAgainBeforeTheNext(t *testing.T) {
	w := newWorld(t, `{"cron": "@daily"}`, "2026-12-01T12:00")
	w.down = true
	w.runUntil(at("2026-12-02T00:00:10"))
	w.down = false
	w.runUntil(at("2026-12-03T12:00"))
	w.expectTicks(t, "2026-12-02", "2026-12-02T00:00:02", "2026-12-02T00:00:06", "2026-12-02T00:00:14", "2026-12-03")
}

func TestWindows(t *testing.T) {
	for options, want := range map[string]string{
		`{"interval": "1h", "window": {}}`:                                  "09:07 10:07 11:07",
		`{"interval": "1h", "window": {"offset": "10m"}}`:                   "08:57 09:57 10:57",
		`{"interval": "1h", "window": {"size": "30m"}}`:                     "09:37 10:07 10:37 11:07",
		`{"interval": "1h", "window": {"start-time": "2h"}}`:                "08:07 09:07 10:07 11:07",
		`{"interval": "1h", "window": {"start-time": "2026-12-01T08:00"}}`:  "08:00 09:00 10:00 11:00",
		`{"cron": "@hourly", "window": {"size": "1h"}}`:                     "10:00 11:00",
		`{"cron": "@hourly", "window": {"start-time": "2026-12-01T03:00"}}`: "03:00 11:00",
	} {
		w := newWorld(t, options, "2026-12-01T10:07")
		w.runUntil(at("2026-12-01T11:30"))
		bounds := []string{w.windows[0].Start.Format("15:04")}
		for _, window := range w.windows {
			bounds = append(bounds, window.End.Format("15:04"))
		}
		if got := strings.Join(bounds, " "); got != want {
			t.Errorf("%s: windows between %s, want %s", options, got, want)
		}
	}
}

func TestWindowsLeaveNoGapThroughOutagesAndRestarts(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		schedule := rapid.SampledFrom([]string{`"interval": "20m"`, `"cron": "@hourly"`, `"cron": "0 */2 * * *", "time-zone": "Europe/Paris"`}).Draw(t, "schedule")
		window := rapid.SampledFrom([]string{`"size": "7m"`, `"size": "1h", "offset": "5m"`, `"start-time": "1d"`}).Draw(t, "window")
		w := newWorld(t, `{`+schedule+`, "random-offset": "3m", "window": {`+window+`}}`, "2026-10-24T20:01")
		for range rapid.IntRange(1, 8).Draw(t, "spells") {
			end := w.now.Add(time.Duration(rapid.IntRange(1, 600).Draw(t, "minutes")) * time.Minute)
			switch spell := rapid.SampledFrom([]string{"up", "store down", "no worker", "restart"}).Draw(t, "spell"); spell {
			case "no worker":
				w.now = end
			case "restart":
				w.clock.Start(w.now)
			default:
				w.down = spell == "store down"
				w.runUntil(end)
			}
		}
		w.down = false
		w.runUntil(w.now.Add(3 * time.Hour))

		mark := w.clock.Origin
		for _, window := range w.windows {
			if !window.Start.Equal(mark) || !window.End.After(window.Start) {
				t.Fatalf("the window %v follows %v", window, mark)
			}
			mark = window.End
		}
		if behind := w.now.Sub(mark); behind < 0 || behind > 4*time.Hour+10*time.Minute {
			t.Fatalf("the mark is %v behind", behind)
		}
	})
}

func TestLookBackStopsAtAStartTime(t *testing.T) {
	for options, want := range map[string]string{
		`{"interval": "1h", "window": {}}`:                   "2026-11-30T09:00",
		`{"interval": "1h", "window": {"start-time": "1h"}}`: "2026-12-01T09:00",
	} {
		w := newWorld(t, options, "2026-12-01T10:00")
		w.runUntil(w.now)
		if got := w.LookBack(w.clock, w.windows[0], 24*time.Hour); !got.Equal(at(want)) {
			t.Errorf("%s looks back to %v, want %s", options, got, want)
		}
	}
}

func TestBadOptions(t *testing.T) {
	for options, want := range map[string]string{
		`{"cron": "* * *"}`:                                     "fields",
		`{"cron": "0 0 30 2 *"}`:                                "no date fits",
		`{"cron": "@every 1h"}`:                                 "use interval",
		`{"cron": "TZ=UTC @daily"}`:                             "time-zone",
		`{"cron": "@daily", "time-zone": "Paris"}`:              "name of a time zone",
		`{"cron": "@daily", "time-zone": "Local"}`:              "name of a time zone",
		`{"cron": "@daily", "interval": "1h"}`:                  "not both",
		`{"time-zone": "UTC"}`:                                  "no cron",
		`{"cron": "@daily", "window": {}}`:                      "size or a start-time",
		`{"window": {"start-time": "yesterday"}}`:               "or a duration",
		`{"on-message": {"subjects": "a b"}}`:                   "not a NATS subject",
		`{"on-message": {"subjects": ["a.*", "a.b"]}}`:          "overlaps",
		`{"on-message": {"subjects": "bucketline.events.*.>"}}`: "start itself",
		`{"on-message": {"subjects": ">"}}`:                     "start itself",
	} {
		decoded, err := option.Decode[trigger.Options]([]byte(options))
		if err == nil {
			err = decoded.Check("web")
		}
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v, want %q", options, err, want)
		}
	}
}
