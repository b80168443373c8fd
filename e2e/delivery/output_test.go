package delivery_test

import (
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/bucketline/bucketline/internal/e2e"
	"github.com/bucketline/bucketline/internal/testbed"
)

func TestACounterNameSurvivesARestart(t *testing.T) {
	r := newRig(t)
	r.define("", r.s3(`object-name: {name: "out/${stat|_BATCH_NUMBER}"}, disable-object-name-guid: true, batch: {mode: fixed, fixed-size: 5}`))
	r.add(1, 10)
	r.run().Expect(0)
	r.add(1, 5)
	r.killAt("after UploadPart")
	r.run().Expect(0)
	equal(t, "objects", len(r.Objects("out/")), 3)
	r.expectDelivered()
}

func TestALiteralNameIsReplacedOnlyWhenAsked(t *testing.T) {
	const all = "object-name: {name: out/all}, disable-object-name-guid: true"
	r := newRig(t)
	r.define("", r.s3(all))
	first := r.add(2, 5)
	r.run().Expect(0)
	second := r.add(1, 5)
	r.run().Expect(1, "already exists; set overwrite: true")
	e2e.ExpectDelivered(t, r.Store, "out/", first)

	r.define("", r.s3(all+", overwrite: true"))
	r.run().Expect(0)
	e2e.ExpectDelivered(t, r.Store, "out/", second)
}

func TestALiteralNameWaitsForAllItsObjects(t *testing.T) {
	r := newRig(t)
	r.retries = 0
	r.define("", r.s3("object-name: {name: out/all}, disable-object-name-guid: true, overwrite: true"))
	r.add(1, 5)
	r.add(1, 5)
	r.onRead("in/002", testbed.Throttle)
	r.run().Expect(1, "SlowDown")
	r.Proxy.SetHook(nil)
	r.run().Expect(0)
	r.expectDelivered()
}

func TestTwoBatchesNeverShareAKey(t *testing.T) {
	t.Run("of two objects", func(t *testing.T) {
		r := newRig(t)
		r.define("", r.s3(`object-name: {name: "out/${app}"}, disable-object-name-guid: true, overwrite: true, batch: {mode: document}`))
		r.add(2, 1)
		r.Put("in/other", []byte(`{"id":"other","app":"other"}`))
		s := r.run().Expect(1, `two batches have the key \"out/app-0\"`).Summary()
		equal(t, "read and failed", [2]int64{s.Objects.Read, s.Objects.Failed}, [2]int64{2, 1})
		equal(t, "objects", len(r.Objects("out/")), 2)
	})
	t.Run("of two outputs", func(t *testing.T) {
		r := newRig(t)
		r.define("", fmt.Sprintf("[%s, %[1]s]", r.s3(literal)))
		r.add(1, 1)
		r.run().Expect(1, "two batches have the key")
		r.expectFailures("in/001-0000.gz: blocked")
		e2e.ExpectDelivered(t, r.Store, "out/", nil)
	})
}

func TestManyTakenKeysCostOneMorePass(t *testing.T) {
	r := newRig(t)
	r.define("", r.s3(literal))
	r.add(30, 1)
	r.add(1, 20_000) // streamed
	for key := range r.Objects("in/") {
		r.Put("out/"+key, nil)
	}
	free := r.add(5, 1)
	equal(t, "failed", r.run().Expect(1, "already exists").Summary().Objects.Failed, 31)
	equal(t, "downloads", r.Proxy.Counts()["GetObject"], 36+5)
	e2e.ExpectDelivered(t, r.Store, "out/", free)
}

func TestAnEventThatCannotFillItsNameIsRejected(t *testing.T) {
	r := newRig(t)
	folder := e2e.NewFolder(t)
	r.define("", fmt.Sprintf("{file: {%s, object-name: {name: \"out/app=${app}/\"}}}\ndead-letter: %s", folder.Options(), r.s3("object-name: {name: dead}")))
	longest := strings.Repeat("x", 255-len("app="))
	rejected := []string{`{}`, `{"app":"a/../.."}`, `{"app":"x` + longest + `"}`}
	r.Put("in/a", []byte(strings.Join(rejected, "\n")+"\n"+`{"id":"fits","app":"`+longest+`"}`))
	s := r.run().Expect(1, "at most 255 bytes").Summary()
	equal(t, "rejected and failed", [2]int64{s.Events.Rejected, s.Objects.Failed}, [2]int64{3, 0})
	e2e.ExpectDelivered(t, folder, "out/", []string{"fits"})
	letters, err := e2e.Values(r.Store, "dead/", "event")
	e2e.Must(t, err)
	e2e.Must(t, e2e.Compare(letters, rejected))
}

func TestFiveThousandPartitionsFinishInLittleMemory(t *testing.T) {
	r := newRig(t)
	folder := e2e.NewFolder(t)
	r.define("", fmt.Sprintf(`{file: {%s, object-name: {name: "out/n=${n}"}, preprocessors: [gzip]}}`, folder.Options()))
	r.add(2, 5000)
	equal(t, "objects", r.run("--memory", "256MB").Expect(0).Summary().Outputs, 5000)
	e2e.ExpectDelivered(t, folder, "out/", r.ids)
}

func TestAFailedUploadIsRepeated(t *testing.T) {
	needsPluginKills(t)
	for name, test := range map[string]struct{ events, downloads int }{
		"alone when it is small":         {10, 1},
		"with its pass when it streamed": {20_000, 2},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			r.define("", r.s3(gzipped))
			r.add(1, test.events)
			r.runUntil("before UploadPart", func(p *e2e.Process) { p.KillPlugins() }).Expect(0)
			equal(t, "downloads", r.Proxy.Counts()["GetObject"], test.downloads)
			r.expectDelivered()
		})
	}
}

func TestRefusedCredentialsHoldTheBatch(t *testing.T) {
	for code, status := range map[string]int{"AccessDenied": http.StatusForbidden, "ExpiredToken": http.StatusBadRequest} {
		for _, events := range []int{10, 20_000} {
			t.Run(fmt.Sprint(code, " ", events), func(t *testing.T) {
				r := newRig(t)
				r.define("", r.s3(gzipped))
				r.add(1, events)
				// From the first part on, the store refuses all writes and aborts for a while.
				var refusals atomic.Int64
				r.Proxy.SetHook(func(step testbed.Step) testbed.Fault {
					begun := step.Operation == "UploadPart" || refusals.Load() > 0 && step.Operation != "GetObject"
					if begun && !step.After && refusals.Add(1) <= 9 {
						return testbed.Refuse(status, code)
					}
					return nil
				})
				r.run().Expect(0, code, "trying again")
				r.expectDelivered()
			})
		}
	}
}

func TestAnOutputThatStaysDownLeavesTheWorkPending(t *testing.T) {
	writes := []string{"CreateMultipartUpload", "UploadPart", "CompleteMultipartUpload", "AbortMultipartUpload", "ListMultipartUploads"}
	for name, test := range map[string]struct {
		fault      testbed.Fault
		operations []string
	}{
		"unavailable":   {testbed.Throttle(), writes},
		"forbidden":     {testbed.Refuse(http.StatusForbidden, "AccessDenied"), writes[1:]},
		"after staging": {testbed.Reset(), writes[2:]},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			r.retries = 1
			r.define("", r.s3(gzipped))
			r.add(3, 5)
			lift := r.during(test.fault, test.operations...)
			for range 2 {
				equal(t, "pending", r.run().Expect(1).Summary().Objects.Pending, 3)
			}
			equal(t, "objects", len(r.Objects("out/")), 0)
			r.expectFailures()
			lift()
			equal(t, "read", r.run().Expect(0).Summary().Objects.Read, 3)
			r.expectDelivered()
		})
	}
}

func TestAStoreThatRefusesChecksumsTakesSmallAndLargeBodies(t *testing.T) {
	r := newRig(t)
	r.define("", r.s3(literal))
	r.add(1, 12)
	r.add(1, 80_000) // two parts
	r.Proxy.SetHook(func(step testbed.Step) testbed.Fault {
		for name, values := range step.Request.Header {
			if strings.Contains(name, "Checksum") || name == "X-Amz-Trailer" || values[0] == "aws-chunked" {
				return testbed.Refuse(http.StatusNotImplemented, "NotImplemented")
			}
		}
		return nil
	})
	r.run().Expect(0)
	equal(t, "parts, and the one trial of CRC32", r.Proxy.Counts()["UploadPart"], 4)
	r.expectDelivered()
}

func TestUploadsOfLostRepliesGoAlthoughTheirCleanUpFails(t *testing.T) {
	r := newRig(t)
	r.define("", r.s3(gzipped))
	r.add(3, 5)
	var creations, listings atomic.Int64
	r.Proxy.SetHook(func(step testbed.Step) testbed.Fault {
		switch {
		case step.Operation == "CreateMultipartUpload" && step.After && creations.Add(1) <= 2:
			return testbed.Reset()
		case step.Operation == "ListMultipartUploads" && !step.After && listings.Add(1) <= 8: // more than the plugin's own tries
			return testbed.Throttle()
		}
		return nil
	})
	r.run().Expect(0)
	r.Proxy.SetHook(nil)
	r.expectDelivered()
}
