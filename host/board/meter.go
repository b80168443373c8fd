package board

import (
	"context"
	"log/slog"
	"sync"
	"time"

	"github.com/bucketline/bucketline/host/worker"
)

// meterEvery is how long work gathers on a worker before it is stored.
const meterEvery = 2 * time.Second

// A Meter gathers one worker's work and adds it to the series. With no work it writes nothing.
type Meter struct {
	board *Board
	log   *slog.Logger

	mu       sync.Mutex
	gathered map[string]Work
	// storing keeps Flush from returning while a timer's flush is under way.
	storing sync.Mutex
}

// Meter makes a meter for one worker.
func (b *Board) Meter(log *slog.Logger) *Meter { return &Meter{board: b, log: log} }

// WorkOf gives what a task has done.
func WorkOf(task worker.Outcome) Work {
	c := task.Counts
	work := Work{Objects: c.Read, Bytes: c.Bytes, EventsIn: c.EventsIn, Written: c.Written, Rejected: c.Rejected}
	for _, failure := range task.SetAside {
		if failure.Kind.MarksObject() {
			work.FailedObjects++
		}
	}
	return work
}

// Add counts work for a job, and for all jobs.
func (m *Meter) Add(job string, work Work) {
	if work == (Work{}) {
		return
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.gathered == nil {
		m.gathered = map[string]Work{}
		time.AfterFunc(meterEvery, m.Flush)
	}
	for _, name := range []string{job, AllJobs} {
		sum := m.gathered[name]
		sum.add(work)
		m.gathered[name] = sum
	}
}

// Flush stores what has gathered. What NATS does not take in time is missing from the graphs.
func (m *Meter) Flush() {
	m.storing.Lock()
	defer m.storing.Unlock()
	m.mu.Lock()
	gathered := m.gathered
	m.gathered = nil
	m.mu.Unlock()

	ctx, cancel := context.WithTimeout(context.Background(), PostEvery)
	defer cancel()
	for job, work := range gathered {
		if err := m.board.addWork(ctx, job, time.Now(), work); err != nil {
			m.log.Warn("cannot add to the console's graphs: " + err.Error())
			return
		}
	}
}
