// Package queue hands tasks and triggers to workers through JetStream. It only
// hands out work: what is done, and by whom, is for the ledger to say.
package queue

import (
	"context"
	"errors"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/bucketline/bucketline/host/bus"
)

// A Queue holds the tasks and triggers of all jobs.
type Queue struct {
	bus             *bus.Bus
	tasks, triggers line
	receipts        *bus.Bucket
}

// A line is a work queue with one consumer for each job.
type line struct {
	name    string
	subject func(job string) string
}

// Open opens the queues, and creates them on first use.
func Open(ctx context.Context, b *bus.Bus) (q *Queue, err error) {
	q = &Queue{
		bus:      b,
		tasks:    line{name: "bucketline_tasks", subject: func(job string) string { return taskSubject(job, "*") }},
		triggers: line{name: "bucketline_triggers", subject: triggerSubject},
	}
	// A task has a subject of its own, so that it is queued once however many runs ask.
	_, err = b.Stream(ctx, jetstream.StreamConfig{
		Name: q.tasks.name, Description: "Bucketline's tasks that wait for a worker", Subjects: []string{q.tasks.subject("*")},
		Retention: jetstream.WorkQueuePolicy, Discard: jetstream.DiscardNew, DiscardNewPerSubject: true, MaxMsgsPerSubject: 1,
	})
	if err != nil {
		return nil, err
	}
	_, err = b.Stream(ctx, jetstream.StreamConfig{
		Name: q.triggers.name, Description: "Bucketline's triggers that wait for a worker", Subjects: []string{q.triggers.subject("*")},
		Retention: jetstream.WorkQueuePolicy, Discard: jetstream.DiscardNew,
	})
	if err != nil {
		return nil, err
	}
	q.receipts, err = b.Bucket(ctx, jetstream.KeyValueConfig{Bucket: "bucketline_receipts", Description: "Which of Bucketline's triggers have run", TTL: receiptsLast})
	return q, err
}

// Remove deletes a job's consumers, and its waiting tasks and triggers, if the job is gone.
// It asks last, so that what is queued for a new job of that name stays.
func (q *Queue) Remove(ctx context.Context, job string, gone func(context.Context) (bool, error)) error {
	for _, l := range []line{q.tasks, q.triggers} {
		err := bus.Persist(ctx, func(ctx context.Context) error {
			stream, err := q.bus.JetStream.Stream(ctx, l.name)
			if err != nil {
				return err
			}
			if isGone, err := gone(ctx); !isGone || err != nil {
				return err
			}
			if err := stream.DeleteConsumer(ctx, job); err != nil && !errors.Is(err, jetstream.ErrConsumerNotFound) {
				return err
			}
			return stream.Purge(ctx, jetstream.WithPurgeSubject(l.subject(job)), jetstream.WithPurgeSequence(stream.CachedInfo().State.LastSeq+1))
		})
		if err != nil {
			return err
		}
	}
	return nil
}
