package service

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/bucketline/bucketline/internal/e2e"
	"github.com/bucketline/bucketline/internal/testbed"
)

// bothWays tests a scheduled job under run and under serve.
func bothWays(t *testing.T, test func(r *rig, start func(job string) *e2e.Process)) {
	t.Parallel()
	t.Run("run", func(t *testing.T) {
		r := newRig(t)
		test(r, func(job string) *e2e.Process { return r.Start("run", r.File("job.yaml", job)) })
	})
	t.Run("serve", func(t *testing.T) {
		r := newRig(t)
		test(r, func(job string) *e2e.Process {
			r.deploy(job)
			return r.serve()
		})
	})
}

func TestPollsDeliverEachObjectOnceAndNeverOverlap(t *testing.T) {
	bothWays(t, func(r *rig, start func(string) *e2e.Process) {
		var listing, overlaps atomic.Int64
		r.in.Proxy.SetHook(func(step testbed.Step) testbed.Fault {
			if step.Operation == "ListObjectsV2" && !step.After {
				overlaps.Add(listing.Add(1) - 1)
				time.Sleep(300 * time.Millisecond)
				listing.Add(-1)
			}
			return nil
		})
		process := start(r.job("web", "interval: 50ms", ""))
		var ids []string
		for _, key := range []string{"logs/m", "logs/z", "logs/a"} {
			ids = append(ids, r.one(key))
			r.awaitDelivered("web/", ids)
		}
		if overlaps.Load() > 0 {
			r.t.Error("two listings overlapped")
		}
		process.Signal(os.Interrupt)
		process.Wait().Expect(0)
	})
}

func TestWindowsCatchUpAndTakeLateObjectsOnce(t *testing.T) {
	bothWays(t, func(r *rig, start func(string) *e2e.Process) {
		hour := time.Now().UTC().Truncate(time.Hour)
		key := func(hoursAgo time.Duration, name string) string {
			return r.one("logs/" + hour.Add(-hoursAgo*time.Hour).Format("2006010215") + "/" + name)
		}
		key(6, "before-the-start")
		ids := []string{key(4, "a"), key(2, "b")}
		key(-2, "not-yet")
		job := func(size string) string {
			return r.job("web", fmt.Sprintf(`interval: 200ms, window: {size: %s, start-time: %q, highwatermark-file: mark},
  timestamp-mode: {blob-name-pattern: '(?P<Y>\d{4})(?P<m>\d\d)(?P<d>\d\d)(?P<H>\d\d)/'}`, size, hour.Add(-5*time.Hour).Format(time.RFC3339)), "")
		}
		process := start(job("1h"))
		r.awaitDelivered("web/", ids)
		e2e.Await(r.t, "the mark", func() bool {
			text, _ := os.ReadFile(filepath.Join(r.Dir, "mark"))
			return strings.TrimSpace(string(text)) >= hour.Format(time.RFC3339)
		})
		process.Kill()
		process.Wait()

		ids = append(ids, key(3, "late"))
		start(job(max(time.Since(hour).Truncate(time.Second), time.Second).String()))
		r.awaitDelivered("web/", ids)
	})
}

func TestTheMarkMovesOnlyWhenItsWindowIsDelivered(t *testing.T) {
	r := newRig(t)
	ids := []string{r.one("logs/2020/a")}
	mark := r.File("mark", "2020-01-01T00:00:00Z\r\n")
	job := r.File("job.yaml", strings.Replace(r.job("web", `fingerprinting: false, window: {start-time: 1h, highwatermark-file: mark},
  timestamp-mode: {blob-name-pattern: '(?P<Y>\d{4})/'}`, ""), "object-name:", "retry: {retries: 0}, object-name:", 1))

	r.out.Proxy.SetHook(func(testbed.Step) testbed.Fault { return testbed.Refuse(http.StatusForbidden, "AccessDenied") })
	r.Run("run", job).Expect(1, "from 2020-01-01T00:00:00Z", "1 pending")
	if text, _ := os.ReadFile(mark); !strings.HasPrefix(string(text), "2020") {
		t.Fatalf("the mark moved to %s", text)
	}
	r.out.Proxy.SetHook(nil)
	r.Run("run", job).Expect(0, "from 2020-01-01T00:00:00Z")
	r.Run("run", job).Expect(0)
	e2e.ExpectDelivered(t, r.out, "web/", ids)
}

func TestTheMarkStaysAfterABrokenListing(t *testing.T) {
	bothWays(t, func(r *rig, start func(string) *e2e.Process) {
		ids := []string{r.one("logs/2020/a"), r.one("more/2020/b")}
		mark := r.File("mark", "2020-01-01T00:00:00Z\n")
		r.in.Proxy.SetHook(func(step testbed.Step) testbed.Fault {
			if step.Operation != "ListObjectsV2" || step.Request.URL.Query().Get("prefix") != "more/" {
				return nil
			}
			r.awaitDelivered("web/", ids[:1])
			return testbed.Throttle()
		})
		job := r.job("web", `interval: 1h, lateness: 0s, retry: {retries: 0}, window: {size: 8784h, highwatermark-file: mark},
  timestamp-mode: {blob-name-pattern: '(?P<Y>\d{4})/'}`, "")
		start(strings.Replace(job, "[logs/]", "[logs/, more/]", 1)).AwaitStderr("SlowDown")
		if text, _ := os.ReadFile(mark); !strings.HasPrefix(string(text), "2020") {
			r.t.Fatalf("the mark moved to %s", text)
		}
		r.in.Proxy.SetHook(nil)
		r.awaitDelivered("web/", ids)
	})
}

func TestABlockedObjectIsTriedAgainAfterItsWindowWithoutFingerprints(t *testing.T) {
	bothWays(t, func(r *rig, start func(string) *e2e.Process) {
		ids := []string{r.one("logs/2020/a")}
		r.in.Proxy.SetHook(func(step testbed.Step) testbed.Fault {
			if step.Operation == "GetObject" {
				return testbed.Refuse(http.StatusForbidden, "InvalidObjectState")
			}
			return nil
		})
		start(r.job("web", `cron: "* * * * * *", fingerprinting: false, window: {start-time: 2020-01-01},
  timestamp-mode: {blob-name-pattern: '(?P<Y>\d{4})/'}`, ""))
		failed := func() bool { return strings.Contains(r.Run("failures", "web").Stdout, ids[0]) }
		e2e.Await(r.t, "the failure", failed)
		r.in.Proxy.SetHook(nil)
		r.awaitDelivered("web/", ids)
		e2e.Await(r.t, "the failure to go", func() bool { return !failed() })
		listings := r.in.Proxy.Counts()["ListObjectsV2"]
		e2e.Await(r.t, "two more windows", func() bool { return r.in.Proxy.Counts()["ListObjectsV2"] > listings+1 })
		e2e.ExpectDelivered(r.t, r.out, "web/", ids)
	})
}

func TestBlockListsNothingWhileTheOutputIsDown(t *testing.T) {
	bothWays(t, func(r *rig, start func(string) *e2e.Process) {
		ids := []string{r.one("logs/a")}
		r.out.Proxy.SetHook(func(testbed.Step) testbed.Fault { return testbed.Refuse(http.StatusForbidden, "AccessDenied") })
		start(strings.Replace(r.job("web", "interval: 50ms, block: true", ""), "object-name:", "retry: {retries: 0}, object-name:", 1))
		e2e.Await(r.t, "several tries", func() bool { return r.in.Proxy.Counts()["GetObject"] > 3 })
		if lists := r.in.Proxy.Counts()["ListObjectsV2"]; lists != 1 {
			r.t.Errorf("%d listings", lists)
		}
		ids = append(ids, r.one("logs/b"))
		r.out.Proxy.SetHook(nil)
		r.awaitDelivered("web/", ids)
	})
}

func TestAScheduledRunGivesUpOnAWrongBucket(t *testing.T) {
	r := newRig(t)
	job := strings.Replace(r.job("web", "interval: 1h", ""), r.in.Bucket.Name, "no-such-bucket", 1)
	r.Run("run", r.File("job.yaml", job)).Expect(1, "no-such-bucket")
}

func TestATickFiresOnceAmongWorkers(t *testing.T) {
	r := newRig(t)
	r.one("logs/a")
	for range 3 {
		r.serve()
	}
	// Without fingerprints, each run writes the object again.
	began := time.Now()
	r.deploy(r.job("web", "fingerprinting: false, interval: 1s", ""))
	e2e.Await(t, "four ticks", func() bool { return len(r.out.Objects("web/")) >= 4 })
	if runs, most := len(r.out.Objects("web/")), int(time.Since(began).Seconds())+1; runs > most {
		t.Errorf("%d runs, where %d ticks have passed at most", runs, most)
	}
}
