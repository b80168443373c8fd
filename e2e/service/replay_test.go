package service

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/bucketline/bucketline/host/plan"
	"github.com/bucketline/bucketline/internal/e2e"
	"github.com/bucketline/bucketline/internal/testbed"
)

// archive fills three days, each with an event that belongs to the day before, and returns a job that is too late for all.
func (r *rig) archive() string {
	for day := 10; day <= 12; day++ {
		r.in.Put(fmt.Sprintf("logs/2020/01/%d/a", day), fmt.Appendf(nil,
			`{"id": "%d", "t": "2020-01-%[1]dT12:00:00Z"}{"id": "%[2]d-late", "t": "2020-01-%02[2]dT23:59:00Z"}`, day, day-1))
	}
	job := r.job("web", `maximum-age: 2d, timestamp-mode: {blob-name-pattern: '(?P<Y>\d{4})/(?P<m>\d\d)/(?P<d>\d\d)/'}`, "")
	return strings.Replace(job, "[logs/]", `["logs/${time|%Y/%m/%d}/"]`, 1)
}

func (r *rig) otherOutput(folder string) string {
	return r.File(folder+".yaml", fmt.Sprintf("s3: {%s, object-name: {name: %s}}", r.out.Options(), folder))
}

func TestReplay(t *testing.T) {
	for _, target := range []string{"web", "job.yaml"} {
		t.Run(target, func(t *testing.T) {
			r := newRig(t)
			if r.File("job.yaml", r.archive()); target == "web" {
				r.serve()
				r.Run("deploy", "job.yaml").Expect(0)
			}
			replay := func(flags ...string) []string {
				return append([]string{"replay", target, "--from", "2020-01-11", "--to", "2020-01-12"}, flags...)
			}
			r.Run(replay("--dry-run")...).Expect(0, "would read 87 B in 1 object")
			e2e.ExpectDelivered(t, r.out, "", nil)

			r.wait(0, replay()...)
			e2e.ExpectDelivered(t, r.out, "web/", []string{"11", "10-late"})
			r.wait(0, replay("--event-time", "t", "--output", r.otherOutput("exact"))...)
			e2e.ExpectDelivered(t, r.out, "exact/", []string{"11", "11-late"})
			r.wait(0, "replay", target, "--object-names", "logs/2020/01/12/", "--output", r.otherOutput("named"))
			e2e.ExpectDelivered(t, r.out, "named/", []string{"12", "11-late"})

			if s := r.wait(0, replay()...); s.Events.Written != 2 {
				t.Errorf("a finished replay, repeated: %+v", s)
			}
			if s := r.wait(1, replay("--event-time", "missing")...); s.Events.Rejected != 6 {
				t.Errorf("events with no time: %+v", s)
			}
			r.Run(replay("--output", r.File("bad.yaml", "s3: {bucketname: x}"))...).Expect(2, "bad.yaml:1:")
			r.Run("replay", target, "--event-time", "t").Expect(2, "needs from or to")
		})
	}
}

func TestAnUnfinishedReplayResumesAndLeavesTheJobAlone(t *testing.T) {
	r := newRig(t)
	r.serve()
	ids := r.in.Fill("logs/", 4, 2)
	r.deploy(r.job("web", "", ""))
	r.in.Proxy.SetHook(func(step testbed.Step) testbed.Fault {
		if step.Operation == "GetObject" && !step.After && strings.HasSuffix(step.Key, "0002.gz") {
			return testbed.Refuse(http.StatusForbidden, "InvalidObjectState")
		}
		return nil
	})
	replay := []string{"replay", "web", "--output", r.otherOutput("again")}
	s := r.wait(1, replay...)
	if !strings.Contains(r.Run("failures", s.Ledger).Expect(0).Stdout, "0002.gz") {
		t.Errorf("%s lacks the failure", s.Ledger)
	}

	r.in.Proxy.SetHook(nil)
	if s := r.wait(0, replay...); s.Objects.Read != 1 || s.Objects.Skipped[plan.Delivered] != 3 {
		t.Errorf("%+v", s)
	}
	e2e.ExpectDelivered(t, r.out, "again/", ids)
	r.wait(0, "trigger", "web")
	e2e.ExpectDelivered(t, r.out, "web/", ids)
	e2e.Await(t, "the replay's ledger to go", func() bool { return len(r.ledgerKeys(s.Ledger+".>")) == 0 })
}
