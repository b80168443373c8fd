// Package board is where workers post what they are doing and have done, for people
// to see. No delivery rests on it.
package board

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/bucketline/bucketline/host/bus"
	"github.com/bucketline/bucketline/host/run"
)

const (
	// PostEvery is how often a worker with nothing new shows that it lives.
	PostEvery = 10 * time.Second
	// ProgressEvery is how often it posts while something changes.
	ProgressEvery = 500 * time.Millisecond
	// keptRuns is how many of a job's runs are kept.
	keptRuns = 100
)

// A Board holds the workers and the runs of one NATS.
type Board struct{ workers, runs *bus.Bucket }

// Open opens the board, and creates it on first use.
func Open(ctx context.Context, b *bus.Bus) (board *Board, err error) {
	board = &Board{}
	board.workers, err = b.Bucket(ctx, jetstream.KeyValueConfig{Bucket: "bucketline_workers", Description: "Bucketline's living workers", TTL: 3 * PostEvery})
	if err != nil {
		return nil, err
	}
	board.runs, err = b.Bucket(ctx, jetstream.KeyValueConfig{Bucket: "bucketline_runs", Description: "The latest runs of Bucketline's jobs"})
	return board, err
}

// A Worker is what one worker says of itself.
type Worker struct {
	ID      string    `json:"id"`
	Host    string    `json:"host"`
	PID     int       `json:"pid"`
	Version string    `json:"version"`
	Started time.Time `json:"started"`
	// Tasks is how many it has in hand.
	Tasks int `json:"tasks"`
	// Runs are those that it leads.
	Runs []run.Summary `json:"runs,omitempty"`
	// Unable says, by job, why it cannot run the job. Troubles says which store the job waits for.
	Unable   map[string]string `json:"unable,omitempty"`
	Troubles map[string]string `json:"troubles,omitempty"`
}

// Name tells the worker from others in a message.
func (w Worker) Name() string { return fmt.Sprintf("worker %d on %s", w.PID, w.Host) }

// Post shows a worker for a while.
func (b *Board) Post(ctx context.Context, w Worker) error { return bus.Store(ctx, b.workers, w.ID, w) }

// Leave takes a worker off the board.
func (b *Board) Leave(ctx context.Context, id string) error { return b.workers.Purge(ctx, id, 0) }

// Workers lists the workers, the oldest first.
func (b *Board) Workers(ctx context.Context) ([]Worker, error) {
	workers, err := bus.All[Worker](ctx, b.workers, "*")
	slices.SortFunc(workers, func(a, b Worker) int { return strings.Compare(a.ID, b.ID) })
	return slices.CompactFunc(workers, func(a, b Worker) bool { return a.ID == b.ID }), err
}

// Progress gives the counts of a run that is under way.
func (b *Board) Progress(ctx context.Context, job, id string) (s run.Summary, running bool) {
	workers, _ := b.Workers(ctx)
	for _, w := range workers {
		if i := slices.IndexFunc(w.Runs, func(s run.Summary) bool { return s.Job == job && s.Run == id }); i >= 0 {
			return w.Runs[i], true
		}
	}
	return s, false
}

// Record keeps a run that has ended. One that found nothing to do is kept only until the next.
func (b *Board) Record(ctx context.Context, s run.Summary) error {
	if err := b.saveSuccess(ctx, s); err != nil {
		return err
	}
	if err := b.recordLast(ctx, s); err != nil || s.Idle() {
		return err
	}
	_, err := bus.Update(ctx, b.runs, "history."+s.Job, func(history *[]run.Summary, _ uint64) error {
		others := slices.DeleteFunc(*history, func(earlier run.Summary) bool { return earlier.Run == s.Run && earlier.Objects.Read == 0 })
		*history = slices.Insert(others[:min(len(others), keptRuns-1)], 0, s)
		return nil
	})
	return err
}

// recordLast goes by when a run ended, since an outage of NATS can hold back the word of a failed try.
func (b *Board) recordLast(ctx context.Context, s run.Summary) error {
	_, err := bus.Update(ctx, b.runs, "last."+s.Job, func(last *run.Summary, _ uint64) error {
		if last.Ended().After(s.Ended()) {
			return bus.Unchanged
		}
		*last = s
		return nil
	})
	return err
}

// History lists a job's runs that did something, the latest first.
func (b *Board) History(ctx context.Context, job string) ([]run.Summary, error) {
	return bus.Read[[]run.Summary](ctx, b.runs, "history."+job)
}

// Last gives a job's latest run, or nil.
func (b *Board) Last(ctx context.Context, job string) (*run.Summary, error) {
	return bus.Read[*run.Summary](ctx, b.runs, "last."+job)
}

// LastRuns mirrors every job's latest run.
func (b *Board) LastRuns() *bus.Mirror[*run.Summary] {
	return bus.NewMirror[*run.Summary](b.runs, "last.*")
}

// Remove forgets a job's runs.
func (b *Board) Remove(ctx context.Context, job string) error { return b.runs.Purge(ctx, "*."+job, 0) }
