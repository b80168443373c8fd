//go:build unix

package cluster

import (
	"fmt"
	"net/http"
	"slices"
	"syscall"
	"testing"
	"time"

	"github.com/bucketline/bucketline/internal/e2e"
	"github.com/bucketline/bucketline/internal/testbed"
)

// Each way to resume a run has a job: by its fingerprints, by a trigger's side ledger, by a tick's, and by a replay's.
var (
	everyKind = []job{
		{name: "kept"}, {name: "plain", input: "fingerprinting: false,"},
		{name: "ticked", input: "fingerprinting: false, interval: 1h,"}, {name: "replayed"},
	}
	everyName = []string{"kept", "plain", "ticked", "replayed"}
)

// midRun starts a run of each kind on three workers, and returns while their tasks are
// done, staged and committed. The tasks go on when the gate opens.
func midRun(t *testing.T) (r *rig, g *gate, ids []string) {
	r = newRig(t, 3, 3)
	g, ids = r.startEveryKind()
	return r, g, ids
}

func (r *rig) startEveryKind() (g *gate, ids []string) {
	ids, g = r.fillTasks("in/", 3), r.closeGate()
	for _, j := range everyKind {
		r.deploy(j)
	}
	r.Run("trigger", "kept").Expect(0)
	e2e.Must(r.t, r.Bus.Conn.Publish("bucketline.trigger.plain", nil))
	r.Run("replay", "replayed").Expect(0)
	g.await(r.t, 6)
	return g, ids
}

func TestAWorkerIsKilled(t *testing.T) {
	r, g, ids := midRun(t)
	r.busiest().Kill()
	g.open()
	r.expectDelivered(ids, everyName...)
}

func TestAWorkerIsFrozenPastItsLeaseAndWoken(t *testing.T) {
	r, g, ids := midRun(t)
	frozen := r.busiest()
	frozen.Signal(syscall.SIGSTOP)
	g.open()
	r.expectDelivered(ids, everyName...)

	frozen.Signal(syscall.SIGCONT)
	frozen.AwaitReadiness(http.StatusOK)
	frozen.Signal(syscall.SIGTERM) // It first carries on with the tasks that it had in hand.
	frozen.Wait().Expect(0)
	r.expectDelivered(ids, everyName...)
}

// A machine that loses power closes no connection, so NATS goes on handing its worker tasks.
func TestASilentWorkersTasksMoveOnWithin30Seconds(t *testing.T) {
	r := newRig(t, 3, 1)
	r.fillTasks("in/", 1)
	taken := make(chan time.Time, 8)
	r.in.Proxy.SetHook(func(step testbed.Step) testbed.Fault {
		if step.Operation != "GetObject" {
			return nil
		}
		taken <- time.Now()
		return testbed.Stall(time.Hour)
	})
	r.deploy(job{name: "web"})
	r.Run("trigger", "web").Expect(0)
	first := <-taken
	r.workers[0].Signal(syscall.SIGSTOP)
	r.serve()
	select {
	case second := <-taken:
		t.Log("the task moved on after", second.Sub(first).Round(time.Second))
	case <-time.After(30 * time.Second):
		t.Error("the task is still with the silent worker")
	}
}

func (r *rig) ledgersLeader() *testbed.Node {
	leader := r.Ledger().Cluster.Leader
	return r.nats.Nodes[slices.IndexFunc(r.nats.Nodes, func(n *testbed.Node) bool { return n.Name == leader })]
}

func TestTheNATSLeaderIsKilled(t *testing.T) {
	r, g, ids := midRun(t)
	r.ledgersLeader().Kill()
	g.open()
	r.expectDelivered(ids, everyName...)
}

func TestTheNATSLeaderHangs(t *testing.T) {
	r, g, ids := midRun(t)
	r.ledgersLeader().Signal(syscall.SIGSTOP)
	g.open()
	r.expectDelivered(ids, everyName...)
}

func (r *rig) restartNATS(away time.Duration) {
	r.nats.Stop()
	for _, w := range r.workers {
		w.AwaitReadiness(http.StatusServiceUnavailable)
	}
	time.Sleep(away)
	for _, node := range r.nats.Nodes {
		node.Start()
	}
	for _, w := range r.workers {
		w.AwaitReadiness(http.StatusOK)
	}
}

func TestAllOfNATSRestarts(t *testing.T) {
	r, g, ids := midRun(t)
	time.AfterFunc(100*time.Millisecond, g.open)
	r.restartNATS(time.Second)
	r.expectDelivered(ids, everyName...)
}

func TestTheJobIsEditedMidRun(t *testing.T) {
	for section, edit := range map[string]func(*job){
		"actions": func(j *job) { j.actions = "{add: {output-fields: {edited: yes}}}" },
		"input":   func(j *job) { j.input += "exclude-regex: [tmp$]," },
		"output":  func(j *job) { j.output = "preprocessors: [gzip], content-type: application/gzip" },
	} {
		t.Run(section, func(t *testing.T) {
			r, g, ids := midRun(t)
			for _, j := range everyKind {
				edit(&j)
				r.deploy(j)
			}
			for _, w := range r.workers {
				w.AwaitStderr("job replayed is live at revision 2")
			}
			g.open()
			r.expectDelivered(ids, everyName...)
		})
	}
}

func TestTriggersRaceWithTicks(t *testing.T) {
	r := newRig(t, 3, 3)
	r.deploy(job{name: "web", input: "interval: 100ms"})
	var ids []string
	for i := range 30 {
		ids = append(ids, r.in.Fill(fmt.Sprint("in/", i, "/"), 2, 5)...)
		e2e.Must(r.t, r.Queue.Trigger(t.Context(), "web", nil))
		e2e.Must(r.t, r.Queue.Trigger(t.Context(), "web", fmt.Appendf(nil, `{"object-names": ["in/%d/"]}`, i)))
	}
	r.expectDelivered(ids, "web")
}

func TestSIGTERMDrains(t *testing.T) {
	r := newRig(t, 3, 1)
	ids, g := r.fillTasks("in/", 3), r.closeGate()
	r.deploy(job{name: "web", input: "fingerprinting: false"})
	r.Run("trigger", "web").Expect(0)
	g.await(t, 2)
	r.workers[0].Signal(syscall.SIGTERM)
	r.workers[0].AwaitReadiness(http.StatusServiceUnavailable)
	g.open()
	r.workers[0].Wait().Expect(0)
	e2e.ExpectDelivered(t, r.out, "web/", ids)

	r.serve()
	r.expectDelivered(ids, "web")
}
