package queue

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/bucketline/bucketline/host/ledger"
	"github.com/bucketline/bucketline/host/worker"
)

const taskVersion = 1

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
	if failure == nil {
		giveCredit(conn, subject)
	}
	if body, err := json.Marshal(r); err != nil || conn.Publish(subject, body) != nil { // as when it is too large
		_ = conn.Publish(subject, nil)
	}
}
