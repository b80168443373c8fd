//go:build unix

package cluster

import (
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/bucketline/bucketline/host/queue"
	"github.com/bucketline/bucketline/internal/e2e"
	"github.com/bucketline/bucketline/internal/testbed"
)

func TestARunWithTwoLeadersEndsOnceAndNotEarly(t *testing.T) {
	r := newRig(t, 1, 1)
	ids, g := r.fillTasks("in/", 2), r.closeGate()
	ends, err := r.Bus.Conn.SubscribeSync("bucketline.events.web.finished")
	e2e.Must(r.t, err)
	first, listing := r.workers[0], make(chan struct{})
	var listings atomic.Int64
	r.in.Proxy.SetHook(func(step testbed.Step) testbed.Fault {
		if step.Operation == "ListObjectsV2" && step.After && listings.Add(1) == 1 {
			// Its threads stop some time after the signal, and must not get to claim anything.
			first.Signal(syscall.SIGSTOP)
			if _, err := syscall.Wait4(first.PID(), nil, syscall.WUNTRACED, nil); err != nil {
				t.Error(err)
			}
			close(listing)
		}
		return nil
	})
	r.deploy(job{name: "web", input: "fingerprinting: false"})
	r.Run("trigger", "web", "--id", "one").Expect(0)
	<-listing
	r.serve()
	g.await(t, 1)

	// The first leader finds all that it has listed claimed by the second.
	first.Signal(syscall.SIGCONT)
	var standing queue.Standing
	e2e.Await(t, "the first leader to look again", func() bool {
		standing, err = r.Queue.Receipt("web", "one").Standing(t.Context())
		return listings.Load() > 2 || standing.Over
	})
	if e2e.Must(r.t, err); standing.Over {
		t.Fatal("the run is over while a task is open")
	}
	g.open()
	r.expectDelivered(ids, "web")
	for _, w := range r.workers {
		w.Signal(syscall.SIGTERM)
		w.Wait().Expect(0)
	}
	e2e.Must(r.t, r.Bus.Conn.Flush())
	if told, _, _ := ends.Pending(); told != 1 {
		t.Errorf("the run's end was told %d times", told)
	}
}

func TestATickClosesTheSideLedgerThatItsPredecessorLeft(t *testing.T) {
	r := newRig(t, 1, 1)
	ids := r.in.Fill("in/", 1, 5)
	r.deploy(job{name: "web", input: "fingerprinting: false, interval: 1h"})
	r.expectDelivered(ids, "web")

	// This is what a leader leaves that dies just after recording its run's end.
	e2e.Must(r.t, r.Ledgers.For("web").Side("tick-0").Begin(t.Context(), 0, func(string) (bool, error) { return false, nil }))
	r.deploy(job{name: "web", input: "interval: 1s"})
	r.AwaitSettled()
}
