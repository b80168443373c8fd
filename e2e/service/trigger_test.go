package service

import (
	"errors"
	"fmt"
	"net/url"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/bucketline/bucketline/host/plan"
	"github.com/bucketline/bucketline/internal/e2e"
)

const webTrigger = "bucketline.trigger.web"

func TestAPlainClientDeploysTriggersAndReplays(t *testing.T) {
	r := newRig(t)
	r.serve()
	a, b := r.in.Fill("logs/a/", 2, 3), r.in.Fill("logs/b/", 1, 4)
	r.put(r.job("web", "", ""))

	if kind, s := r.ask("web", webTrigger, `{"id": "first", "object-names": ["logs/a/"]}`); kind != "finished" || s.Run != "first" || s.Events.Written != 6 {
		t.Fatalf("%s: %+v", kind, s)
	}
	e2e.Must(r.t, r.conn.Publish(webTrigger, []byte(`{"id": "first", "replay": true}`)))
	if _, s := r.ask("web", webTrigger, ""); s.Events.Written != 4 || s.Objects.Skipped[plan.Delivered] != 2 {
		t.Fatalf("%+v", s)
	}
	e2e.ExpectDelivered(t, r.out, "web/", append(a, b...))

	r.ask("web", webTrigger, `{"replay": true, "object-names": "logs/b/"}`)
	if got := len(r.values("web/", "id")); got != 14 {
		t.Errorf("%d events after the replay, want 14", got)
	}
}

func TestATriggerIsKeptWhileNoWorkerIsUp(t *testing.T) {
	r := newRig(t)
	ids := r.in.Fill("logs/", 1, 3)
	r.deploy(r.job("web", "", ""))
	r.Run("trigger", "web").Expect(0, "no worker")
	r.serve()
	r.awaitDelivered("web/", ids)
}

func TestBadTriggersAreRefusedOnce(t *testing.T) {
	r := newRig(t)
	r.serve()
	r.one("secret/a")
	r.deploy(r.job("web", "", ""))
	for body, want := range map[string]string{
		`{broken`:                              "JSON object",
		`{"form": "2026-12-01"}`:               `did you mean "from"`,
		`{"object-names": ["secret/"]}`:        "outside the job's own",
		`{"object-names": [""]}`:               "outside the job's own",
		`{"object-names": ["logs/../secret"]}`: "outside the job's own",
		`{"replay": true, "output": "00ff"}`:   "has no output",
		`{"replay": true, "output": "a.>"}`:    "has no output",
	} {
		if kind, s := r.ask("web", webTrigger, body); kind != "failed" || !strings.Contains(s.Error, want) {
			t.Errorf("%s: %s with %q, want %q", body, kind, s.Error, want)
		}
	}
	e2e.Await(t, "an empty queue", func() bool { return r.status("web").Triggers == 0 })
	e2e.ExpectDelivered(t, r.out, "", nil)
}

func TestWaitGivesTheRunsExitCode(t *testing.T) {
	r := newRig(t)
	r.serve()
	r.in.Put("logs/cut.gz", e2e.Gzip([]byte(`{"id": "never"}`))[:20])
	r.deploy(r.job("web", "", ""))
	if s := r.wait(1, "trigger", "web", "--id", "once"); s.Objects.Failed != 1 {
		t.Errorf("%+v", s)
	}
	if out := r.Run("failures", "web").Expect(0).Stdout; !strings.Contains(out, "cut.gz") {
		t.Errorf("failures: %s", out)
	}
	// An object that failed before must not hold up a job that waits for this one.
	if kind, _ := r.ask("web", webTrigger, ""); kind != "finished" {
		t.Errorf("the next run has %s", kind)
	}
	if s := r.wait(1, "trigger", "web", "--id", "once"); s.Objects.FailedEarlier != 0 {
		t.Errorf("the id ran again: %+v", s)
	}
}

func TestANotificationReadsJustItsKey(t *testing.T) {
	r := newRig(t)
	r.serve()
	wanted := r.one("logs/a b+é.json")
	r.one("logs/unmentioned")
	r.one("other/key")
	r.deploy(r.job("web", "on-message: {subjects: store.events}", ""))
	r.wait(0, "trigger", "web", "--dry-run") // The worker has the job by now.
	lists := r.in.Proxy.Counts()["ListObjectsV2"]

	notify := func(subject, bucket, key string) map[plan.Reason]int64 {
		kind, s := r.ask("web", subject, fmt.Sprintf(
			`{"Records": [{"eventName": "s3:ObjectCreated:Put", "s3": {"bucket": {"name": %q}, "object": {"key": %q}}}]}`, bucket, url.QueryEscape(key)))
		if kind != "finished" {
			t.Errorf("%s: %+v", key, s)
		}
		return s.Objects.Skipped
	}
	notify("store.events", r.in.Bucket.Name, wanted)
	for _, c := range []struct {
		subject, bucket, key string
		why                  plan.Reason
	}{
		{webTrigger, r.in.Bucket.Name, wanted, plan.Delivered},
		{"store.events", r.in.Bucket.Name, "other/key", plan.Outside},
		{"store.events", "another-bucket", "logs/unmentioned", plan.Outside},
		{"store.events", r.in.Bucket.Name, "logs/deleted", plan.Changed},
	} {
		if skipped := notify(c.subject, c.bucket, c.key); skipped[c.why] != 1 {
			t.Errorf("%+v: skipped %v", c, skipped)
		}
	}
	e2e.ExpectDelivered(t, r.out, "web/", []string{wanted})
	if now := r.in.Proxy.Counts()["ListObjectsV2"]; lists == 0 || now != lists {
		t.Errorf("%d listings became %d", lists, now)
	}
}

func TestOneJobStartsAnother(t *testing.T) {
	r := newRig(t)
	r.serve()
	ids := r.in.Fill("logs/", 2, 2)
	r.deploy(fmt.Sprintf(`name: second
input: {s3: {%s, object-names: ["${msg|job}/"], on-message: {subjects: bucketline.events.web.finished}}}
output: {s3: {%[1]s, object-name: {name: "second/${msg|run}"}}}`, r.out.Options()))
	r.deploy(r.job("web", "", ""))
	r.wait(0, "trigger", "web", "--id", "monday")
	r.awaitDelivered("second/monday/", ids)
}

func TestAJobWithoutFingerprintsReadsWhatEachMessageNames(t *testing.T) {
	r := newRig(t)
	r.serve()
	r.in.Put("logs/a", []byte("{\"id\": \"a\"}\n{broken\n"))
	r.deploy(strings.Replace(r.job("web", "mode: download", ""), "[logs/]", `["logs/${msg|file}"]`, 1))
	for range 2 {
		r.wait(1, "trigger", "web", "--message", `{"file": "a"}`)
	}
	r.wait(1, "trigger", "web", "--message", `{"file": "missing"}`)
	if s := r.wait(1, "trigger", "web"); !strings.Contains(s.Error, "${msg|file}") {
		t.Errorf("%+v", s)
	}
	if got := r.values("web/", "id"); len(got) != 2 {
		t.Errorf("delivered %v", got)
	}
	e2e.Await(t, "the runs' own ledgers to go", func() bool { return len(r.ledgerKeys("*.head")) == 1 })
	if rejects, failures := r.Run("rejects", "web").Stdout, r.Run("failures", "web").Stdout; strings.Count(rejects, "line 2") != 1 || !strings.Contains(failures, "logs/missing") {
		t.Errorf("the job has lost its runs' rejects or failures:\n%s%s", rejects, failures)
	}
}

func TestAFailedObjectWaitsForItsOwnMessage(t *testing.T) {
	r := newRig(t)
	r.serve()
	job := r.job("web", "mode: download, fingerprinting: true", `actions: [{add: {output-fields: {asked: "${msg|file}"}}}]`)
	r.deploy(strings.Replace(job, "[logs/]", `["logs/${msg|file}"]`, 1))
	r.wait(1, "trigger", "web", "--message", `{"file": "late"}`)
	r.one("logs/late")
	r.one("logs/other")
	for _, file := range []string{"other", "late"} {
		r.wait(0, "trigger", "web", "--message", `{"file": "`+file+`"}`)
	}
	e2e.Must(t, e2e.Compare(r.values("web/", "asked"), []string{"late", "other"}))
	r.Run("failures", "web").Expect(0, "no failed objects")
}

func TestRunListensForMessagesToo(t *testing.T) {
	r := newRig(t)
	ids := r.in.Fill("logs/", 1, 2)
	r.Start("run", r.File("job.yaml", r.job("web", "on-message: {subjects: go}", ""))).AwaitStderr("listening on go")
	r.connect()
	e2e.Await(t, "a run", func() bool {
		e2e.Must(r.t, r.conn.Publish("go", []byte("now")))
		time.Sleep(100 * time.Millisecond)
		return len(r.out.Objects("")) > 0
	})
	r.awaitDelivered("web/", ids)
}

func TestAWorkerThatStopsQueuesWhatItHasHeard(t *testing.T) {
	const messages = 1000
	r := newRig(t)
	r.deploy(r.job("web", "on-message: {subjects: news}", ""))
	r.Run("pause", "web").Expect(0)
	worker := r.serve()
	e2e.Await(t, "the job to listen", func() bool {
		_, err := r.conn.Request("news", nil, 100*time.Millisecond)
		return errors.Is(err, nats.ErrTimeout)
	})
	for range messages {
		e2e.Must(t, r.conn.Publish("news", nil))
	}
	e2e.Must(t, r.conn.Flush())
	worker.Signal(os.Interrupt)
	worker.Wait().Expect(0)
	if queued := r.status("web").Triggers; queued <= messages {
		t.Errorf("%d of %d messages are queued", queued, messages+1)
	}
}
