package e2e

import (
	"io"
	"log/slog"
	"maps"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/bucketline/bucketline/host/bus"
	"github.com/bucketline/bucketline/host/control"
	"github.com/bucketline/bucketline/host/ledger"
	"github.com/bucketline/bucketline/host/run"
	"github.com/bucketline/bucketline/internal/testbed"
)

// A Worker is a running "serve".
type Worker struct {
	*Process
	Address string
}

// Serve starts a worker, and does not wait for it.
func (h *Home) Serve(args ...string) Worker {
	h.t.Helper()
	addresses, err := testbed.FreeAddresses(1)
	Must(h.t, err)
	return Worker{Process: h.Start(append([]string{"serve", "--http", addresses[0]}, args...)...), Address: addresses[0]}
}

// Get asks for a page. The status is 0 if nothing answers.
func (w Worker) Get(path string) (status int, body string) {
	reply, err := (&http.Client{Timeout: 10 * time.Second}).Get("http://" + w.Address + path)
	if err != nil {
		return 0, ""
	}
	defer reply.Body.Close()
	text, _ := io.ReadAll(reply.Body)
	return reply.StatusCode, string(text)
}

// AwaitReadiness waits until /readyz answers with a status.
func (w Worker) AwaitReadiness(want int) {
	w.t.Helper()
	Await(w.t, "/readyz to say "+http.StatusText(want), func() bool {
		select {
		case <-w.Ended():
			w.t.Fatalf("the worker has ended\n%s", w.Stderr())
		default:
		}
		status, _ := w.Get("/readyz")
		return status == want
	})
}

// An Observer looks at what workers keep in NATS.
type Observer struct {
	*control.Cluster
	t testing.TB
}

// Observe connects for the length of a test.
func Observe(t testing.TB, url string) Observer {
	t.Helper()
	b, err := bus.Open(bus.Options{URL: url}, slog.New(slog.DiscardHandler))
	Must(t, err)
	t.Cleanup(b.Close)
	cluster, err := control.Open(t.Context(), b, run.Machine{}, t.TempDir())
	Must(t, err)
	return Observer{Cluster: cluster, t: t}
}

// Stream describes a stream, with the subjects that it holds, once it has a leader.
func (o Observer) Stream(name string) (info *jetstream.StreamInfo) {
	o.t.Helper()
	Await(o.t, "a leader of "+name, func() bool {
		stream, err := o.Bus.JetStream.Stream(o.t.Context(), name)
		if err == nil {
			info, err = stream.Info(o.t.Context(), jetstream.WithSubjectFilter(">"))
		}
		return err == nil && (info.Cluster == nil || info.Cluster.Leader != "")
	})
	return info
}

// Ledger describes the stream that holds the ledgers.
func (o Observer) Ledger() *jetstream.StreamInfo { return o.Stream("KV_" + ledger.BucketName) }

// Unsettled lists the tasks and triggers that are queued, and the keys of open tasks and side ledgers.
func (o Observer) Unsettled() (subjects []string) {
	o.t.Helper()
	for _, queue := range []string{"bucketline_triggers", "bucketline_tasks"} {
		subjects = slices.AppendSeq(subjects, maps.Keys(o.Stream(queue).State.Subjects))
	}
	for subject := range o.Ledger().State.Subjects {
		if strings.Contains(subject, "=") || strings.HasSuffix(subject, ".task") {
			subjects = append(subjects, subject)
		}
	}
	return subjects
}

// AwaitSettled waits until nothing is [Observer.Unsettled].
func (o Observer) AwaitSettled() {
	o.t.Helper()
	for deadline := time.Now().Add(patience); ; time.Sleep(250 * time.Millisecond) {
		if left := o.Unsettled(); len(left) == 0 {
			return
		} else if time.Now().After(deadline) {
			o.t.Errorf("NATS still holds %q after %s", left, patience)
			return
		}
	}
}
