package queue

import (
	"context"
	"encoding/json"
	"errors"
	"strings"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/bucketline/bucketline/host/bus"
	"github.com/bucketline/bucketline/host/ledger"
	"github.com/bucketline/bucketline/host/worker"
)

// askAgainEvery is how long a run waits for word of a task before it looks for itself.
const askAgainEvery = 5 * time.Second

// A Crew has the workers do a ledger's tasks.
type Crew struct {
	queue  *Queue
	ledger *ledger.Ledger
	output string
	runID  string
}

// Crew makes a crew for one run.
func (q *Queue) Crew(l *ledger.Ledger, output, runID string) Crew {
	return Crew{queue: q, ledger: l, output: output, runID: runID}
}

// Do queues a task and waits for its end. Cancelling ctx ends only the wait. If another
// run counts the task, the outcome tells only of the objects that were not delivered.
func (c Crew) Do(ctx context.Context, id ledger.ID) (worker.Outcome, error) {
	task, err := c.ledger.Task(ctx, id)
	if errors.Is(err, bus.ErrMissing) {
		return worker.Outcome{}, ledger.ErrFinished
	} else if err != nil {
		return worker.Outcome{}, err
	}
	planned := task.Plan.RunID == c.runID
	claim, err := claimCredit(c.queue.bus.Conn, doneSubject(ledger.JobOf(c.ledger.Name()), id), planned)
	if err != nil {
		return worker.Outcome{}, err
	}
	defer claim.Unsubscribe() //nolint:errcheck // It fails only once the connection is closed.

	outcome, err := c.await(ctx, id)
	if tokens, _, _ := claim.Pending(); !planned && tokens <= 0 {
		outcome = worker.Outcome{SetAside: outcome.SetAside}
	}
	return outcome, err
}

func (c Crew) await(ctx context.Context, id ledger.ID) (worker.Outcome, error) {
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
