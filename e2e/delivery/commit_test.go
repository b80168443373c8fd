package delivery_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/s3"

	"github.com/bucketline/bucketline/internal/e2e"
	"github.com/bucketline/bucketline/internal/testbed"
)

func TestALostRequestOrReplyAtEveryWriteChangesNothing(t *testing.T) {
	j := shapes["gzip"](newRig(t).onOutsideNATS())
	for n, lost := 1, true; lost; n++ {
		j.feed(1, 5)
		var result e2e.Result
		result, lost = j.runWith(nth(n), func(*e2e.Process) {})
		j.expectComplete(result)
		equal(t, "events written", result.Expect(0).Summary().Events.Written, 5)
	}
}

func TestARunThatWasCutOffLosesToItsSuccessor(t *testing.T) {
	for name, options := range map[string]string{"GUID": gzipped, "literal": literal} {
		for _, at := range []moment{"before commit", "after commit"} {
			t.Run(name+" "+string(at), func(t *testing.T) {
				r := newRig(t).onOutsideNATS()
				r.define("", r.s3(options))
				r.add(2, 10)
				sleeper, wake := r.hold(at)
				r.run("--nats", r.node.Address).Expect(0)
				r.expectDelivered()
				wake()
				sleeper.Wait()
				r.expectDelivered()
				r.expectFailures()
			})
		}
	}
}

func TestACommitOutlastsARestartOfNATS(t *testing.T) {
	r := newRig(t).onOutsideNATS()
	r.define("", r.s3(gzipped))
	for _, at := range []moment{"before commit", "after commit"} {
		r.add(2, 10)
		r.runUntil(at, func(*e2e.Process) {
			r.node.Kill()
			r.node.Start()
		}).Expect(0)
		r.expectDelivered()
	}
}

func TestALostReceiptPutsTheTaskInDoubt(t *testing.T) {
	r := newRig(t).onOutsideNATS()
	r.define("", r.s3(`object-name: {name: "out/${app}"}`))
	r.add(1, 9)
	r.killAt("after commit")
	uploads, err := server.API.ListMultipartUploads(t.Context(), &s3.ListMultipartUploadsInput{Bucket: &r.Bucket.Name})
	e2e.Must(t, err)
	lost := uploads.Uploads[0]
	_, err = server.API.AbortMultipartUpload(t.Context(), &s3.AbortMultipartUploadInput{Bucket: &r.Bucket.Name, Key: lost.Key, UploadId: lost.UploadId})
	e2e.Must(t, err)

	for _, said := range []string{"could not be published", "failed in an earlier run"} {
		equal(t, "failed", r.run().Expect(1, "in doubt", said).Summary().Objects.Failed, 1)
		equal(t, "outputs", len(r.Objects("out/")), 2)
	}
	r.expectFailures("in/001-0000.gz: in doubt")
	r.Run("failures", "test", "--retry").Expect(0, "duplicates")
	r.run().Expect(0)
	equal(t, "outputs", len(r.Objects("out/")), 5)
	r.expectFailures()
}

func TestAKeyTakenAfterTheCommitIsNotReplaced(t *testing.T) {
	r := newRig(t).onOutsideNATS()
	r.define("", r.s3(literal))
	r.add(1, 5)
	r.runUntil("after commit", func(*e2e.Process) { r.Put("out/in/001-0000.gz", []byte("theirs")) }).Expect(1, "in doubt", "already exists")
	equal(t, "the object", string(r.Objects("out/")["out/in/001-0000.gz"]), "theirs")
	equal(t, "open uploads", len(r.Staged()), 0)
}

func TestAnEditedJobTakesOverOpenTasks(t *testing.T) {
	for at, deliveredTo := range map[moment]string{"before commit": "the folder", "after commit": "the bucket"} {
		t.Run(string(at), func(t *testing.T) {
			r := newRig(t).onOutsideNATS()
			r.define("", r.s3(gzipped))
			r.add(2, 5)
			r.killAt(at)
			folder := e2e.NewFolder(t)
			r.define("", fmt.Sprintf("{file: {%s, %s}}", folder.Options(), gzipped))
			r.run().Expect(0)
			for name, place := range map[string]e2e.Place{"the folder": folder, "the bucket": r.Store} {
				e2e.ExpectDelivered(t, place, "out/", map[string][]string{deliveredTo: r.ids}[name])
			}
		})
	}
}

func TestAChangedInputReleasesPlannedTasks(t *testing.T) {
	r := newRig(t)
	r.define("", r.s3(gzipped))
	unwanted, wanted := r.add(1, 5), r.add(1, 5)
	r.killAt("after UploadPart")
	r.define("exclude-regex: in/001", r.s3(gzipped))
	r.run().Expect(0)
	e2e.ExpectDelivered(t, r.Store, "out/", wanted)

	r.define("", r.s3(gzipped))
	equal(t, "events of the released object", r.run().Expect(0).Summary().Events.Written, int64(len(unwanted)))
	r.expectDelivered()
}

func TestWithoutFingerprintsAPredecessorsPlanIsDropped(t *testing.T) {
	r := newRig(t)
	r.define("fingerprinting: false", r.s3(gzipped))
	r.add(2, 5)
	r.killAt("after UploadPart")
	r.run().Expect(0)
	r.expectDelivered()
}

func TestASecondRunOfAJobIsRefused(t *testing.T) {
	r := newRig(t)
	r.define("", r.s3(gzipped))
	r.add(1, 5)
	first, release := r.hold("before UploadPart")
	r.run().Expect(1, "job test is already running, in process")
	release()
	first.Wait().Expect(0)
	r.expectDelivered()
}

func TestClearingFingerprintsLeavesOpenTasksAlone(t *testing.T) {
	r := newRig(t)
	r.define("", r.s3(gzipped))
	r.add(2, 5)
	r.killAt("after CompleteMultipartUpload")
	r.Run("fingerprints", "clear", "test").Expect(0, "cleared 0")
	r.run().Expect(0)
	r.expectDelivered()

	r.Run("fingerprints", "clear", "test").Expect(0, "cleared 2")
	equal(t, "read after clearing", r.run().Expect(0).Summary().Objects.Read, 2)
}

func TestAJobGoesOnWhenTheProcessThatHostsNATSEnds(t *testing.T) {
	for name, end := range map[string]func(host *e2e.Process, release func()){
		"killed":   func(host *e2e.Process, _ func()) { host.Kill() },
		"finished": func(_ *e2e.Process, release func()) { release() },
	} {
		t.Run(name, func(t *testing.T) {
			host := newRig(t)
			guest := &rig{Home: e2e.NewHome(t), Store: e2e.NewStore(t, server), t: t}
			guest.State = host.State
			host.define("", host.s3(gzipped))
			guest.Job("name: guest\ninput: %s\noutput: %s", guest.s3("object-names: [in/]"), guest.s3(gzipped))
			host.add(1, 5)
			guest.add(1, 5)

			hosting, releaseHost := host.hold("before UploadPart")
			visiting, releaseGuest := guest.hold("before UploadPart")
			end(hosting, releaseHost)
			hosting.Wait()
			releaseGuest()
			visiting.Wait().Expect(0)
			guest.expectDelivered()
			host.run().Expect(0)
			host.expectDelivered()
		})
	}
}

func TestASinkThatCannotStageIsCommittedAfterItsAck(t *testing.T) {
	r := newRig(t).onOutsideNATS()
	r.define("fingerprinting: true", "{print: {}}")
	r.add(1, 5)
	for _, at := range []moment{"before commit", "after commit"} {
		equal(t, "events printed "+string(at), strings.Count(r.runUntil(at, (*e2e.Process).Kill).Stdout, "\n"), 5)
	}
	equal(t, "printed after the commit", r.run().Expect(0).Stdout, "")
}

func TestAStoreThatForbidsDiscardingDoesNotStopTheJob(t *testing.T) {
	r := newRig(t)
	r.define("", r.s3(gzipped))
	r.add(1, 5)
	r.killAt("after UploadPart")
	r.during(testbed.Refuse(403, "AccessDenied"), "ListMultipartUploads")
	r.run().Expect(0, "s3:ListBucketMultipartUploads", "may be left behind")
	ids, err := e2e.Values(r.Store, "out/", "id")
	e2e.Must(t, err)
	e2e.Must(t, e2e.Compare(ids, r.ids))
}
