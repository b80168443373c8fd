package queue

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/bucketline/bucketline/host/bus"
	"github.com/bucketline/bucketline/host/ledger"
	"github.com/bucketline/bucketline/host/worker"
)

const (
	taskVersion = 1
	// askAgainEvery is how long a run waits for word of a task before it looks for itself.
	askAgainEvery = 5 * time.Second
)

func taskSubject(job string, id ledger.ID) string { return "bucketline.task." + job + "." + string(id) }
func doneSubject(job string, id ledger.ID) string { return "bucketline.done." + job + "." + string(id) }

// A Task says where a worker finds a task.
type Task struct {
	Version int       `json:"version"`
	Ledger  string    `json:"ledger"`
	ID      ledger.ID `json:"id"`
	// Output is empty, or names a replay's other output.
	Output string `json:"output,omitempty"`
}

// A report tells the runs that wait for a task what became of it. An empty one sends them to the ledger.
type report struct {
	Outcome *worker.Outcome `json:"outcome,omitempty"`
	Error   string          `json:"error,omitempty"`
}

// A Crew has the workers do a ledger's tasks.
type Crew struct {
	queue  *Queue
	ledger *ledger.Ledger
	output string
}

// Crew makes a crew.
func (q *Queue) Crew(l *ledger.Ledger, output string) Crew {
	return Crew{queue: q, ledger: l, output: output}
}

// Do queues a task and waits for its end. Cancelling ctx ends only the wait.
func (c Crew) Do(ctx context.Context, id ledger.ID) (worker.Outcome, error) {
	job := ledger.JobOf(c.ledger.Name())
	reports, err := c.queue.bus.Conn.SubscribeSync(doneSubject(job, id))
	if err != nil {
		return worker.Outcome{}, err
	}
	defer reports.Unsubscribe() //nolint:errcheck // It fails only once the connection is closed.

	for {
		if err := c.enqueue(ctx, job, id); err != nil {
			return worker.Outcome{}, err
		}
		var r report
		waiting, stop := context.WithTimeout(ctx, askAgainEvery)
		if message, err := reports.NextMsgWithContext(waiting); err == nil {
			_ = json.Unmarshal(message.Data, &r)
		}
		stop()
		switch {
		case r.Outcome != nil:
			return *r.Outcome, nil
		case r.Error != "":
			return worker.Outcome{}, errors.New(r.Error)
		case ctx.Err() != nil:
			return worker.Outcome{}, context.Cause(ctx)
		}
		if outcome, done, err := c.look(ctx, id); done || err != nil {
			return outcome, err
		}
	}
}

func (c Crew) enqueue(ctx context.Context, job string, id ledger.ID) error {
	body, err := json.Marshal(Task{Version: taskVersion, Ledger: c.ledger.Name(), ID: id, Output: c.output})
	if err != nil {
		return err
	}
	return bus.Persist(ctx, func(ctx context.Context) error {
		_, err := c.queue.bus.JetStream.Publish(ctx, taskSubject(job, id), body)
		// A subject that is full has no code of its own: it shares that of a store that is closed.
		if api, ok := errors.AsType[*jetstream.APIError](err); ok && strings.Contains(api.Description, "maximum messages per subject") {
			return nil
		}
		return err
	})
}

func (c Crew) look(ctx context.Context, id ledger.ID) (outcome worker.Outcome, done bool, err error) {
	task, err := c.ledger.Task(ctx, id)
	if err == nil && task.State() == ledger.Done {
		outcome.Counts, done = task.Counts(), true
		outcome.SetAside, err = task.SetAside(ctx)
	}
	if errors.Is(err, bus.ErrMissing) {
		err = ledger.ErrFinished
	}
	return outcome, done, err
}

// A TaskFeed gives a worker the tasks of one job.
type TaskFeed struct{ feed }

// Tasks makes a feed, for one goroutine.
func (q *Queue) Tasks(job string) *TaskFeed {
	return &TaskFeed{feed{queue: q, line: q.tasks, job: job}}
}

// A HeldTask is a task that this worker has been given.
type HeldTask struct {
	Task
	*Lease
	feed *TaskFeed
}

// Next waits for a task. After an error it may be called again.
func (f *TaskFeed) Next(ctx context.Context) (*HeldTask, error) {
	held, err := f.next(ctx)
	if err != nil {
		return nil, err
	}
	t := &HeldTask{Lease: held, feed: f}
	switch err := json.Unmarshal(held.message.Data(), &t.Task); {
	case t.Version > taskVersion:
		held.Return(lease)
		return nil, errors.New("a newer Bucketline has queued a task; upgrade this one")
	case err != nil || ledger.JobOf(t.Ledger) != f.job || held.message.Subject() != taskSubject(f.job, t.ID):
		held.Done()
		return nil, fmt.Errorf("a message on %s is no task, and is dropped", held.message.Subject())
	}
	return t, nil
}

// Report ends the hold and tells the waiting runs. A task that has failed stays open
// in the ledger, for the next run to queue again.
func (t *HeldTask) Report(outcome worker.Outcome, failure error) {
	var r report
	switch {
	case failure == nil:
		r.Outcome = &outcome
	case !errors.Is(failure, ledger.ErrFinished):
		r.Error = failure.Error()
	}
	t.Done()
	conn, subject := t.feed.queue.bus.Conn, doneSubject(t.feed.job, t.ID)
	if body, err := json.Marshal(r); err != nil || conn.Publish(subject, body) != nil { // as when it is too large
		_ = conn.Publish(subject, nil)
	}
}
