//go:build unix

package cluster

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

func TestOneIDRunsOnce(t *testing.T) {
	r := newRig(t, 3, 2)
	ids := r.in.Fill("in/", 2, 5)
	r.deploy(job{name: "web", input: "fingerprinting: false"})
	// JetStream's duplicate window is cut to its least, so that it has passed each time.
	config := r.Stream("bucketline_triggers").Config
	config.Duplicates = 100 * time.Millisecond
	_, err := r.Bus.JetStream.UpdateStream(t.Context(), config)
	e2e.Must(r.t, err)

	sendTwice := func() {
		for range 2 {
			e2e.Must(r.t, r.Queue.Trigger(t.Context(), "web", []byte(`{"id": "tuesday"}`)))
		}
		r.expectDelivered(ids, "web")
	}
	sendTwice()
	for _, w := range r.workers {
		w.Kill()
	}
	r.workers = nil
	r.serve()
	r.restartNATS(time.Second)
	sendTwice()
	r.workers[0].AwaitStderr("a second trigger with the id")
}

func TestStreamsHaveThreeReplicas(t *testing.T) {
	r := newRig(t, 3, 1)
	streams := 0
	for info := range r.Bus.JetStream.ListStreams(t.Context()).Info() {
		if streams++; info.Config.Replicas != 3 {
			t.Errorf("%s has %d replicas", info.Config.Name, info.Config.Replicas)
		}
	}
	if streams == 0 {
		t.Error("no streams")
	}
}

func TestARepeatFinishesAReplayForItsFirstTriggerToo(t *testing.T) {
	r := newRig(t, 1, 1)
	ids, g := r.fillTasks("in/", 3), r.closeGate()
	r.deploy(job{name: "web"})
	r.Run("replay", "web", "--id", "first").Expect(0)
	g.await(t, 2)
	r.workers[0].Kill()
	g.open()
	r.serve()
	repeat := r.Start("replay", "web", "--wait")
	r.Run("replay", "web", "--id", "first", "--wait").Expect(0)
	repeat.Wait().Expect(0)
	r.expectDelivered(ids, "web")
}

func TestAReplayThatFailedIsNotRunAgainOnceARepeatHasFinishedIt(t *testing.T) {
	r := newRig(t, 1, 1)
	ids := r.in.Fill("in/", 2, 5)
	r.out.Proxy.SetHook(func(testbed.Step) testbed.Fault { return testbed.Throttle() })
	r.deploy(job{name: "web"})
	r.Run("replay", "web", "--wait").Expect(1, "will try again")
	r.out.Proxy.SetHook(nil)
	e2e.Must(r.t, r.Queue.Trigger(t.Context(), "web", []byte(`{"replay": true}`)))
	r.expectDelivered(ids, "web")
}

func TestAWorkerThatLacksSomethingLeavesTheJobToOthers(t *testing.T) {
	r := newRig(t, 1, 1)
	ids := r.in.Fill("in/", 2, 5)
	secrets := filepath.Dir(r.File("secrets/team-key", testbed.SecretKey))
	r.deploy(job{name: "secret", output: `access-key: "${secret|s3-access}", secret-key: "${secret|team-key}"`})

	// The bundled s3 plugin, under another name.
	binary, err := testbed.Binary()
	e2e.Must(r.t, err)
	plugin := r.File("plugins/bucketline-plugin-lake", fmt.Sprintf("#!/bin/sh\nexec %q serve-plugin s3\n", binary))
	e2e.Must(r.t, os.Chmod(plugin, 0o700))
	text := strings.Replace(r.text(job{name: "plugin"}), "output: {s3:", "output: {lake:", 1)
	r.Run("deploy", r.File("plugin.yaml", text), "--plugins", filepath.Dir(plugin)).Expect(0)

	for name, lacking := range map[string]string{"secret": "team-key", "plugin": "lake"} {
		r.Run("trigger", name).Expect(0)
		r.workers[0].AwaitStderr("job " + name + " is left to other workers")
		e2e.Await(t, "status to name "+lacking, func() bool { return strings.Contains(r.Run("status", name).Stdout, lacking) })
	}
	r.workers[0].AwaitReadiness(http.StatusOK)
	r.serve("--secrets", secrets, "--plugins", filepath.Dir(plugin))
	r.expectDelivered(ids, "secret", "plugin")
}

func TestABusyJobDoesNotStarveAnother(t *testing.T) {
	r := newRig(t, 1, 1)
	r.fillTasks("in/busy/", 4)
	ids := r.in.Fill("in/small/", 1, 5)
	var stuck atomic.Int64
	r.out.Proxy.SetHook(func(step testbed.Step) testbed.Fault {
		if !strings.HasPrefix(step.Key, "busy/") {
			return nil
		}
		stuck.Add(1)
		return testbed.Stall(time.Hour)
	})
	r.deploy(job{name: "busy"})
	r.deploy(job{name: "small"})
	r.Run("trigger", "busy").Expect(0)
	e2e.Await(t, "the busy job to take all that it may", func() bool { return stuck.Load() >= 2 })
	r.Run("trigger", "small", "--object-names", "in/small/", "--wait").Expect(0)
	e2e.ExpectDelivered(t, r.out, "small/", ids)
}

func TestAnEditOrAPauseLosesNoMessage(t *testing.T) {
	r := newRig(t, 1, 1)
	web := job{name: "web", input: "on-message: {subjects: [news]}"}
	r.deploy(web)
	r.workers[0].AwaitStderr("job web is live")

	sent := uint64(0)
	sendUntil := func(said string) {
		for last := false; !last; sent++ {
			last = strings.Contains(r.workers[0].Stderr(), said)
			time.Sleep(2 * time.Millisecond)
			e2e.Must(r.t, r.Bus.Conn.Publish("news", nil))
		}
		e2e.Await(t, "every message to be queued", func() bool { return r.Stream("bucketline_triggers").State.LastSeq == sent })
	}
	web.actions = "{add: {output-fields: {edited: yes}}}"
	r.Start("deploy", r.File("web.yaml", r.text(web)))
	sendUntil("revision 2")
	r.Start("pause", "web")
	sendUntil("job web is stopped")
}

func TestAPutThatCannotBeStoredHoldsUpNoOther(t *testing.T) {
	r := newRig(t, 1, 1)
	jobs, err := r.Bus.JetStream.KeyValue(t.Context(), "bucketline_jobs")
	e2e.Must(r.t, err)
	// JSON spends six bytes on each of these, which takes the revision past NATS's largest message.
	_, err = jobs.PutString(t.Context(), "huge", r.text(job{name: "huge"})+"# "+strings.Repeat("<", 200_000))
	e2e.Must(r.t, err)
	r.deploy(job{name: "web"})
	r.workers[0].AwaitStderr("job web is live")
	r.workers[0].AwaitStderr("too large")
}
