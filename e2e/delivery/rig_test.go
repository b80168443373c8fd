// Package delivery_test holds the binary to the promise of docs/delivery.md.
package delivery_test

import (
	"context"
	"encoding/json"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/bucketline/bucketline/host/ledger"
	"github.com/bucketline/bucketline/internal/e2e"
	"github.com/bucketline/bucketline/internal/testbed"
	"github.com/bucketline/bucketline/sdk"
)

var server *testbed.Server

func TestMain(m *testing.M) {
	if filepath.Base(os.Args[0]) == "bucketline-plugin-"+keeperPlugin.Name {
		sdk.Serve(keeperPlugin)
		return
	}
	var err error
	if server, err = testbed.StartVersity(context.Background()); err != nil {
		log.Fatal(err)
	}
	defer server.Stop()
	m.Run()
}

// Output options that several tests use.
const (
	gzipped = "object-name: {name: out}, preprocessors: [gzip]"
	// literal gives in/a the key out/in/a.
	literal = `object-name: {name: "out/${object|name}"}, disable-object-name-guid: true, batch: {mode: document}`
)

// A rig is a job named "test" that reads in/ of a bucket.
type rig struct {
	*e2e.Home
	e2e.Store
	t *testing.T
	// retries is that of the input and of each output.
	retries int
	// ids are those of the events that add has stored.
	ids   []string
	added int
	nats  *testbed.NATSProxy
	node  *testbed.Node
}

func newRig(t *testing.T) *rig {
	t.Parallel()
	return &rig{Home: e2e.NewHome(t), Store: e2e.NewStore(t, server), t: t, retries: 20}
}

// onOutsideNATS puts the ledger behind a proxy.
func (r *rig) onOutsideNATS() *rig {
	r.node = testbed.StartNATS(r.t, 1).Nodes[0]
	r.nats = r.node.NewProxy(r.t)
	r.Env = []string{"BUCKETLINE_NATS=" + r.nats.URL}
	return r
}

// s3 is an input or an output on the rig's bucket.
func (r *rig) s3(options string) string {
	return fmt.Sprintf("{s3: {%s, retry: {retries: %d, interval: 2ms}, %s}}", r.Options(), r.retries, options)
}

// define writes the job. Input is more options for it, and rest is the job from its output on.
func (r *rig) define(input, rest string) {
	r.Job("name: test\ninput: %s\noutput: %s\n", r.s3("object-names: [in/], "+input), rest)
}

// add stores objects that sort after the earlier ones, and returns their events' ids.
func (r *rig) add(objects, events int) []string {
	r.added++
	ids := r.Fill(fmt.Sprintf("in/%03d-", r.added), objects, events)
	r.ids = append(r.ids, ids...)
	return ids
}

func (r *rig) start(flags ...string) *e2e.Process {
	return r.Start(append([]string{"run", "job.yaml", "--json"}, flags...)...)
}

func (r *rig) run(flags ...string) e2e.Result {
	r.t.Helper()
	return r.start(flags...).Wait()
}

func (r *rig) expectDelivered() {
	r.t.Helper()
	e2e.ExpectDelivered(r.t, r.Store, "out/", r.ids)
}

// expectFailures checks the job's failures, each given as "key: kind".
func (r *rig) expectFailures(want ...string) {
	r.t.Helper()
	var got []string
	for line := range strings.Lines(r.Run("failures", "test", "--json").Expect(0).Stdout) {
		var failure ledger.Failure
		e2e.Must(r.t, json.Unmarshal([]byte(line), &failure))
		got = append(got, failure.Key+": "+string(failure.Kind))
	}
	if slices.Sort(got); !slices.Equal(got, want) {
		r.t.Fatalf("the failures are %q, want %q", got, want)
	}
}

// during answers each request for one of the operations with the fault, until it is lifted.
func (r *rig) during(fault testbed.Fault, operations ...string) (lift func()) {
	r.Proxy.SetHook(func(step testbed.Step) testbed.Fault {
		if !step.After && slices.Contains(operations, step.Operation) {
			return fault
		}
		return nil
	})
	return func() { r.Proxy.SetHook(nil) }
}

// A moment is what the job is doing to the store or to its ledger, as "before commit" or "after UploadPart".
type moment string

func momentOf(after bool, what string) moment {
	if after {
		return moment("after " + what)
	}
	return moment("before " + what)
}

// ledgerStep names a write to the ledger, and gives "" for any other request.
func ledgerStep(request testbed.Request) string {
	has := func(text string) bool { return strings.Contains(request.Payload, text) }
	switch subject := request.Subject; {
	case strings.Contains(subject, "STREAM.PURGE"):
		return "purge"
	case !strings.HasPrefix(subject, "$KV."+ledger.BucketName):
		return ""
	case !strings.HasSuffix(subject, ".task"):
		return "write"
	case has(`"state":"done"`):
		return "finish"
	case has(`"state":"committed"`):
		return "commit"
	case has(`"write-id"`):
		return "intend"
	case has(`"held":true`):
		return "take"
	}
	return "plan"
}

// watch calls hook at each moment, one call at a time. If it returns true, that request or reply is lost.
func (r *rig) watch(hook func(moment) (lose bool)) (unwatch func()) {
	var mu sync.Mutex
	call := func(at moment) bool {
		mu.Lock()
		defer mu.Unlock()
		return hook(at)
	}
	r.Proxy.SetHook(func(step testbed.Step) testbed.Fault {
		if call(momentOf(step.After, step.Operation)) {
			return testbed.Reset()
		}
		return nil
	})
	if r.nats == nil {
		return func() { r.Proxy.SetHook(nil) }
	}
	r.nats.SetHook(func(request testbed.Request) bool {
		step := ledgerStep(request)
		return step != "" && call(momentOf(request.After, step))
	})
	return func() {
		r.Proxy.SetHook(nil)
		r.nats.SetHook(nil)
	}
}

// runWith runs the job, and calls act at the first moment that due picks. That request or reply is then lost.
func (r *rig) runWith(due func(moment) bool, act func(*e2e.Process)) (result e2e.Result, acted bool) {
	r.t.Helper()
	started := make(chan *e2e.Process, 1)
	var fired atomic.Bool
	defer r.watch(func(at moment) bool {
		if fired.Load() || !due(at) {
			return false
		}
		fired.Store(true)
		act(<-started)
		return true
	})()
	process := r.start()
	started <- process
	return process.Wait(), fired.Load()
}

// runUntil is runWith for a moment that must come.
func (r *rig) runUntil(due moment, act func(*e2e.Process)) e2e.Result {
	r.t.Helper()
	result, acted := r.runWith(func(at moment) bool { return at == due }, act)
	if !acted {
		r.t.Fatalf("the run never came to %q\n%s", due, result.Stderr)
	}
	return result
}

func (r *rig) killAt(due moment) {
	r.t.Helper()
	r.runUntil(due, (*e2e.Process).Kill).Expect(-1)
}

// hold starts the job, and returns once it is held up at a moment.
func (r *rig) hold(due moment) (process *e2e.Process, release func()) {
	r.t.Helper()
	var held atomic.Bool
	ctx, release := context.WithCancel(r.t.Context())
	wait := func(at moment) {
		if at == due && held.CompareAndSwap(false, true) {
			<-ctx.Done()
		}
	}
	r.Proxy.SetHook(func(step testbed.Step) testbed.Fault {
		wait(momentOf(step.After, step.Operation))
		return nil
	})
	if r.nats != nil {
		r.nats.SetHook(func(request testbed.Request) bool {
			wait(momentOf(request.After, ledgerStep(request)))
			return false
		})
	}
	process = r.start()
	e2e.Await(r.t, string(due), held.Load)
	return process, release
}

func equal[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Fatalf("%s: got %v, want %v", what, got, want)
	}
}
