package plan

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/bucketline/bucketline/host/ledger"
	"github.com/bucketline/bucketline/sdk"
)

func TestEachSkippedObjectHasItsReason(t *testing.T) {
	want := map[string]Reason{
		"dir/": Marker, "dir_$folder$": Marker, "empty": Empty, "_SUCCESS": Marker, "t/_SUCCESS": Marker, "t/.part.crc": Marker,
		"t/_temporary/0/part": Marker, "a.tmp": Excluded, "UPPER": Excluded, "out/a": OwnOutput, "old": TooOld,
		"done": Delivered, "busy": Claimed,
	}
	s, n := storeOf(append(slices.Collect(maps.Keys(want)), "new", "not_SUCCESS", "not_temporary/a")...), newNotebook()
	for i, object := range s.objects {
		switch object.Key {
		case "dir/", "dir_$folder$", "empty":
			s.objects[i].Size = 0
		case "old":
			s.objects[i].Modified = now.Add(-61 * time.Minute)
		case "done":
			n.know(object, ledger.Delivered)
		case "busy":
			n.know(object, ledger.Claimed)
		}
	}
	job := Job{Source: s, Owns: func(key string) bool { return strings.HasPrefix(key, "out/") }}
	n.plan(t, `{"include-regex": ["[a-z]", "_"], "exclude-regex": "tmp$", "maximum-age": "1h"}`, job, everything)
	if !maps.Equal(n.skipped, want) {
		t.Errorf("skipped %v", n.skipped)
	}
	expectKeys(t, "planned", n.planned(), "new", "not_SUCCESS", "not_temporary/a")
}

func TestOnlyCopiesTakeEmptyObjectsAndSparksFiles(t *testing.T) {
	s := &store{pageSize: 1, objects: []sdk.Object{{Key: "dir/"}, {Key: "empty"}, {Key: "_SUCCESS"}, {Key: "a.crc", Size: 1}}}
	expectKeys(t, "copied", newNotebook().plan(t, `{}`, Job{Source: s, Binary: true}, everything).planned(), "empty", "_SUCCESS", "a.crc")
	expectKeys(t, "listed", newNotebook().plan(t, `{"mode": "list"}`, Job{Source: s}, everything).planned())
}

func TestExactNamesAreLookedUp(t *testing.T) {
	s := storeOf("a", "ab")
	n := newNotebook().plan(t, `{"mode": "download", "object-names": ["a", "x", "a", "x"]}`, Job{Source: s}, everything)
	expectKeys(t, "planned", n.planned(), "a")
	expectKeys(t, "failed", n.failed, "x")
	expectKeys(t, "listed", s.listed)
}

func TestEarlierFailures(t *testing.T) {
	s, n := storeOf("in/broken", "in/mended", "in/archived"), newNotebook()
	s.objects[2].Modified = now.Add(-48 * time.Hour)
	n.knowFailure(s.objects[0], ledger.Broken)
	n.knowFailure(sdk.Object{Key: "in/mended", ETag: "before"}, ledger.Broken)
	n.knowFailure(s.objects[2], ledger.Blocked)
	n.knowFailure(sdk.Object{Key: "in/deleted"}, ledger.Broken)
	n.knowFailure(sdk.Object{Key: "in/deleted-blocked"}, ledger.Blocked)
	n.knowFailure(sdk.Object{Key: "in/deleted-in-doubt"}, ledger.InDoubt)
	n.knowFailure(sdk.Object{Key: "elsewhere/unlisted"}, ledger.Broken)
	n.plan(t, `{"object-names": "in/", "maximum-age": "1h"}`, Job{Source: s}, everything)
	expectKeys(t, "planned", n.planned(), "in/mended", "in/archived")
	expectKeys(t, "failed", n.failed, "in/broken")
	expectKeys(t, "forgotten", n.forgotten, "in/deleted", "in/deleted-blocked")
}

func TestABlockedObjectIsTriedAfterItsFolderHasLeftTheRange(t *testing.T) {
	s, n := storeOf("in/2026-01-01/a"), newNotebook()
	n.knowFailure(s.objects[0], ledger.Blocked)
	n.plan(t, `{"object-names": "in/${time|%F}/", "maximum-age": "1h"}`, Job{Source: s}, everything)
	expectKeys(t, "planned", n.planned(), "in/2026-01-01/a")
}

func TestAListingThatStartsAgainRepeatsNothing(t *testing.T) {
	// More faults than retries, but each after some progress.
	s, furthest := storeOf(numbered(12)...), 0
	s.beforePage = func(_ context.Context, number int) error {
		if number > furthest {
			furthest = number
			return errors.New("reset")
		}
		return nil
	}
	expectKeys(t, "planned", newNotebook().plan(t, `{}`, Job{Source: s}, everything).planned(), numbered(12)...)
}

func TestABrokenListingDeliversItsStartAndForgetsNothing(t *testing.T) {
	s, n := storeOf("a", "b", "c"), newNotebook()
	n.knowFailure(s.objects[2], ledger.Broken)
	s.beforePage = func(_ context.Context, number int) error {
		if number == 1 {
			return errors.New("outage")
		}
		return nil
	}
	expectError(t, newPlanner(t, `{}`, Job{Source: s}).Plan(t.Context(), everything, n, n), "outage (tried 3 times)")
	expectKeys(t, "planned", n.planned(), "a", "b")
	expectKeys(t, "forgotten", n.forgotten)
}

func TestWorkStartsOnTheFirstPageAndAStopEndsTheListing(t *testing.T) {
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	s, n := storeOf(numbered(3*minTaskObjects)...), newNotebook()
	s.pageSize, n.onTask = minTaskObjects, stop
	s.beforePage = func(ctx context.Context, number int) error {
		if number > 0 {
			<-ctx.Done()
		}
		return ctx.Err()
	}
	if err := newPlanner(t, `{}`, Job{Source: s}).Plan(ctx, everything, n, n); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
	expectKeys(t, "planned", n.planned(), numbered(minTaskObjects)...)
}

func TestATaskFillsAnOutputObject(t *testing.T) {
	for _, c := range []struct {
		ending string
		job    Job
		tasks  int
	}{
		{".json", Job{ObjectSize: 100e6}, 2},
		{".json.GZ", Job{ObjectSize: 100e6}, 10},
		{".json", Job{ObjectSize: 1e6}, 5},
		{".json.gz", Job{ObjectSize: 100e6, Scattered: true}, 3},
		{".json.gz", Job{ObjectSize: 100e6, OneTask: true}, 1},
	} {
		s := &store{pageSize: 7}
		for _, key := range numbered(20) {
			s.objects = append(s.objects, sdk.Object{Key: key + c.ending, Size: 10e6})
		}
		c.job.Source = s
		if n := newNotebook().plan(t, `{}`, c.job, everything); len(n.tasks) != c.tasks || len(n.planned()) != 20 {
			t.Errorf("%+v: got %v", c, n.tasks)
		}
	}
}

func TestFingerprintingByDefault(t *testing.T) {
	for _, c := range []struct {
		options      string
		prints, want bool
	}{
		{`{}`, false, true},
		{`{"mode": "list-and-download"}`, false, true},
		{`{}`, true, false},
		{`{"fingerprinting": true}`, true, true},
		{`{"fingerprinting": false}`, false, false},
		{`{"mode": "list-objects"}`, false, false},
		{`{"mode": "download-objects", "object-names": "a"}`, false, false},
	} {
		if got := newPlanner(t, c.options, Job{Prints: c.prints}).Fingerprints(); got != c.want {
			t.Errorf("%+v: got %t", c, got)
		}
	}
}

func TestOptionsThatCannotWork(t *testing.T) {
	for options, want := range map[string]string{
		`{"mode": "download"}`:                                                 "needs object-names",
		`{"mode": "download", "object-names": "${any}/a"}`:                     "needs a listing",
		`{"object-names": "${level}/"}`:                                        "means nothing in an object's name",
		`{"timestamp-mode": "none", "maximum-age": "1d"}`:                      "need each object's time",
		`{"timestamp-mode": "modified"}`:                                       "last-modified",
		`{"timestamp-mode": {"blob-name-pattern": "("}}`:                       "missing closing )",
		`{"timestamp-mode": {"blob-name-pattern": "\\d+"}}`:                    "a group for the year",
		`{"timestamp-mode": {"blob-name-pattern": "(?P<Y>\\d+)-(?P<d>\\d+)"}}`: "not each larger one",
	} {
		_, err := tryPlanner(options, Job{})
		expectError(t, err, want)
	}
}

func numbered(count int) (keys []string) {
	for n := range count {
		keys = append(keys, fmt.Sprintf("%05d", n))
	}
	return keys
}
