// Package service tests what one "serve" does for commands and for plain NATS clients.
package service

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/bucketline/bucketline/host/control"
	"github.com/bucketline/bucketline/host/run"
	"github.com/bucketline/bucketline/internal/e2e"
	"github.com/bucketline/bucketline/internal/testbed"
)

// A rig is a state folder, two buckets and, once it serves, a plain NATS client.
type rig struct {
	*e2e.Home
	t       *testing.T
	in, out e2e.Store
	conn    *nats.Conn
	js      jetstream.JetStream
}

func newRig(t *testing.T) *rig {
	t.Parallel()
	s3 := testbed.S3(t)
	return &rig{Home: e2e.NewHome(t), t: t, in: e2e.NewStore(t, s3), out: e2e.NewStore(t, s3)}
}

// serve starts a worker that hosts NATS, and connects to that.
func (r *rig) serve() *e2e.Process {
	worker := r.Start("serve", "--http", "127.0.0.1:0")
	worker.AwaitStderr("serving on")
	r.connect()
	return worker
}

func (r *rig) connect() {
	url, err := os.ReadFile(filepath.Join(r.State, "nats", "url"))
	e2e.Must(r.t, err)
	r.conn, err = nats.Connect(string(url))
	e2e.Must(r.t, err)
	r.t.Cleanup(r.conn.Close)
	r.js, err = jetstream.New(r.conn)
	e2e.Must(r.t, err)
}

// job is a copy from logs/ to a folder named after it, with more options for its input and more sections.
func (r *rig) job(name, input, sections string) string {
	return fmt.Sprintf("name: %s\ninput: {s3: {%s, object-names: [logs/], %s}}\noutput: {s3: {%s, object-name: {name: %[1]s}}}\n%[5]s\n",
		name, r.in.Options(), input, r.out.Options(), sections)
}

func (r *rig) deploy(text string, flags ...string) e2e.Result {
	r.t.Helper()
	return r.Run(append([]string{"deploy", r.File("job.yaml", text)}, flags...)...).Expect(0)
}

// put deploys the job "web" as a plain client would.
func (r *rig) put(text string) {
	jobs, err := r.js.KeyValue(r.t.Context(), "bucketline_jobs")
	e2e.Must(r.t, err)
	_, err = jobs.PutString(r.t.Context(), "web", text)
	e2e.Must(r.t, err)
}

func (r *rig) status(name string) (s control.Status) {
	r.t.Helper()
	e2e.Must(r.t, json.Unmarshal([]byte(r.Run("status", name, "--json").Expect(0).Stdout), &s))
	return s
}

// wait runs a command that waits for a run, and gives the run's summary.
func (r *rig) wait(code int, args ...string) run.Summary {
	r.t.Helper()
	return r.Run(append(args, "--wait", "--json")...).Expect(code).Summary()
}

// ask publishes a message, and returns the kind and the body of the job's next event that ends a run.
func (r *rig) ask(job, subject, body string) (kind string, s run.Summary) {
	r.t.Helper()
	events, err := r.conn.SubscribeSync("bucketline.events." + job + ".*")
	e2e.Must(r.t, err)
	defer func() { e2e.Must(r.t, events.Unsubscribe()) }()
	e2e.Must(r.t, r.conn.Publish(subject, []byte(body)))
	for kind == "" || kind == "started" {
		event, err := events.NextMsg(time.Minute)
		e2e.Must(r.t, err)
		e2e.Must(r.t, json.Unmarshal(event.Data, &s))
		kind = filepath.Ext(event.Subject)[1:]
	}
	return kind, s
}

func (r *rig) values(prefix, field string) []string {
	r.t.Helper()
	values, err := e2e.Values(r.out, prefix, field)
	e2e.Must(r.t, err)
	slices.Sort(values)
	return values
}

func (r *rig) awaitDelivered(prefix string, ids []string) {
	r.t.Helper()
	e2e.Await(r.t, "the events in "+prefix, func() bool { return len(r.values(prefix, "id")) >= len(ids) })
	e2e.Must(r.t, e2e.Compare(r.values(prefix, "id"), ids))
}

// one stores an object of one event, whose id is the key.
func (r *rig) one(key string) string {
	r.in.Put(key, fmt.Appendf(nil, `{"id": %q}`, key))
	return key
}

// ledgerKeys lists the ledger's keys that match a pattern.
func (r *rig) ledgerKeys(pattern string) map[string]uint64 {
	stream, err := r.js.Stream(r.t.Context(), "KV_bucketline_ledger")
	e2e.Must(r.t, err)
	info, err := stream.Info(r.t.Context(), jetstream.WithSubjectFilter("$KV.bucketline_ledger."+pattern))
	e2e.Must(r.t, err)
	return info.State.Subjects
}
