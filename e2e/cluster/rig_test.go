//go:build unix

// Package cluster tests several workers on a NATS cluster, while both fail.
package cluster

import (
	"bytes"
	"compress/gzip"
	"flag"
	"fmt"
	"net/http"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/bucketline/bucketline/internal/e2e"
	"github.com/bucketline/bucketline/internal/testbed"
)

// The tests mostly wait for leases and elections, so more can run at once than there are cores.
func TestMain(m *testing.M) {
	_ = flag.Set("test.parallel", "6")
	os.Exit(m.Run())
}

// A rig is a NATS, two buckets and the workers that have been started.
type rig struct {
	*e2e.Home
	e2e.Observer
	t       *testing.T
	nats    *testbed.NATS
	in, out e2e.Store
	workers []e2e.Worker
}

func newRig(t *testing.T, nodes, workers int) *rig {
	t.Parallel()
	return startRig(t, nodes, workers)
}

func startRig(t *testing.T, nodes, workers int) *rig {
	s3 := testbed.S3(t)
	r := &rig{Home: e2e.NewHome(t), t: t, nats: testbed.StartNATS(t, nodes), in: e2e.NewStore(t, s3), out: e2e.NewStore(t, s3)}
	r.Env = []string{"BUCKETLINE_NATS=" + r.nats.URL, "GOMAXPROCS=2"} // which gives each job two tasks on a worker
	for range workers {
		r.serve()
	}
	for _, w := range r.workers {
		w.AwaitReadiness(http.StatusOK)
	}
	r.Observer = e2e.Observe(t, r.nats.URL)
	return r
}

func (r *rig) serve(args ...string) e2e.Worker {
	w := r.Serve(args...)
	r.workers = append(r.workers, w)
	r.t.Cleanup(func() {
		if r.t.Failed() {
			r.t.Logf("worker %d said:\n%s", w.PID(), w.Stderr())
		}
	})
	return w
}

// A job copies in/ to a folder named after it. Each field adds to a section.
type job struct{ name, input, actions, output string }

func (r *rig) text(j job) string {
	return fmt.Sprintf(`name: %s
input: {s3: {%s, object-names: [in/], retry: {interval: 100ms}, %s}}
actions: [{remove: {fields: [pad]}}, %s]
output: {s3: {%s, global-prefix: %[1]s/, object-name: {name: out}, max-object-size: 1, retry: {interval: 100ms, timeout: 0s}, %[6]s}}
`, j.name, r.in.Options(), j.input, j.actions, r.out.Options(), j.output)
}

func (r *rig) deploy(j job) {
	r.t.Helper()
	r.Run("deploy", r.File(j.name+".yaml", r.text(j))).Expect(0)
}

// fillTasks stores objects that are each large enough to be a task, in a field that the jobs remove.
func (r *rig) fillTasks(prefix string, tasks int) (ids []string) {
	pad := []byte(`{"pad":"` + strings.Repeat("x", 120_000) + `",`)
	for i := range tasks {
		key := fmt.Sprint(prefix, i, ".gz")
		text, more := e2e.Events(key, 50)
		var object bytes.Buffer
		writer, _ := gzip.NewWriterLevel(&object, gzip.NoCompression)
		_, _ = writer.Write(bytes.ReplaceAll(text, []byte("{"), pad))
		e2e.Must(r.t, writer.Close())
		r.in.Put(key, object.Bytes())
		ids = append(ids, more...)
	}
	return ids
}

// expectDelivered waits until the workers are at rest, and checks that each job has delivered each event once.
func (r *rig) expectDelivered(ids []string, jobs ...string) {
	r.t.Helper()
	for _, name := range jobs {
		e2e.Await(r.t, "a whole run of "+name, func() bool {
			last, _ := r.Board.Last(r.t.Context(), name)
			return last != nil && !last.Unfinished()
		})
	}
	r.AwaitSettled()
	e2e.Await(r.t, "the workers to drop their tasks", func() bool { return len(r.out.Staged()) == 0 })
	for _, name := range jobs {
		if err := e2e.CheckDelivered(r.out, name+"/", ids); err != nil {
			r.t.Errorf("%s: %v", name, err)
		}
	}
}

// busiest is the worker that has tasks in hand and leads the most runs.
func (r *rig) busiest() (busiest e2e.Worker) {
	e2e.Await(r.t, "a worker with a run and a task", func() bool {
		posted, err := r.Board.Workers(r.t.Context())
		e2e.Must(r.t, err)
		most := 0
		for _, p := range posted {
			if p.Tasks > 0 && len(p.Runs) > most {
				most, busiest = len(p.Runs), r.workers[slices.IndexFunc(r.workers, func(w e2e.Worker) bool { return w.PID() == p.PID })]
			}
		}
		return most > 0
	})
	return busiest
}

// A gate holds up the jobs' uploads. Of each job's it lets the first pass, and holds
// the others in turn before their task's commit and after it.
type gate struct {
	open   func()
	opened chan struct{}

	mu     sync.Mutex
	counts map[string]int
	holdAt map[string]string
	held   int
}

func (r *rig) closeGate() *gate {
	g := &gate{opened: make(chan struct{}), counts: map[string]int{}, holdAt: map[string]string{}}
	g.open = sync.OnceFunc(func() { close(g.opened) })
	r.t.Cleanup(g.open)
	r.out.Proxy.SetHook(func(step testbed.Step) testbed.Fault {
		if g.holds(step) {
			<-g.opened
		}
		return nil
	})
	return g
}

func (g *gate) holds(step testbed.Step) bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	if job, _, _ := strings.Cut(step.Key, "/"); step.Operation == "CreateMultipartUpload" && !step.After {
		if g.counts[job]++; g.counts[job] > 1 {
			g.holdAt[step.Key] = []string{"UploadPart", "CompleteMultipartUpload"}[g.counts[job]%2]
		}
	}
	holds := g.holdAt[step.Key] == step.Operation && step.After == (step.Operation == "UploadPart")
	if holds {
		g.held++
	}
	return holds
}

func (g *gate) await(t *testing.T, uploads int) {
	t.Helper()
	e2e.Await(t, fmt.Sprint(uploads, " uploads at the gate"), func() bool {
		g.mu.Lock()
		defer g.mu.Unlock()
		return g.held >= uploads
	})
}
