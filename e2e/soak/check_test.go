//go:build linux

package soak

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/bucketline/bucketline/internal/e2e"
)

// checkDelivered reads every output back, and trusts nothing that the workers say.
func (s *soak) checkDelivered(u *user) {
	for prefix, want := range map[string]struct {
		place e2e.Place
		ids   []string
	}{"live/": {s.store, u.arrived}, "plain/": {s.files, u.arrived}, "replayed/": {s.store, u.replayed}} {
		if err := e2e.CheckDelivered(want.place, prefix, want.ids); err != nil {
			s.t.Errorf("%s: %v", prefix, err)
		} else {
			s.t.Logf("%s holds its %d events, each once", prefix, len(want.ids))
		}
	}
}

// stopWorkers fails if a child has outlived any worker that there has been.
func (s *soak) stopWorkers() {
	for _, w := range s.workers {
		w.Signal(syscall.SIGTERM)
		w.Wait().Expect(0)
	}
	for _, w := range s.dead {
		if result := w.Wait(); result.Code != -1 {
			s.t.Errorf("worker %d ended by itself, with code %d", w.PID(), result.Code)
		}
	}
}

func (s *soak) checkNothingLeft() {
	// A worker that is killed while it starts a plugin leaves a folder, which any command deletes a little later.
	e2e.Await(s.t, "an empty "+s.temporary, func() bool {
		s.Run("plugin", "list").Expect(0)
		files, err := os.ReadDir(s.temporary)
		e2e.Must(s.t, err)
		if len(files) > 0 {
			s.t.Log("temporary files:", files)
			time.Sleep(5 * time.Second)
		}
		return len(files) == 0
	})
	// Each child starts in the workers' folder, which nothing else is in.
	e2e.Await(s.t, "the workers' children to end", func() bool {
		folders, _ := filepath.Glob("/proc/[0-9]*/cwd")
		return !slices.ContainsFunc(folders, func(link string) bool {
			folder, _ := os.Readlink(link)
			return folder == s.Dir
		})
	})
	var logs strings.Builder
	for _, w := range s.everyWorker() {
		logs.WriteString(w.Stderr())
	}
	s.t.Logf("the workers told of a full disk %d times, and lost a task to another %d times",
		strings.Count(logs.String(), syscall.EFBIG.Error()), strings.Count(logs.String(), "a task is dropped"))
}

// A level is what a worker and NATS hold while the jobs are paused.
type level struct {
	goroutines int
	state      uint64
}

// atRest has a worker dump its goroutines, which ends it, and starts another in its place.
func (s *soak) atRest(worker int) (l level) {
	jobs := []string{"live", "plain"}
	for _, job := range jobs {
		e2e.Must(s.t, s.Jobs.SetPaused(s.t.Context(), job, true))
	}
	w := s.workers[worker]
	time.Sleep(3 * time.Second)
	e2e.Await(s.t, "the plugins to end", func() bool { return len(w.Children("")) == 0 })
	w.Signal(syscall.SIGQUIT)
	l.goroutines = strings.Count(w.Wait().Stderr, "\ngoroutine ")
	s.quit, s.workers[worker] = append(s.quit, w), s.serve(worker)
	s.workers[worker].AwaitReadiness(http.StatusOK)

	for name := range s.Bus.JetStream.StreamNames(s.t.Context()).Name() {
		l.state += s.Stream(name).State.Bytes
	}
	for _, job := range jobs {
		e2e.Must(s.t, s.Jobs.SetPaused(s.t.Context(), job, false))
	}
	return l
}

// memory is what the oldest worker has in use.
func (s *soak) memory() (kB int64) {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", s.workers[0].PID()))
	e2e.Must(s.t, err)
	_, rest, _ := strings.Cut(string(status), "RssAnon:")
	_, err = fmt.Sscan(rest, &kB)
	e2e.Must(s.t, err)
	return kB
}

func (s *soak) checkLevel(before, after level, memory []int64, batches int) {
	const (
		spareGoroutines = 10
		spareMemory     = 32 << 10
		// The latest runs and revisions are kept up to a number.
		boundedState = 256 << 10
		// A batch adds its fingerprints, and the receipts of a trigger and of a replay.
		stateOfBatch = 16*batchSize + 1024
	)
	early, late := slices.Max(memory[:len(memory)/2]), slices.Max(memory[len(memory)/2:])
	report := fmt.Sprintf("goroutines %d, then %d; peak memory %d MB, then %d MB; state %d kB, then %d kB",
		before.goroutines, after.goroutines, early>>10, late>>10, before.state>>10, after.state>>10)
	if before.goroutines == 0 || after.goroutines > before.goroutines+spareGoroutines || late > early+spareMemory || after.state > before.state+boundedState+uint64(batches)*stateOfBatch {
		s.t.Error("not level: " + report)
	} else {
		s.t.Log(report)
	}
}
