package ledger

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/bucketline/bucketline/host/bus"
	"github.com/bucketline/bucketline/host/event"
)

// A State is how far a task has come.
type State string

// The states, in order.
const (
	// Planned is done again from the start after a crash.
	Planned State = "planned"
	// Committed is published again after a crash.
	Committed State = "committed"
	// Done waits to be folded into the head.
	Done State = "done"
)

// A Plan is what a task knows of the run that made it.
type Plan struct {
	RunID string    `json:"run-id"`
	Run   event.Run `json:"run"`
	// Input stands for the input that listed the objects. Under another, the task is released.
	Input string `json:"input"`
	// Source is the URL of the objects' store, without secrets.
	Source         string `json:"source,omitempty"`
	Fingerprinting bool   `json:"fingerprinting,omitempty"`
}

// Counts say what became of a task's objects and events.
// EventsIn + Added = Dropped + Rejected + Written.
type Counts struct {
	Read     int64 `json:"read"`
	Bytes    int64 `json:"bytes"`
	EventsIn int64 `json:"events-in"`
	Added    int64 `json:"added"`
	Dropped  int64 `json:"dropped"`
	Rejected int64 `json:"rejected"`
	Written  int64 `json:"written"`
	Outputs  int64 `json:"outputs"`
	BytesOut int64 `json:"bytes-out,omitzero"`
}

// Add adds other to c.
func (c *Counts) Add(other Counts) {
	c.Read += other.Read
	c.Bytes += other.Bytes
	c.EventsIn += other.EventsIn
	c.Added += other.Added
	c.Dropped += other.Dropped
	c.Rejected += other.Rejected
	c.Written += other.Written
	c.Outputs += other.Outputs
	c.BytesOut += other.BytesOut
}

// A Probe is the search for the object that kills workers.
type Probe struct {
	// Suspect is the object that is run alone.
	Suspect Fingerprint `json:"suspect"`
	// Starts counts how often it has been started.
	Starts int `json:"starts"`
}

type entry struct {
	Plan
	State   State        `json:"state"`
	Objects list[Object] `json:"objects"`

	Attempt int `json:"attempt"`
	// Held stays true when a worker dies, which is how Deaths is counted.
	Held   bool  `json:"held,omitempty"`
	Deaths int   `json:"deaths,omitempty"`
	Probe  Probe `json:"probe,omitzero"`
	// Committer is the attempt whose outputs count.
	Committer int `json:"committer,omitempty"`

	// Staged is what may have been staged; from the commit on, what is to be published.
	Staged list[Staged] `json:"staged,omitzero"`
	Sinks  []Sink       `json:"sinks,omitempty"`
	// Intended counts the outputs in Staged before the commit.
	Intended int `json:"intended,omitempty"`
	// SetAside holds the objects that the task does not deliver.
	SetAside list[Failure] `json:"set-aside,omitzero"`
	Rejects  list[Reject]  `json:"rejects,omitzero"`
	Counts   Counts        `json:"counts,omitzero"`
}

// A Task is a bounded set of objects that is delivered as one, as of one look at it.
type Task struct {
	ID     ID
	Plan   Plan
	ledger *Ledger
	record *bus.Record[entry]
}

func (l *Ledger) taskKey(id ID) string { return l.key("data", string(id), "task") }

func (l *Ledger) createTask(ctx context.Context, id ID, plan Plan, objects []Object) error {
	stored, err := list[Object]{}.with(ctx, l, id, objects...)
	if err != nil {
		return err
	}
	return bus.NewRecord[entry](l.bucket, l.taskKey(id)).Swap(ctx, entry{Plan: plan, State: Planned, Objects: stored})
}

// Task reads a task. Once it is folded, the error is [bus.ErrMissing].
func (l *Ledger) Task(ctx context.Context, id ID) (*Task, error) {
	record, err := bus.Load[entry](ctx, l.bucket, l.taskKey(id))
	if err != nil {
		return nil, err
	} else if record.Revision == 0 {
		return nil, fmt.Errorf("%s: %w", l.taskKey(id), bus.ErrMissing)
	}
	return &Task{ID: id, Plan: record.Value.Plan, ledger: l, record: record}, nil
}

// Tasks reads the tasks that the head names.
func (l *Ledger) Tasks(ctx context.Context) (tasks []*Task, err error) {
	err = l.view(ctx, func(record *bus.Record[head]) (err error) {
		tasks, err = l.tasksOf(ctx, record.Value)
		return err
	})
	return tasks, err
}

func (l *Ledger) tasksOf(ctx context.Context, h head) (tasks []*Task, err error) {
	tasks = make([]*Task, len(h.Tasks))
	for i, id := range h.Tasks {
		if tasks[i], err = l.Task(ctx, id); err != nil {
			return nil, err
		}
	}
	return tasks, nil
}

// State is how far the task has come.
func (t *Task) State() State { return t.record.Value.State }

// Counts are set from the commit on.
func (t *Task) Counts() Counts { return t.record.Value.Counts }

// Sinks lists the outputs that may hold something staged.
func (t *Task) Sinks() []Sink { return t.record.Value.Sinks }

// Objects lists all the task's objects.
func (t *Task) Objects(ctx context.Context) ([]Object, error) {
	return t.record.Value.Objects.load(ctx, t.ledger)
}

// SetAside lists the objects that the task does not deliver, and why.
func (t *Task) SetAside(ctx context.Context) ([]Failure, error) {
	return t.record.Value.SetAside.load(ctx, t.ledger)
}

// ErrFinished is a task that someone else has finished.
var ErrFinished = errors.New("the task is finished")

// Take starts an attempt at a task. Every earlier attempt loses its right to commit.
func (l *Ledger) Take(ctx context.Context, id ID) (*Attempt, error) {
	record, err := bus.Update(ctx, l.bucket, l.taskKey(id), func(e *entry, revision uint64) error {
		if revision == 0 || e.State == Done {
			return ErrFinished
		}
		if e.Held && e.State == Planned {
			e.Deaths++
		}
		e.Attempt++
		e.Held = true
		return nil
	})
	if err != nil {
		return nil, err
	}
	return &Attempt{Task: Task{ID: id, Plan: record.Value.Plan, ledger: l, record: record}}, nil
}

// OpenTasks counts, by job, the tasks that are not done. Those of its sides are the job's.
func (s *Store) OpenTasks(ctx context.Context) (map[string]int, error) {
	open := map[string]int{}
	_, err := s.bucket.Changes(ctx, s.For("*").taskKey("*"), 0, func(change bus.Change) error {
		if change.Deleted {
			return nil
		}
		task, err := bus.Decode[entry](s.bucket, change.Key, change.Value)
		if name, _, _ := strings.Cut(change.Key, "."); err == nil && task.State != Done {
			open[JobOf(name)]++
		}
		return err
	})
	return open, err
}
