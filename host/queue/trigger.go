package queue

import (
	"context"
	"crypto/rand"
	"fmt"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/bucketline/bucketline/host/bus"
)

// heardOn is the header of a message that came on one of the job's on-message subjects.
const heardOn = "Bucketline-Heard-On"

// triggerSubject is where a message runs a job.
func triggerSubject(job string) string { return "bucketline.trigger." + job }

// Trigger queues a trigger, and returns when NATS has stored it.
func (q *Queue) Trigger(ctx context.Context, job string, body []byte) error {
	return q.publish(ctx, &nats.Msg{Subject: triggerSubject(job), Data: body}, rand.Text())
}

func (q *Queue) publish(ctx context.Context, message *nats.Msg, id string) error {
	return bus.Persist(ctx, func(ctx context.Context) error {
		_, err := q.bus.JetStream.PublishMsg(ctx, message, jetstream.WithMsgID(id))
		return err
	})
}

// Listen queues each message on a subject for a job, once however many workers listen.
func (q *Queue) Listen(job, subject string, lost func(error)) (*nats.Subscription, error) {
	return q.bus.Conn.QueueSubscribe(subject, "bucketline-"+job, func(heard *nats.Msg) {
		message, id := &nats.Msg{Subject: triggerSubject(job), Data: heard.Data, Header: nats.Header{heardOn: {heard.Subject}}}, rand.Text()
		err := q.publish(context.Background(), message, id)
		for bus.Away(err) { // No one else has the message.
			err = q.publish(context.Background(), message, id)
		}
		if err != nil {
			lost(fmt.Errorf("cannot queue a message from %s: %w", heard.Subject, err))
		}
	})
}

// Waiting counts the triggers that are not finished, by job.
func (q *Queue) Waiting(ctx context.Context) (map[string]uint64, error) {
	return q.bus.Subjects(ctx, q.triggers.name, triggerSubject(""), "*")
}

// A TriggerFeed gives a worker the triggers of one job.
type TriggerFeed struct{ feed }

// Triggers makes a feed, for one goroutine.
func (q *Queue) Triggers(job string) *TriggerFeed {
	return &TriggerFeed{feed{queue: q, line: q.triggers, job: job}}
}

// A HeldTrigger is a trigger that this worker has been given.
type HeldTrigger struct {
	*Lease
	Body []byte
	// Heard says that it came on one of the job's on-message subjects.
	Heard bool
	// Stamp tells the message from any other, and is the same each time that it comes.
	Stamp string
	Tries int
}

// Next waits for a trigger. After an error it may be called again.
func (f *TriggerFeed) Next(ctx context.Context) (*HeldTrigger, error) {
	held, err := f.next(ctx)
	if err != nil {
		return nil, err
	}
	about, err := held.message.Metadata()
	if err != nil {
		held.Return(time.Second)
		return nil, err
	}
	return &HeldTrigger{
		Lease: held, Body: held.message.Data(), Heard: held.message.Headers().Get(heardOn) != "", Tries: int(about.NumDelivered),
		Stamp: fmt.Sprintf("%s-%d", about.Timestamp.UTC().Format("20060102T150405"), about.Sequence.Stream),
	}, nil
}
