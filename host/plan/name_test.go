package plan

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/itchyny/timefmt-go"
	"pgregory.net/rapid"

	"github.com/bucketline/bucketline/host/event"
)

func TestOnlyTheRangesFoldersAreListed(t *testing.T) {
	s := storeOf("L/1/Trail/eu/2026/03/02/a", "L/1/Trail/us/2026/02/28/b", "L/1/Digest/eu/2026/03/02/c", "L/2/Trail/eu/2026/03/01/d")
	n := newNotebook().plan(t, `{"object-names": "L/${any}/Trail/${any}/${time|%Y/%m/%d}/", "maximum-age": "1d"}`, Job{Source: s}, everything)
	expectKeys(t, "planned", n.planned(), "L/1/Trail/eu/2026/03/02/a", "L/2/Trail/eu/2026/03/01/d")
	expectKeys(t, "listed", s.listed, "L/", "L/1/Trail/", "L/2/Trail/",
		"L/1/Trail/eu/2026/03/01/", "L/1/Trail/eu/2026/03/02/", "L/1/Trail/us/2026/03/01/", "L/1/Trail/us/2026/03/02/",
		"L/2/Trail/eu/2026/03/01/", "L/2/Trail/eu/2026/03/02/")
}

func TestEveryMomentOfARangeHasItsFolder(t *testing.T) {
	formats := []string{"%Y", "%y%m", "%Y/%b", "%F", "%Y/%-m/%-d", "%Y/%j", "%G-W%V", "%Y/%U", "%F/%p", "%Y/%m/%d/%H", "%FT%H%M"}
	rapid.Check(t, func(t *rapid.T) {
		format := rapid.SampledFrom(formats).Draw(t, "format")
		// Around a new year and a leap day, in a zone that is not UTC.
		from := time.Date(2027, 12, 25, 0, 0, rapid.IntRange(0, 70*86400).Draw(t, "start"), 0, time.FixedZone("", 19800))
		length := rapid.IntRange(1, 3*86400).Draw(t, "length")
		moment := from.Add(time.Duration(rapid.IntRange(0, length-1).Draw(t, "moment")) * time.Second)
		var name Name
		if err := name.UnmarshalText([]byte("${time|" + format + "}/")); err != nil {
			t.Fatal(err)
		}
		patterns, err := name.patterns(&event.Run{}, from, from.Add(time.Duration(length)*time.Second))
		if want := pattern(timefmt.Format(moment.UTC(), format) + "/"); err != nil || !slices.Contains(patterns, want) {
			t.Fatalf("%d patterns lack %s: %v", len(patterns), want, err)
		}
	})
}

func TestARangeEndsBeforeItsLastMoment(t *testing.T) {
	s, day := storeOf(), time.Date(2026, 2, 28, 0, 0, 0, 0, time.UTC)
	newNotebook().plan(t, `{"object-names": "${time|%m}/${time|%d}/"}`, Job{Source: s}, between(day, day.AddDate(0, 0, 2)))
	expectKeys(t, "listed", s.listed, "02/28/", "03/01/")
}

func TestRangesThatCannotBeListed(t *testing.T) {
	planner, n := newPlanner(t, `{"object-names": "${time|%F/%T}"}`, Job{Source: storeOf()}), newNotebook()
	expectError(t, planner.CheckRange(), "needs a range of time")
	expectError(t, planner.Plan(t.Context(), everything, n, n), "needs a range of time")
	expectError(t, planner.Plan(t.Context(), between(now.AddDate(-10, 0, 0), now), n, n), "end it at a larger unit")
}

func FuzzName(f *testing.F) {
	for _, text := range []string{"logs/", "a/${any}/${time|%Y/%m}/", "$${any}", "${time|now_time_iso}", "${msg|a||b}", "${time|%", "a\xff"} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		var name Name
		if name.UnmarshalText([]byte(text)) != nil {
			return
		}
		patterns, err := name.patterns(&event.Run{Now: now}, now, now.Add(time.Second))
		if err != nil {
			return
		}
		for _, p := range patterns {
			if !strings.HasPrefix(string(p), name.fixedStart()) || strings.Count(string(p), wildcard) > strings.Count(text, "${any}") {
				t.Errorf("%q gives %q", text, p)
			}
		}
	})
}
