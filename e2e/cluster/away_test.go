//go:build unix

package cluster

import (
	"net/http"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/bucketline/bucketline/internal/e2e"
	"github.com/bucketline/bucketline/internal/testbed"
)

// pastPatience is longer than the minute after which a request to NATS gives up.
const pastPatience = 65 * time.Second

func TestNATSIsAwayForLongerThanARequestWaits(t *testing.T) {
	r := startRig(t, 3, 3)
	g, ids := r.startEveryKind()
	r.nats.Stop()
	g.open()
	leaving := r.workers[0]
	leaving.Signal(syscall.SIGTERM)
	r.workers = r.workers[1:]
	late := r.serve()
	late.AwaitStderr("waiting for NATS")
	if status, _ := late.Get("/healthz"); status != http.StatusOK {
		t.Errorf("/healthz gives %d while the worker waits", status)
	}
	back := time.Now().Add(pastPatience)
	t.Parallel() // only now, so that the outage passes while the other tests run
	leaving.Wait().Expect(0)
	r.restartNATS(time.Until(back))
	r.expectDelivered(ids, everyName...)
}

func TestTheStoreIsAway(t *testing.T) {
	r := newRig(t, 1, 2)
	ids := r.in.Fill("in/", 2, 5)
	down := func(testbed.Step) testbed.Fault { return testbed.Reset() }
	r.in.Proxy.SetHook(down)
	r.out.Proxy.SetHook(down)
	r.deploy(job{name: "web", input: "fingerprinting: false"})
	r.Run("trigger", "web").Expect(0)

	for _, store := range []e2e.Store{r.in, r.out} {
		e2e.Await(t, "a worker that is not ready", func() bool {
			return slices.ContainsFunc(r.workers, func(w e2e.Worker) bool {
				status, why := w.Get("/readyz")
				return status == http.StatusServiceUnavailable && strings.Contains(why, "web")
			})
		})
		e2e.Await(t, "the retries to run out", func() bool {
			last, _ := r.Board.Last(t.Context(), "web")
			return last != nil && last.Failed() && (store == r.in || last.Objects.Pending > 0)
		})
		store.Proxy.SetHook(nil)
	}
	r.expectDelivered(ids, "web")
	for _, w := range r.workers {
		w.AwaitReadiness(http.StatusOK)
	}
}
