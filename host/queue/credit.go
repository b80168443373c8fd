package queue

import (
	"errors"
	"time"

	"github.com/nats-io/nats.go"
)

// Several runs can wait for one task, and only one may count it: the run that planned
// it or, if that has ended, one of the others. No delivery rests on which.
const (
	plannerSuffix = ".planner"
	heirSuffix    = ".heir"
)

// claimCredit has a planner show that it waits. Any other run may get a token on the subscription.
func claimCredit(conn *nats.Conn, doneSubject string, planned bool) (*nats.Subscription, error) {
	if planned {
		return conn.Subscribe(doneSubject+plannerSuffix, func(question *nats.Msg) { _ = question.Respond(nil) })
	}
	return conn.QueueSubscribeSync(doneSubject+heirSuffix, "heirs")
}

// giveCredit comes before the task's report, so that the token is there when the wait ends.
func giveCredit(conn *nats.Conn, doneSubject string) {
	if _, err := conn.Request(doneSubject+plannerSuffix, nil, time.Second); errors.Is(err, nats.ErrNoResponders) {
		_ = conn.Publish(doneSubject+heirSuffix, nil)
	}
}
