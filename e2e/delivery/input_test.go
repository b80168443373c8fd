package delivery_test

import (
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/bucketline/bucketline/host/plan"
	"github.com/bucketline/bucketline/internal/e2e"
	"github.com/bucketline/bucketline/internal/testbed"
)

// put stores events under a key, and expects them in the output.
func (r *rig) put(key, name string, events int) {
	text, ids := e2e.Events(name, events)
	r.Put(key, text)
	r.ids = append(r.ids, ids...)
}

// onRead answers the downloads of keys that start with prefix.
func (r *rig) onRead(prefix string, fault func() testbed.Fault) {
	r.Proxy.SetHook(func(step testbed.Step) testbed.Fault {
		if step.Operation == "GetObject" && !step.After && strings.HasPrefix(step.Key, prefix) {
			return fault()
		}
		return nil
	})
}

func cutShort(data []byte) []byte { return data[:len(data)*9/10] }

func TestABrokenObjectFailsAloneUntilItChanges(t *testing.T) {
	r := newRig(t)
	r.define("", r.s3(gzipped))
	r.add(2, 5)
	text, ids := e2e.Events("mended", 30_000) // its first events are on their way out when it breaks
	for _, key := range []string{"in/001-x.gz", "in/001-y.gz"} {
		r.Put(key, cutShort(e2e.Gzip(text)))
	}
	r.add(2, 5)
	s := r.run().Expect(1, "in/001-x.gz", "object not delivered").Summary()
	equal(t, "objects read and failed", [2]int64{s.Objects.Read, s.Objects.Failed}, [2]int64{4, 2})
	equal(t, "downloads in two passes", r.Proxy.Counts()["GetObject"], 6+4)
	r.expectDelivered()
	r.expectFailures("in/001-x.gz: broken", "in/001-y.gz: broken")

	r.run().Expect(1, "failed in an earlier run")
	equal(t, "downloads", r.Proxy.Counts()["GetObject"], 10)
	r.Run("failures", "test", "--retry").Expect(0)
	r.run().Expect(1)
	equal(t, "downloads after --retry", r.Proxy.Counts()["GetObject"], 12)

	r.Put("in/001-x.gz", e2e.Gzip(text))
	r.ids = append(r.ids, ids...)
	r.run().Expect(1)
	r.expectDelivered()
	r.expectFailures("in/001-y.gz: broken")
}

func TestABinaryCopyThatBreaksOffFailsAlone(t *testing.T) {
	r := newRig(t)
	r.define("payload-mode: binary, preprocessors: [gzip]", r.s3("global-prefix: out/"))
	r.add(2, 5)
	text, _ := e2e.Events("large", 30_000)
	r.Put("in/001-large.gz", cutShort(e2e.Gzip(text)))
	r.Put(`in/001-a\..\b`, e2e.Gzip(nil))
	r.add(2, 5)
	r.run().Expect(1)
	r.expectFailures(`in/001-a\..\b: blocked`, "in/001-large.gz: broken")
	r.expectDelivered()
}

func TestAnObjectThatChangesAfterTheListingIsReleased(t *testing.T) {
	r := newRig(t)
	r.define("", r.s3(gzipped))
	r.add(1, 5)
	r.Put("in/changes", []byte(`{"id":"old"}`))
	r.Put("in/vanishes", []byte(`{"id":"gone"}`))
	process, release := r.hold("after ListObjectsV2")
	r.put("in/changes", "new", 2)
	e2e.Must(t, r.Bucket.Delete(t.Context(), "in/vanishes"))
	release()
	equal(t, "changed", process.Wait().Expect(0).Summary().Objects.Skipped[plan.Changed], 2)
	r.expectFailures()
	r.run().Expect(0)
	r.expectDelivered()
}

func TestThrottlingNeverMarksAnObject(t *testing.T) {
	r := newRig(t)
	r.retries = 3
	r.define("", r.s3(gzipped))
	r.add(100, 2)
	r.during(testbed.Throttle(), "GetObject")
	equal(t, "pending", r.run().Expect(1, "SlowDown").Summary().Objects.Pending, 100)
	r.expectFailures()

	r.retries = 20
	r.define("", r.s3(gzipped))
	var throttled atomic.Int64
	r.onRead("", func() testbed.Fault {
		if throttled.Add(1) > 200 {
			return nil
		}
		return testbed.Throttle()
	})
	r.run().Expect(0)
	r.expectDelivered()
}

func TestObjectsThatAlwaysErrDoNotHoldUpTheOthers(t *testing.T) {
	r := newRig(t)
	r.retries = 0
	r.define("", r.s3(gzipped))
	r.add(3, 2)
	sound := r.add(3, 2)
	r.onRead("in/001", func() testbed.Fault { return testbed.Refuse(http.StatusInternalServerError, "InternalError") })
	for range 4 {
		r.run().Expect(1)
	}
	e2e.ExpectDelivered(t, r.Store, "out/", sound)
	r.expectFailures()
	r.Proxy.SetHook(nil)
	r.run().Expect(0)
	r.expectDelivered()
}

func TestACutDownloadResumesPinnedToItsETag(t *testing.T) {
	for name, test := range map[string]struct {
		events int
		fault  testbed.Fault
	}{
		"held whole": {1000, testbed.CutBody()},
		"streamed":   {30_000, testbed.CutBody()},
		"stalled":    {30_000, testbed.StallBody(time.Hour)},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			r.Job("name: test\ninput: {s3: {%s, object-names: [in/], retry: {interval: 2ms, timeout: 2s}}}\noutput: %s", r.Options(), r.s3(gzipped))
			r.put("in/a", "a", test.events)
			var cut, resumed atomic.Bool
			r.Proxy.SetHook(func(step testbed.Step) testbed.Fault {
				header := step.Request.Header
				if header.Get("If-Match") != "" && header.Get("Range") != "" && !strings.HasPrefix(header.Get("Range"), "bytes=0-") {
					resumed.Store(true)
				}
				if step.Operation == "GetObject" && step.After && cut.CompareAndSwap(false, true) {
					return test.fault
				}
				return nil
			})
			r.run().Expect(0)
			equal(t, "resumed", resumed.Load(), true)
			r.expectDelivered()
		})
	}
}

func TestAnObjectThatKillsWorkersIsFailed(t *testing.T) {
	r := newRig(t)
	r.define("", r.s3(gzipped))
	r.add(2, 5)
	r.Put("in/001-killer", []byte(`{"id":"killer"}`))
	r.add(2, 5)
	for deaths := 0; ; deaths++ {
		started := make(chan *e2e.Process, 1)
		r.onRead("in/001-killer", func() testbed.Fault {
			process := <-started
			process.Kill()
			started <- process
			return testbed.Reset()
		})
		process := r.start()
		started <- process
		if result := process.Wait(); result.Code != -1 || deaths > 5 {
			result.Expect(1, "the worker dies whenever it reads this object")
			equal(t, "deaths: three, and two when it ran alone", deaths, 5)
			break
		}
	}
	r.expectFailures("in/001-killer: broken")
	r.expectDelivered()
}

func TestABrokenEventIsKeptOnceThroughCrashes(t *testing.T) {
	r := newRig(t)
	r.define("max-record-size: 2KB", r.s3(gzipped))
	r.Put("in/a", []byte("{\"id\":\"1\"}\n{\"id\":oops}\n{\"id\":\""+strings.Repeat("x", 3000)+"\"}\n{\"id\":\"2\"}\n"))
	r.ids = []string{"1", "2"}
	r.killAt("after UploadPart")
	r.killAt("after CompleteMultipartUpload")
	equal(t, "rejected", r.run().Expect(1).Summary().Events.Rejected, 2)
	r.expectDelivered()

	rejects := strings.Split(strings.TrimSpace(r.Run("rejects", "test", "--show", "--json").Expect(0).Stdout), "\n")
	slices.Sort(rejects)
	equal(t, "rejects kept", len(rejects), 2)
	for i, wants := range [][]string{{`/in/a"`, "line 2", "oops"}, {`/in/a"`, "line 3"}} {
		for _, want := range wants {
			equal(t, rejects[i]+" has "+want, strings.Contains(rejects[i], want), true)
		}
	}
	equal(t, "the oversized one has its text", strings.Contains(rejects[1], `"event"`), false)
}
