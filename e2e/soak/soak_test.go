//go:build linux

// Package soak keeps three workers busy under a seeded schedule of faults, and then counts every event.
package soak

import (
	"flag"
	"fmt"
	"maps"
	"net/http"
	"os"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/bucketline/bucketline/internal/e2e"
	"github.com/bucketline/bucketline/internal/testbed"
)

var (
	faultCount = flag.Int("faults", 0, "how many faults to cause; without it the soak is skipped")
	seed       = flag.Uint64("seed", uint64(time.Now().Unix()), "the seed of the faults")
)

// A soak is the cluster, and all that has been done to it.
type soak struct {
	*e2e.Home
	e2e.Observer
	t     *testing.T
	nats  *testbed.NATS
	store e2e.Store
	// files is an output, and temporary is the TMPDIR of every process.
	files     e2e.Folder
	temporary string
	// workers[0] is never killed, so that a leak has time to show in it.
	workers    []e2e.Worker
	dead, quit []e2e.Worker
}

func TestSoak(t *testing.T) {
	if *faultCount == 0 {
		t.Skip("make soak runs it")
	}
	t.Log("seed", *seed)
	s := start(t)
	user := s.newUser()
	user.ask(user.arrive())
	user.awaitDelivery()
	before := s.atRest(1)

	stop := make(chan struct{})
	var busy sync.WaitGroup
	busy.Go(func() { user.work(stop) })
	began, chaos := time.Now(), s.newChaos(*seed)
	memory := chaos.cause(*faultCount)
	close(stop)
	busy.Wait()
	counts := chaos.counts()
	for _, kind := range slices.Sorted(maps.Keys(counts)) {
		t.Logf("%5d × %s", counts[kind], kind)
	}
	t.Logf("%d faults in %s, with %d objects, %d edits and %d replays",
		chaos.total(), time.Since(began).Round(time.Second), user.batches*batchSize, user.edits, user.replays)

	user.awaitDelivery()
	s.checkLevel(before, s.atRest(0), memory, user.batches)
	s.stopWorkers()
	s.checkDelivered(user)
	s.checkNothingLeft()
}

func start(t *testing.T) *soak {
	s := &soak{Home: e2e.NewHome(t), t: t, nats: testbed.StartNATS(t, 3), store: e2e.NewStore(t, testbed.S3(t)), files: e2e.NewFolder(t)}
	s.temporary = t.TempDir()
	s.Env = []string{"BUCKETLINE_NATS=" + s.nats.URL, "TMPDIR=" + s.temporary}
	for i := range 3 {
		s.workers = append(s.workers, s.serve(i))
	}
	t.Cleanup(s.keepLogs)
	for _, w := range s.workers {
		w.AwaitReadiness(http.StatusOK)
	}
	s.Observer = e2e.Observe(t, s.nats.URL)
	return s
}

// serve starts a worker whose requests to the store say which it is.
func (s *soak) serve(place int) e2e.Worker {
	home := *s.Home
	home.Env = append(slices.Clip(home.Env), "AWS_SDK_UA_APP_ID="+appID(place))
	return home.Serve()
}

func appID(place int) string { return fmt.Sprint("worker-", place) }

func (s *soak) everyWorker() []e2e.Worker { return slices.Concat(s.dead, s.quit, s.workers) }

func (s *soak) keepLogs() {
	if !s.t.Failed() {
		return
	}
	file, err := os.CreateTemp("", "bucketline-soak-*.log")
	e2e.Must(s.t, err)
	defer file.Close()
	for _, w := range s.everyWorker() {
		fmt.Fprintf(file, "== worker %d\n%s", w.PID(), w.Stderr())
	}
	s.t.Log("the workers' logs are in", file.Name())
}
