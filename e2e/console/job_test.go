package console_test

import (
	"net/http"
	"os"
	"strings"
	"testing"

	"github.com/chromedp/chromedp/kb"

	"github.com/bucketline/bucketline/host/board"
	"github.com/bucketline/bucketline/internal/e2e"
	"github.com/bucketline/bucketline/internal/testbed"
)

func TestLookingAfterAJob(t *testing.T) {
	b, r := newBrowser(t), newRig(t).serve()
	ids := r.store.Fill("in/", 3, 10)
	r.deploy(r.job("orders", "in/", "tags: [shop]\n"))
	r.deploy(r.job("orders", "in/", "tags: [shop]\ndescription: Orders, as the shop exports them\n"))
	r.deploy(r.job("audit", "none/", "tags: [security]\n"))
	r.deploy(strings.Replace(r.job("locked-out", "in/", ""), "bucket-name", `access-key: "${secret|gone}", secret-key: "${secret|gone}", bucket-name`, 1))

	resume := make(chan struct{})
	r.store.Proxy.SetHook(func(step testbed.Step) testbed.Fault {
		if step.Operation == "GetObject" {
			select {
			case <-resume:
			case <-t.Context().Done():
			}
		}
		return nil
	})
	b.open(r.link)
	r.call("POST api/jobs/orders/runs", nil).expect(http.StatusOK)
	b.see("[aria-label=Jobs]", "0 of 3 objects", "No worker", "cannot run it", "audit")
	b.look("home-busy")
	b.click("[aria-label=Tag] button", "shop")
	b.seeNo("[aria-label=Jobs]", "audit")
	b.press("orders")
	b.see("[aria-label=Runs]", "Running", "0 of 3 objects")
	b.look("job-busy")
	close(resume)
	b.see("[aria-label=Runs]", "Delivered")

	b.press("Replay")
	b.see("dialog button", "Dry run")
	b.seeNo("dialog button", "Start the replay") // It is disabled.
	b.keys("yesterday-ish")
	b.press("Dry run")
	b.see("dialog [role=alert]", "from: expected a time")
	b.click("[name=from]", "")
	b.control("a")
	b.keys(kb.Backspace + kb.Tab + kb.Tab + "in/0001")
	b.press("Dry run")
	b.see("dialog .notice", "It would read 1 object")
	b.look("job-replay")
	e2e.ExpectDelivered(t, r.store, "out/", ids)
	b.press("Start the replay")
	b.see("[aria-label=Runs] tbody tr:first-child", "by replay", "1 read")
	if got, err := e2e.Values(r.store, "out/", "id"); err != nil || len(got) != len(ids)+10 {
		t.Errorf("after the replay there are %d events (%v)", len(got), err)
	}

	b.press("Revisions")
	b.see(".cm-changedLine", "description: Orders")
	b.look("job-revisions")
	b.press("Revision 1")
	b.see(".cm-deletedChunk", "description: Orders")
	b.press("Roll back to revision 1")
	b.see(".notice", "Revision 1 is live")
	b.press("Pause")
	b.see("main > header", "Paused")
	if s := r.status("orders"); s.Live != 1 || s.State != "paused" {
		t.Errorf("after the rollback and the pause: %+v", s)
	}
	b.press("Resume")
	b.see("main > header", "Idle")

	b.click("[aria-label='Remove the job']", "")
	b.click("dialog button", "Remove")
	b.see("main", "2 jobs")
	b.press("locked-out")
	b.see(".notice", `the secret "gone" is not set`)
	b.look("job-no-worker")
	r.worker.Kill()
	b.see(".notice", "The worker does not answer")
}

func TestTotalsAreOfAllWorkersAndOfJobsThatCount(t *testing.T) {
	first := newRig(t).serve()
	first.store.Fill("in/", 2, 10)
	first.deploy(first.job("counted", "in/", ""))
	first.deploy(first.job("private", "in/", "metrics: false\n"))
	first.run("private", nil)
	first.run("counted", nil)
	second := *first
	second.serve()
	first.worker.Signal(os.Interrupt)
	first.worker.Wait().Expect(0)
	second.run("counted", fields{"replay": true})

	total := func(path string) board.Work { return decode[board.Activity](second.call("GET "+path, nil)).Total }
	e2e.Await(t, "both workers' work", func() bool {
		return total("api/activity").Objects >= 4 && total("api/jobs/counted/activity").Objects >= 4
	})
	for _, path := range []string{"api/activity", "api/activity?span=month", "api/jobs/counted/activity?span=day"} {
		if got := total(path); got.Objects != 4 || got.Written != 40 || got.Bytes == 0 {
			t.Errorf("%s has %+v", path, got)
		}
	}
	if got := total("api/jobs/private/activity"); got != (board.Work{}) {
		t.Errorf("the job with metrics: false has %+v", got)
	}
}

func TestTheListFollowsAJobThatIsRemovedAndDeployedAgain(t *testing.T) {
	r := newRig(t).serve()
	r.deploy(r.job("again", "in/", "description: first\n"))
	r.run("again", fields{"id": "earlier"})
	e2e.Await(t, "the run in the list", func() bool { return strings.Contains(r.call("GET api/jobs", nil).body, "earlier") })
	r.call("DELETE api/jobs/again", nil).expect(http.StatusOK)
	r.call("GET api/jobs", nil).expect(http.StatusOK, "[]").without("again")
	r.deploy(r.job("again", "in/", "description: second\n"))
	r.call("GET api/jobs", nil).expect(http.StatusOK, "second").without("first", "earlier")
}

func TestBadRequestsAreExplained(t *testing.T) {
	r := newRig(t).serve()
	r.deploy(r.job("one", "in/", ""))
	for _, c := range []struct {
		request string
		body    fields
		status  int
		says    string
	}{
		{"GET api/jobs/other", nil, 404, `no job named \"other\"`},
		{"GET api/jobs/%3E/runs", nil, 404, "no job named"},
		{"GET api/jobs/one/revisions/9", nil, 404, "no revision 9"},
		{"GET api/jobs/one/failures?ledger=other%3Dreplay-1", nil, 400, "not a ledger of job one"},
		{"GET api/jobs/one/rejects?limit=1001", nil, 400, "out of range"},
		{"GET api/activity?span=year", nil, 400, "hour, day or month"},
		{"POST api/jobs/one/rollback", fields{"to": "one"}, 400, "to: the value is of the wrong type"},
		{"POST api/jobs/one/promote", nil, 422, "no staged revision"},
		{"POST api/jobs/one/runs", fields{"dry_run": true}, 400, "dry_run"},
		{"POST api/jobs/one/runs", fields{"from": "2026-02-01", "to": "2026-01-01"}, 422, "is not before"},
		{"POST api/jobs/one/runs", fields{"replay": true, "other-output": "file: {}"}, 422, "path"},
		{"POST api/jobs", fields{"text": "name: x\ninput: {s3: {bucketname: a}}\noutput: print"}, 422, `"path":"input.s3.bucketname"`},
		{"POST api/jobs", fields{"text": strings.Repeat("#", 2<<20)}, 413, "the most is 2 MiB"},
		{"POST api/trace", fields{"text": r.job("one", "in/", ""), "limit": 5000}, 422, "the limit is 5000"},
		{"POST api/browse", fields{"text": "output: print", "section": "output.print"}, 422, "cannot be an input"},
	} {
		r.call(c.request, c.body).expect(c.status, c.says)
	}
}
