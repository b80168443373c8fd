package queue

import (
	"context"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/bucketline/bucketline/host/retry"
)

const (
	// lease is how long a silent worker keeps a message. The pull that it has left waiting can win it a second.
	lease      = 10 * time.Second
	renewEvery = lease / 4
	// pullTime is long, since each idle job has two pulls waiting.
	pullTime = 2 * time.Minute

	electionSubject = "$JS.EVENT.ADVISORY.CONSUMER.LEADER_ELECTED."
)

// A feed takes one job's messages from a line, one at a time.
type feed struct {
	queue    *Queue
	line     line
	job      string
	consumer jetstream.Consumer
}

// next waits for a message. After an error it may be called again.
func (f *feed) next(ctx context.Context) (*Lease, error) {
	for ctx.Err() == nil {
		message, err := f.pull(ctx)
		if err != nil && ctx.Err() == nil {
			f.consumer = nil
			return nil, err
		} else if message != nil {
			return hold(message), nil
		}
	}
	return nil, context.Cause(ctx)
}

func (f *feed) pull(ctx context.Context) (_ jetstream.Msg, err error) {
	if f.consumer == nil {
		f.consumer, err = f.queue.bus.Consumer(ctx, f.line.name, jetstream.ConsumerConfig{
			Durable: f.job, FilterSubject: f.line.subject(f.job), AckPolicy: jetstream.AckExplicitPolicy, AckWait: lease,
		})
		if err != nil {
			return nil, err
		}
	}
	ctx, cancel := context.WithTimeout(ctx, pullTime)
	defer cancel()
	defer context.AfterFunc(f.queue.bus.Link(), cancel)() // The pull is lost with the connection.

	// It is also lost with the server that leads the consumer.
	elections, err := f.queue.bus.Conn.Subscribe(electionSubject+f.line.name+"."+f.job, func(*nats.Msg) { cancel() })
	if err != nil {
		return nil, err
	}
	defer elections.Unsubscribe() //nolint:errcheck // It fails only once the connection is closed.

	batch, err := f.consumer.Fetch(1, jetstream.FetchContext(ctx), jetstream.FetchHeartbeat(pullTime/5))
	if err != nil {
		return nil, err
	}
	if message := <-batch.Messages(); message != nil || ctx.Err() != nil {
		return message, nil
	}
	return nil, batch.Error()
}

// A Lease is a worker's hold on a message. It is renewed until the message is settled.
type Lease struct {
	message jetstream.Msg
	// Drop stops renewing, and leaves the message to whoever has it now.
	Drop func()
}

func hold(message jetstream.Msg) *Lease {
	held, drop := context.WithCancel(context.Background())
	go func() {
		for retry.Sleep(held, renewEvery); held.Err() == nil; retry.Sleep(held, renewEvery) {
			_ = message.InProgress()
		}
	}()
	return &Lease{message: message, Drop: drop}
}

// Return gives the message back, for any worker to take after a wait. If that is
// lost on the way, the lease runs out.
func (l *Lease) Return(after time.Duration) {
	l.Drop()
	_ = l.message.NakWithDelay(after)
}

// Done removes the message. If that is lost on the way, it comes again and is found done.
func (l *Lease) Done() {
	l.Drop()
	_ = l.message.Ack()
}
