package ledger

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/bucketline/bucketline/host/bus"
)

// answerWithin is how long a lock's holder has to show that it lives.
const answerWithin = 5 * time.Second

// ErrLocked is a job whose lock someone else holds.
var ErrLocked = errors.New("already running")

// Lock keeps a second "run" or tick of the job from starting. It is an inbox that its
// holder answers on, so a dead holder's is free at once. Delivery does not rest on
// it: a holder that was only frozen loses its tasks by compare-and-set.
func (l *Ledger) Lock(ctx context.Context) (unlock func(), err error) {
	conn := l.bus.Conn
	host, _ := os.Hostname()
	inbox := conn.NewInbox()
	answering, err := conn.Subscribe(inbox, func(question *nats.Msg) {
		_ = question.Respond(fmt.Appendf(nil, "process %d on %s", os.Getpid(), host))
	})
	if err != nil {
		return nil, err
	}
	unlock = func() { _ = answering.Unsubscribe() }

	_, err = bus.Update(ctx, l.bucket, l.key("lock"), func(holder *string, _ uint64) error {
		if *holder != "" && *holder != inbox {
			if answer, err := conn.Request(*holder, nil, answerWithin); err == nil {
				return fmt.Errorf("job %s is %w, in %s", l.name, ErrLocked, answer.Data)
			}
		}
		*holder = inbox
		return nil
	})
	if err != nil {
		unlock()
		return nil, err
	}
	return unlock, nil
}
