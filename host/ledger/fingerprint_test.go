package ledger_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/bucketline/bucketline/host/ledger"
	"github.com/bucketline/bucketline/sdk"
)

const day = 24 * time.Hour

func TestWhatAFingerprintStandsFor(t *testing.T) {
	of := func(key string, size int64, etag, version string, modified int64) ledger.Fingerprint {
		return ledger.FingerprintOf(storeURL, sdk.Object{Key: key, Size: size, ETag: etag, Version: version, Modified: time.Unix(0, modified)})
	}
	base := of("a", 1, "e", "", 1)
	equal(t, "with quotes and another time", of("a", 1, `"e"`, "", 2), base)
	seen := map[ledger.Fingerprint]bool{}
	for i, f := range []ledger.Fingerprint{
		base, of("b", 1, "e", "", 1), of("a", 2, "e", "", 1), of("a", 1, "f", "", 1), of("a", 1, "e", "v", 1),
		of("ae", 1, "", "", 1), of("ae", 1, "", "", 2), of("a", 1, "", "e", 1),
		ledger.FingerprintOf("s3://other/", sdk.Object{Key: "a", Size: 1, ETag: "e"}),
	} {
		equal(t, fmt.Sprint("a clash at ", i), seen[f], false)
		seen[f] = true
	}
	// Another hash would make every job deliver everything again.
	text, _ := base.MarshalText()
	equal(t, "the stored form", string(text), "8587bf34c896056d3febe88c9adf7ec9")
}

// The model keeps each object's last sighting. Folds read the real clock, which is thus far behind.
func TestFingerprintsExpireOnlyAfterAgingUnseen(t *testing.T) {
	const maxAge = 30 * day
	for seed := range uint64(3) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			r, random, now := newRig(t), rand.New(rand.NewPCG(seed, 0)), time.Now()
			all, lastSeen := objects(0, 600), map[string]time.Time{}
			mayBeForgotten, expired := map[string]bool{}, 0
			for range 120 {
				now = now.Add(time.Duration(random.Int64N(int64(maxAge / 4))))
				first := random.IntN(len(all))
				listed, complete := all[first:min(first+random.IntN(150), len(all))], random.IntN(3) > 0
				for _, object := range r.poll(listed, complete, maxAge, now) {
					if _, before := lastSeen[object.Key]; before {
						equal(t, object.Key+" had aged at a complete listing", mayBeForgotten[object.Key], true)
						expired++
					}
				}
				for _, object := range listed {
					lastSeen[object.Key], mayBeForgotten[object.Key] = now, false
				}
				for key, seen := range lastSeen {
					mayBeForgotten[key] = mayBeForgotten[key] || complete && now.Sub(seen) > maxAge
				}
			}
			equal(t, "some expired", expired > 0, true)

			r.poll(nil, true, maxAge, now)
			r.poll(nil, true, maxAge, now.Add(maxAge+maxAge/16+time.Second))
			keys, _ := r.size()
			equal(t, "keys once all have aged", keys, 1)
		})
	}
}

func TestTheLedgerGrowsWithObjectsAndShrinksWithoutThem(t *testing.T) {
	r, now := newRig(t), time.Now()
	all := objects(0, 40_100)
	r.poll(all[:40_000], true, day, now)
	for end := 40_001; end <= len(all); end++ {
		equal(t, "delivered", len(r.poll(all[end-1:end], false, day, now)), 1)
	}
	keys, bytes := r.size()
	if keys > 5 || bytes > 17*len(all) {
		t.Fatalf("%d keys and %d bytes for %d objects", keys, bytes, len(all))
	}
	for range 20 {
		now = now.Add(2 * day)
		equal(t, "delivered again", len(r.poll(all, true, day, now)), 0)
	}
	if keysNow, bytesNow := r.size(); keysNow != keys || bytesNow > bytes+16 { // a time's digits vary
		t.Fatalf("empty polls took %d keys and %d bytes to %d and %d", keys, bytes, keysNow, bytesNow)
	}

	r.poll(nil, false, day, now.Add(10*day))
	equal(t, "delivered after a broken listing", len(r.poll(all, true, day, now.Add(10*day))), 0)
	r.poll(all[:10], true, day, now.Add(12*day))
	if keys, bytes = r.size(); keys != 2 || bytes > 1000 {
		t.Errorf("%d keys and %d bytes for 10 objects", keys, bytes)
	}
}

func TestWhatEachKindOfFailureLeaves(t *testing.T) {
	r, ctx := newRig(t), t.Context()
	kinds := []ledger.Kind{ledger.Broken, ledger.InDoubt, ledger.Blocked, ledger.Changed, ledger.Postponed, ledger.Released}
	list := objects(0, len(kinds)+1)
	var result ledger.Result
	for i, kind := range kinds {
		result.SetAside = append(result.SetAside, list[i].Fail(storeURL, kind, "why"))
	}
	r.finish(r.claim(list), result)
	expect := func(failures int, want ...ledger.Standing) {
		t.Helper()
		kept, err := r.Failures(ctx)
		r.must(err)
		equal(t, "failures", len(kept), failures)
		index := r.index()
		for i, standing := range want {
			equal(t, list[i].Key, index.Meet(list[i].Fingerprint), standing)
		}
	}
	expect(3, ledger.Failed, ledger.Failed, ledger.New, ledger.New, ledger.New, ledger.New, ledger.Delivered)

	_, err := r.RetryFailures(ctx)
	r.must(err)
	expect(3, ledger.New, ledger.New)

	r.poll(nil, true, day, time.Now().Add(2*day))
	expect(1) // Age never settles a doubt.
}

func TestRejectsAreKeptInOrderUntilCleared(t *testing.T) {
	r, ctx := newRig(t), t.Context()
	var want []string
	for task := range 5 {
		var result ledger.Result
		for i := range 40 * task * task {
			want = append(want, fmt.Sprint(task, "-", i))
			result.Rejects = append(result.Rejects, ledger.Reject{Position: want[len(want)-1], Text: []byte(strings.Repeat("x", 1000))})
		}
		r.finish(r.claim(objects(task, task+1)), result)
	}
	room, err := r.RejectRoom(ctx)
	r.must(err)
	equal(t, "they take room before a fold", room < ledger.MaxRejectBytes-1000*len(want), true)
	for _, cleared := range []int{100, len(want) - 100, 0} {
		rejects, err := r.Rejects(ctx)
		r.must(err)
		equal(t, "the rejects", slices.EqualFunc(rejects, want, func(a ledger.Reject, b string) bool { return a.Position == b }), true)
		r.must(r.ClearRejects(ctx, cleared))
		want = want[cleared:]
	}
	r.must(r.Sweep(ctx))
	keys, _ := r.size()
	equal(t, "keys: the head and a pack", keys, 2)
}
