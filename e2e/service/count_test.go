package service

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/bucketline/bucketline/host/plan"
	"github.com/bucketline/bucketline/host/run"
	"github.com/bucketline/bucketline/internal/e2e"
	"github.com/bucketline/bucketline/internal/testbed"
)

func TestAnEventThatIsRejectedAgainIsKeptOnce(t *testing.T) {
	r := newRig(t)
	r.in.Put("logs/a", []byte("{broken\n{broken\n"))
	job := r.job("web", "fingerprinting: false, payload-mode: json", "")
	for range 2 {
		r.Run("run", r.File("job.yaml", job)).Expect(1, "2 rejected")
	}
	r.in.Put("logs/b", []byte("{broken\n"))
	r.serve()
	r.deploy(job)
	for range 2 {
		r.wait(1, "trigger", "web")
	}
	r.awaitNoTasksOrSides()
	if kept := r.Run("rejects", "web", "--json").Expect(0).Stdout; strings.Count(kept, "\n") != 3 {
		t.Errorf("want 3 rejects, got\n%s", kept)
	}
}

func TestRacingRunsCountATaskOnce(t *testing.T) {
	r := newRig(t)
	r.serve()
	ids := r.in.Fill("logs/", 2, 3)
	// The tick's task is held up until the trigger's run has taken it up too, and gone on to list.
	var listings atomic.Int64
	r.in.Proxy.SetHook(func(step testbed.Step) testbed.Fault {
		if step.Operation == "ListObjectsV2" && step.After {
			listings.Add(1)
		} else if step.Operation == "GetObject" {
			e2e.Await(t, "the second listing", func() bool { return listings.Load() > 1 })
		}
		return nil
	})
	r.deploy(r.job("web", "interval: 1h", ""))
	e2e.Await(t, "the tick's task", func() bool { return len(r.ledgerKeys("*.data.*.task")) > 0 && r.in.Proxy.Counts()["GetObject"] > 0 })
	if s := r.wait(0, "trigger", "web"); s.Objects.Read != 0 || s.Events.Written != 0 || s.Objects.Skipped[plan.Claimed] != 2 {
		t.Errorf("the trigger's run: %+v", s)
	}
	e2e.Await(t, "the tick's count", func() bool { return strings.Contains(r.Run("status", "web").Stdout, "2 objects read") })
	e2e.ExpectDelivered(t, r.out, "web/", ids)
}

func TestARunCountsWhatAnEndedRunHasLeft(t *testing.T) {
	r := newRig(t)
	r.in.Fill("logs/", 2, 3)
	r.refuseOutput(publishing)
	r.Run("run", r.File("job.yaml", impatient(r.job("web", "", "")))).Expect(1, "2 pending")
	r.out.Proxy.SetHook(nil)
	r.serve()
	r.Run("deploy", "job.yaml").Expect(0)
	if s := r.wait(0, "trigger", "web"); s.Objects.Read != 2 || s.Events.Written != 6 {
		t.Errorf("%+v", s)
	}
}

func TestEventsThatAnOutputRefusesAreNotWritten(t *testing.T) {
	r := newRig(t)
	service := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		if body, _ := io.ReadAll(request.Body); strings.Contains(string(body), "0001") {
			w.WriteHeader(http.StatusBadRequest)
		}
	}))
	defer service.Close()
	r.in.Fill("logs/", 3, 5)
	job := fmt.Sprintf("name: web\ninput: {s3: {%s}}\noutput: {http: {url: %q, batch: {mode: document}}}", r.in.Options(), service.URL)
	s := r.Run("run", r.File("job.yaml", job), "--json").Expect(1).Summary()
	if s.Objects.Failed != 1 || s.Events != (run.Events{In: 10, Written: 10}) {
		t.Errorf("%+v", s)
	}
}
