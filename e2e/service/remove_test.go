package service

import (
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/bucketline/bucketline/internal/e2e"
	"github.com/bucketline/bucketline/internal/testbed"
)

// refuseOutput has the output refuse some operations.
func (r *rig) refuseOutput(operations string) {
	r.out.Proxy.SetHook(func(step testbed.Step) testbed.Fault {
		if !step.After && strings.Contains(" "+operations+" ", " "+step.Operation+" ") {
			return testbed.Refuse(http.StatusServiceUnavailable, "SlowDown")
		}
		return nil
	})
}

// impatient is a job whose output is not tried again.
func impatient(job string) string {
	return strings.Replace(job, "object-name:", "retry: {retries: 0}, object-name:", 1)
}

// leaveTask runs the job "web" until it has left an upload open, and pauses it.
func (r *rig) leaveTask(input, refused string) {
	r.t.Helper()
	r.refuseOutput(refused)
	r.deploy(impatient(r.job("web", input, "")))
	r.wait(1, "trigger", "web")
	r.Run("pause", "web").Expect(0)
	if len(r.out.Staged()) == 0 {
		r.t.Fatal("nothing is staged")
	}
}

func (r *rig) awaitNoTasksOrSides() {
	r.t.Helper()
	e2e.Await(r.t, "the tasks and the side ledgers to go", func() bool {
		heads := r.ledgerKeys("*.head")
		delete(heads, "$KV.bucketline_ledger.web.head")
		return len(r.ledgerKeys("*.data.*.task")) == 0 && len(heads) == 0
	})
}

const (
	staging    = "UploadPart AbortMultipartUpload"
	publishing = "CompleteMultipartUpload"
)

func TestRemovePublishesWhatIsCommittedAndDiscardsTheRest(t *testing.T) {
	t.Parallel()
	for name, test := range map[string]struct {
		input, refused string
		redeploy       bool
	}{
		"staged":                            {"", staging, false},
		"committed":                         {"", publishing, false},
		"staged on a side":                  {"fingerprinting: false", staging, false},
		"committed on a side, and replaced": {"fingerprinting: false", publishing, true},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			worker := r.serve()
			ids := r.in.Fill("logs/", 2, 3)
			r.leaveTask(test.input, test.refused)
			worker.Kill()
			worker.Wait()
			r.out.Proxy.SetHook(nil)

			r.Run("remove", "web").Expect(0)
			if test.redeploy {
				r.deploy(r.job("web", test.input, ""))
			}
			r.serve()
			r.awaitNoTasksOrSides()
			if test.refused == staging {
				e2e.ExpectDelivered(t, r.out, "web/", nil)
			} else {
				e2e.ExpectDelivered(t, r.out, "web/", ids)
			}
			if test.input == "" {
				r.deploy(r.job("web", "", ""))
				r.wait(0, "trigger", "web")
				e2e.ExpectDelivered(t, r.out, "web/", ids)
			}
		})
	}
}

func TestRemoveInTheMiddleOfAWindowRepeatsNothing(t *testing.T) {
	const windowed = "fingerprinting: false, window: {start-time: 2020-01-01}, timestamp-mode: {blob-name-pattern: '(?P<Y>\\d{4})/'}"
	r := newRig(t)
	r.serve()
	ids := []string{r.one("logs/2020/a")}
	r.refuseOutput(publishing)
	r.deploy(impatient(r.job("web", windowed, "")))
	r.wait(1, "trigger", "web")
	r.Run("remove", "web").Expect(0)
	r.out.Proxy.SetHook(nil)
	r.awaitDelivered("web/", ids)

	r.deploy(r.job("web", windowed, ""))
	r.wait(0, "trigger", "web")
	r.awaitNoTasksOrSides()
	e2e.ExpectDelivered(t, r.out, "web/", ids)
}

func TestAWorkerDeletesTheFilesOfRemovedJobsAfterADay(t *testing.T) {
	r := newRig(t)
	worker := r.serve()
	fetched := func(job string) []string {
		found, _ := filepath.Glob(filepath.Join(r.State, "files", "*", job+".csv"))
		return found
	}
	for _, job := range []string{"kept", "recent", "old"} {
		r.File(job+".csv", "k,job\na,"+job+"\n")
		r.deploy(r.job(job, "", "actions: [{enrich: {lookup-file: "+job+".csv, match: {field: k, column: k}}}]"))
		r.wait(0, "trigger", job)
	}
	r.Run("remove", "recent").Expect(0)
	r.Run("remove", "old").Expect(0)
	r.Run("pause", "kept").Expect(0)
	worker.Kill()
	worker.Wait()
	foreign := filepath.Join(r.State, "files", "00-reports") // It is looked at first.
	e2e.Must(t, os.Mkdir(foreign, 0o755))
	e2e.Must(t, os.WriteFile(filepath.Join(foreign, "theirs.csv"), nil, 0o644))
	for _, job := range []string{"kept", "old", "theirs"} {
		e2e.Must(t, os.Chtimes(filepath.Dir(fetched(job)[0]), time.Time{}, time.Now().Add(-25*time.Hour)))
	}

	worker = r.serve()
	e2e.Await(t, "the old file to go", func() bool { return len(fetched("old")) == 0 })
	worker.Signal(os.Interrupt)
	if worker.Wait().Expect(0); len(fetched("kept")) != 1 || len(fetched("recent")) != 1 || len(fetched("theirs")) != 1 {
		t.Errorf("left are %q", fetched("*"))
	}
}

func TestDeletingTheKeyTakesTheTriggersToo(t *testing.T) {
	r := newRig(t)
	r.serve()
	r.deploy(r.job("web", "", ""))
	r.wait(0, "trigger", "web")
	r.Run("pause", "web").Expect(0)
	r.Run("trigger", "web").Expect(0)
	jobs, err := r.js.KeyValue(t.Context(), "bucketline_jobs")
	e2e.Must(t, err)
	e2e.Must(t, jobs.Delete(t.Context(), "web"))
	e2e.Await(t, "the trigger and its consumer to go", func() bool {
		triggers, err := r.js.Stream(t.Context(), "bucketline_triggers")
		e2e.Must(t, err)
		return triggers.CachedInfo().State.Msgs == 0 && triggers.CachedInfo().State.Consumers == 0
	})
}
