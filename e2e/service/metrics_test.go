package service

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/bucketline/bucketline/internal/e2e"
	"github.com/bucketline/bucketline/internal/testbed"
)

// A scrape is the text of one or more workers' /metrics.
type scrape string

var servingOn = regexp.MustCompile(`serving on (http://[\d.:]+)`)

func (r *rig) scrape(workers ...*e2e.Process) (all scrape) {
	r.t.Helper()
	for _, worker := range workers {
		reply, err := http.Get(servingOn.FindStringSubmatch(worker.Stderr())[1] + "/metrics")
		e2e.Must(r.t, err)
		text, err := io.ReadAll(reply.Body)
		e2e.Must(r.t, err)
		e2e.Must(r.t, reply.Body.Close())
		all += scrape(text)
	}
	return all
}

// sum adds up the series of a metric that have each label. It is -1 if there is none.
func (s scrape) sum(metric string, labels ...string) float64 {
	total, found := 0.0, false
lines:
	for line := range strings.Lines(string(s)) {
		series, value, _ := strings.Cut(strings.TrimSpace(line), "} ")
		if !strings.HasPrefix(series, "bucketline_"+metric+"{") {
			continue
		}
		for _, label := range labels {
			if name, want, _ := strings.Cut(label, "="); !strings.Contains(series, name+"="+strconv.Quote(want)) {
				continue lines
			}
		}
		n, _ := strconv.ParseFloat(value, 64)
		total, found = total+n, true
	}
	if !found {
		return -1
	}
	return total
}

func (r *rig) awaitFigure(worker *e2e.Process, want float64, metric string, labels ...string) {
	r.t.Helper()
	e2e.Await(r.t, fmt.Sprint(metric, labels, " to be ", want), func() bool { return r.scrape(worker).sum(metric, labels...) == want })
}

func TestMetricsCountEachThingOnceInACluster(t *testing.T) {
	r := newRig(t)
	workers := []*e2e.Process{r.serve(), r.serve()}
	r.deploy(r.job("web", "", `actions: [{filter: {condition: 'id != "unwanted"'}}]`))
	const rounds, broken = 4, "\x1f\x8bprivate"
	for round := range rounds {
		r.in.Fill(fmt.Sprint("logs/private", round), 2, 50)
		r.wait(0, "trigger", "web")
	}
	r.in.Put("logs/private-odd", []byte("{\"id\":\"unwanted\"}\n{\"id\":\n"))
	r.in.Put("logs/private.gz", []byte(broken))
	r.wait(0, "trigger", "web", "--dry-run")
	r.wait(1, "trigger", "web")

	size := func(store e2e.Store) (bytes float64) {
		for _, object := range store.Objects("") {
			bytes += float64(len(object))
		}
		return bytes
	}
	e2e.Await(t, "the last run to be counted", func() bool { return r.scrape(workers...).sum("runs_total") == rounds+1 })
	got := r.scrape(workers...)
	for series, want := range map[string]float64{
		"objects_total read": 2*rounds + 1, "objects_total failed": 1, "objects_total skipped": 2 + 4 + 6 + 8, "objects_total written": rounds,
		"events_total read": 100*rounds + 2, "events_total written": 100 * rounds, "events_total dropped": 1, "events_total rejected": 1,
		"bytes_total read": size(r.in) - float64(len(broken)), "bytes_total failed": float64(len(broken)), "bytes_total written": size(r.out),
		"runs_total succeeded": rounds, "runs_total failed": 1,
	} {
		if metric, outcome, _ := strings.Cut(series, " "); got.sum(metric, "job_name=web", "outcome="+outcome) != want {
			t.Errorf("%s is %v, want %v", series, got.sum(metric, "outcome="+outcome), want)
		}
	}
	for _, stage := range []string{"download", "decode", "actions", "encode", "upload", "commit", "publish"} {
		if got.sum("stage_seconds_total", "stage="+stage) <= 0 {
			t.Errorf("no time is spent in the stage %s", stage)
		}
	}
	for text, wanted := range map[string]bool{"\ngo_goroutines ": true, "\nprocess_cpu_seconds_total ": true, "private": false, r.in.Bucket.Name: false} {
		if strings.Contains(string(got), text) != wanted {
			t.Errorf("the scrape has %q: %t", text, !wanted)
		}
	}
}

func TestMetricsOutliveARevisionButNotTheJob(t *testing.T) {
	r := newRig(t)
	worker := r.serve()
	r.deploy(r.job("web", "", ""))
	r.deploy(r.job("locked", "access-key: '${secret|absent}', secret-key: '${secret|absent}'", ""))
	r.one("logs/a")
	r.wait(0, "trigger", "web")
	r.awaitFigure(worker, 1, "job_loaded", "job_name=web")
	r.awaitFigure(worker, 0, "job_loaded", "job_name=locked")

	r.deploy(r.job("web", "", "description: changed"))
	r.one("logs/b")
	r.wait(0, "trigger", "web")
	r.awaitFigure(worker, 2, "objects_total", "job_name=web", "outcome=read")

	r.Run("remove", "web").Expect(0)
	e2e.Await(t, "the job's series to go", func() bool { return !strings.Contains(string(r.scrape(worker)), `"web"`) })
	r.deploy(r.job("web", "", ""))
	r.awaitFigure(worker, 0, "objects_total", "job_name=web", "outcome=read")
}

func TestMetricsAndLogsTellOfFaults(t *testing.T) {
	r := newRig(t)
	r.Env = []string{"BUCKETLINE_JSON=true"}
	worker := r.serve()
	r.deploy(r.job("web", "retry: {retries: 2, interval: 1ms}", ""))
	refuse := func(store e2e.Store, operation string, fault testbed.Fault) {
		store.Proxy.SetHook(func(step testbed.Step) testbed.Fault {
			if step.Operation == operation && !step.After {
				return fault
			}
			return nil
		})
	}
	time.Sleep(time.Second) // so that the deployment is well before the success
	began := time.Now()
	r.wait(0, "trigger", "web")
	ended := time.Now()

	r.one("logs/a")
	refuse(r.in, "ListObjectsV2", testbed.Refuse(http.StatusForbidden, "InvalidAccessKeyId"))
	r.wait(1, "trigger", "web")
	r.awaitFigure(worker, 1, "call_errors_total", "call=list", "class=credentials")
	worker.KillPlugins() // now, before they are stopped for idling

	// A worker that starts after a failure still knows of the success before it.
	late := r.serve()
	e2e.Await(t, "the age of the success", func() bool {
		least := time.Since(ended).Seconds()
		age := r.scrape(late).sum("last_success_age_seconds")
		return least <= age && age <= time.Since(began).Seconds()
	})
	late.Kill()
	late.Wait()

	refuse(r.in, "GetObject", testbed.Throttle())
	id := r.wait(1, "trigger", "web").Run
	got := r.scrape(worker)
	if failed, retried := got.sum("call_errors_total", "call=read", "class=passing"), got.sum("retries_total", "call=read"); retried < 2 || failed <= retried {
		t.Errorf("%v downloads failed and %v were retried", failed, retried)
	}
	if got.sum("plugin_restarts_total", "plugin=s3") < 1 || got.sum("objects_total", "outcome=postponed") < 1 {
		t.Errorf("no restart, or no postponed object:\n%s", got)
	}
	for _, words := range []string{"; trying again", "left for the next run"} {
		if line := logged(worker, "logs/a", words); line.Job != "web" || line.Run != id || !strings.HasSuffix(line.Object, "/logs/a") {
			t.Errorf("the line with %q has %+v\n%s", words, line, worker.Stderr())
		}
	}
	if line := logged(worker, "plugin", "starting it again"); line.Job != "web" {
		t.Errorf("a plugin's restart is logged as %+v", line)
	}

	release := make(chan struct{})
	r.in.Proxy.SetHook(func(step testbed.Step) testbed.Fault {
		if step.Operation == "GetObject" {
			select {
			case <-release:
			case <-t.Context().Done():
			}
		}
		return nil
	})
	r.Run("trigger", "web").Expect(0)
	r.awaitFigure(worker, 1, "open_tasks")
	e2e.Await(t, "an active run", func() bool { return r.scrape(worker).sum("active_runs") >= 1 })
	close(release)
	r.awaitFigure(worker, 1, "objects_total", "outcome=read")
	r.awaitFigure(worker, 0, "open_tasks")
}

type logLine struct{ Msg, Job, Run, Object string }

// logged finds the first line whose message has both texts.
func logged(worker *e2e.Process, subject, words string) logLine {
	for text := range strings.Lines(worker.Stderr()) {
		var line logLine
		if json.Unmarshal([]byte(text), &line) == nil && strings.Contains(line.Msg, subject) && strings.Contains(line.Msg, words) {
			return line
		}
	}
	return logLine{}
}
