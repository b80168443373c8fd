//go:build linux

package soak

import (
	"fmt"
	"strings"
	"time"

	"github.com/bucketline/bucketline/host/run"
	"github.com/bucketline/bucketline/internal/e2e"
	"github.com/bucketline/bucketline/internal/testbed"
)

const (
	batchSize      = 8
	eventsInObject = 100
	arrivalEvery   = 300 * time.Millisecond
)

// A user has objects arrive in batches. The job "live" finds them on its schedule, and
// is edited and replayed meanwhile. The job "plain" has no fingerprints, and a trigger for each batch.
type user struct {
	*soak
	module                  string
	batches, edits, replays int
	// arrived and replayed hold the ids of events.
	arrived, replayed []string
}

func (s *soak) newUser() *user {
	module, err := testbed.Example("mask-go", "")
	e2e.Must(s.t, err)
	u := &user{soak: s, module: module}
	u.deployLive()
	u.command("deploy", u.File("plain.yaml", fmt.Sprintf(`name: plain
input: {s3: {%s, object-names: [in/], fingerprinting: false, staging: true, retry: {interval: 200ms}}}
output: {file: {%s, object-name: {name: plain}, retry: {interval: 200ms}}}`, u.store.Options(), u.files.Options())))
	u.File("replay.yaml", fmt.Sprintf("s3: {%s, object-name: {name: replayed}, retry: {interval: 200ms}}", u.store.Options()))
	return u
}

// deployLive changes the actions each time, the output every second time and the input every third.
func (u *user) deployLive() {
	u.command("deploy", u.File("live.yaml", fmt.Sprintf(`name: live
input: {s3: {%s, object-names: [in/], exclude-regex: [never-%d], interval: 1s, staging: true, retry: {interval: 200ms}}}
actions: [{wasm: {module: %q}}, {add: {output-fields: {edit: %d}}}]
output: {s3: {%[1]s, object-name: {name: "live/${app}"}, preprocessors: [gzip], tags: {edit: "%[5]d"}, retry: {interval: 200ms}}}`,
		u.store.Options(), u.edits/3, u.module, u.edits, u.edits/2)))
}

// command repeats a command that a fault has broken, as a person would.
func (u *user) command(args ...string) {
	var result e2e.Result
	for range 10 {
		if result = u.Run(args...); result.Code == 0 {
			return
		}
		time.Sleep(time.Second)
	}
	u.t.Errorf("%v keeps failing: %s", args, result.Stderr)
}

type batch struct {
	number int
	prefix string
	ids    []string
}

// work has objects go on arriving while a command waits for NATS.
func (u *user) work(stop <-chan struct{}) {
	batches := make(chan batch, 8)
	go func() {
		defer close(batches)
		for {
			select {
			case <-stop:
				return
			default:
				batches <- u.arrive()
			}
		}
	}()
	for b := range batches {
		u.ask(b)
	}
}

func (u *user) arrive() batch {
	b := batch{number: u.batches, prefix: fmt.Sprintf("in/%d/", u.batches)}
	for i := range batchSize {
		key := fmt.Sprint(b.prefix, i)
		text, ids := e2e.Events(key, eventsInObject)
		if i%4 == 0 { // Blank lines make it too large for memory, so it goes to the spool disk.
			u.store.Put(key, append(text, strings.Repeat(strings.Repeat(" ", 1023)+"\n", 1024)...))
		} else {
			u.store.Put(key+".gz", e2e.Gzip(text))
		}
		b.ids = append(b.ids, ids...)
		time.Sleep(arrivalEvery)
	}
	u.batches, u.arrived = u.batches+1, append(u.arrived, b.ids...)
	return b
}

func (u *user) ask(b batch) {
	id := fmt.Sprint("batch-", b.number)
	for range 1 + b.number%2 {
		u.command("trigger", "plain", "--id", id, "--object-names", b.prefix)
	}
	if b.number%2 == 0 {
		u.command("replay", "live", "--id", id, "--object-names", b.prefix, "--output", "replay.yaml")
		u.replays, u.replayed = u.replays+1, append(u.replayed, b.ids...)
	}
	if b.number%5 == 4 {
		u.edits++
		u.deployLive()
	}
}

// awaitDelivery waits for a whole run that began after the last object came, and for the queues to empty.
func (u *user) awaitDelivery() {
	since := time.Now()
	e2e.Await(u.t, "a whole run", func() bool {
		time.Sleep(100 * time.Millisecond)
		last, _ := u.Board.Last(u.t.Context(), "live")
		return last != nil && last.Cause == run.BySchedule && last.Started.After(since) && !last.Unfinished()
	})
	u.AwaitSettled()
}
