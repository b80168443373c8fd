package plan

import (
	"encoding/json"
	"testing"
	"time"

	"github.com/bucketline/bucketline/sdk"
)

func TestTheTimeInAKey(t *testing.T) {
	const (
		date  = `(?P<Y>\d+)/(?P<m>\d+)/(?P<d>\d+)`
		clock = date + `(/(?P<H>\d\d)(:(?P<M>\d\d):(?P<S>\d\d))?)?`
	)
	for _, c := range []struct{ pattern, key, want string }{
		{`=(?P<Y>[\\d]{4,4})-(?P<m>[\\d]{2,2})-(?P<d>[\\d]{2,2})/`, "dt=2026-03-01/a", "2026-03-01 00:00:00 24h0m0s"},
		{`=(?P<Y>[\d]{4,4})-(?P<m>[\d]{2,2})`, "dt=2028-02-11/a", "2028-02-01 00:00:00 696h0m0s"},
		{`(?P<Y>\d{4})`, "2026", "2026-01-01 00:00:00 8760h0m0s"},
		{date, "Config/2022/1/5/a", "2022-01-05 00:00:00 24h0m0s"},
		{date, "26/12/31", "2026-12-31 00:00:00 24h0m0s"},
		{clock, "2026/03/01/a", "2026-03-01 00:00:00 24h0m0s"},
		{clock, "2026/03/01/23", "2026-03-01 23:00:00 1h0m0s"},
		{clock, "2026/03/01/23:59:58", "2026-03-01 23:59:58 1s"},
		{clock, "2026/03/01/24", ""},
		{date, "2026/02/30", ""},
		{date, "2026/13/01", ""},
		{date, "99999999999999999999/1/1", ""},
		{date, "readme", ""},
	} {
		var mode TimestampMode
		if err := mode.compile(c.pattern); err != nil {
			t.Fatal(err)
		}
		got := ""
		if start, end, ok := mode.period(sdk.Object{Key: c.key}); ok {
			got = start.Format(time.DateTime) + " " + end.Sub(start).String()
		}
		if got != c.want {
			t.Errorf("%s on %s: got %q, want %q", c.pattern, c.key, got, c.want)
		}
	}
}

const byDay = `{"timestamp-mode": {"object-name-pattern": "(?P<Y>\\d{4})-(?P<m>\\d\\d)-(?P<d>\\d\\d)"}}`

func TestAnyOverlapSelectsAPartialTime(t *testing.T) {
	s := storeOf("2026-02-28", "2026-03-01", "2026-03-02", "2026-03-03", "readme")
	from := time.Date(2026, 3, 1, 23, 59, 0, 0, time.UTC)
	n := newNotebook().plan(t, byDay, Job{Source: s}, between(from, time.Date(2026, 3, 3, 0, 0, 0, 0, time.UTC)))
	expectKeys(t, "planned", n.planned(), "2026-03-01", "2026-03-02")
	if n.skipped["2026-02-28"] != TooOld || n.skipped["2026-03-03"] != TooNew || n.skipped["readme"] != Undated {
		t.Errorf("skipped %v", n.skipped)
	}
}

func TestAdjacentRangesShareNoLastModifiedTime(t *testing.T) {
	job := Job{Source: storeOf("a")}
	expectKeys(t, "before", newNotebook().plan(t, `{}`, job, between(now.Add(-time.Hour), now)).planned())
	expectKeys(t, "after", newNotebook().plan(t, `{}`, job, between(now, now.Add(time.Hour))).planned(), "a")
}

func TestAPatternThatFitsNoKeyFailsTheRun(t *testing.T) {
	n := newNotebook()
	expectError(t, newPlanner(t, byDay, Job{Source: storeOf("2026/03/01")}).Plan(t.Context(), everything, n, n), `such as "2026/03/01"`)
	newNotebook().plan(t, byDay, Job{Source: storeOf()}, everything)
}

func FuzzTimestamp(f *testing.F) {
	f.Add(`(?P<Y>\d{4})/(?P<m>\d+)(/(?P<d>\d+))?`, "logs/2026/2/28")
	f.Add(`(?P<Y>.*)`, "-1")
	f.Add(`(?P<Y>\d+)`, "292277026596")
	f.Add(`(?P<Y>x)?`, "")
	f.Fuzz(func(t *testing.T, pattern, key string) {
		text, _ := json.Marshal(map[string]string{"blob-name-pattern": pattern})
		var mode TimestampMode
		if mode.UnmarshalJSON(text) != nil {
			return
		}
		start, end, ok := mode.period(sdk.Object{Key: key})
		if length := end.Sub(start); ok && (length < time.Second || length > 366*24*time.Hour) {
			t.Errorf("%q on %q: from %v to %v", pattern, key, start, end)
		}
	})
}
