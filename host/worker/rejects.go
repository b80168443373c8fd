package worker

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"
	"unicode/utf8"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/bucketline/bucketline/host/batch"
	"github.com/bucketline/bucketline/host/event"
	"github.com/bucketline/bucketline/host/ledger"
)

// shownRejects is how many of a task's rejects its outcome names.
const shownRejects = 3

// rejects takes a pass's rejected events to the dead letter, or keeps them for the ledger.
type rejects struct {
	pass *pass

	mu    sync.Mutex
	first []ledger.Reject

	kept []ledger.Reject
	// room is what the ledger has left, known from the first reject on.
	room *int
	// overflowed holds the objects whose rejects did not fit.
	overflowed map[int]bool

	router *batch.Router
	routed batch.Routed
	letter event.Event
}

func (p *pass) newRejects() *rejects {
	r := &rejects{pass: p, overflowed: map[int]bool{}}
	if p.DeadLetter != nil {
		r.router = p.DeadLetter.Layout.NewRouter(p.numbers)
	}
	return r
}

// add fails the object if an event of it cannot be kept.
func (r *rejects) add(ctx context.Context, origin *event.Origin, rejections ...event.Rejection) error {
	if len(rejections) == 0 {
		return nil
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	all := make([]ledger.Reject, len(rejections))
	for i, rejection := range rejections {
		all[i] = ledger.Reject{URL: origin.URL, Position: rejection.Position.String(), Reason: rejection.Reason, At: time.Now().UTC()}
		if len(r.first) < shownRejects {
			r.first = append(r.first, all[i])
		}
		all[i].Text = rejection.Text
	}
	if r.router != nil {
		return r.post(ctx, origin, all)
	}
	return r.keep(ctx, origin, all)
}

func (r *rejects) keep(ctx context.Context, origin *event.Origin, all []ledger.Reject) error {
	if r.room == nil {
		room, err := r.pass.ledger.RejectRoom(ctx)
		if err != nil {
			return err
		}
		r.room = &room
	}
	if r.overflowed[origin.Index] {
		return nil
	}
	r.kept = append(r.kept, all...)
	for _, reject := range all {
		*r.room -= reject.Size()
	}
	if *r.room >= 0 {
		return nil
	}

	r.overflowed[origin.Index] = true
	r.kept = slices.DeleteFunc(r.kept, func(reject ledger.Reject) bool {
		if reject.URL == origin.URL {
			*r.room += reject.Size()
		}
		return reject.URL == origin.URL
	})
	r.failObject(origin, fmt.Sprintf("its rejected events (%s: %s) pass the %d MiB that NATS keeps for a job; give the job a dead-letter, or clear its rejects",
		all[0].Position, all[0].Reason, ledger.MaxRejectBytes>>20))
	return nil
}

func (r *rejects) post(ctx context.Context, origin *event.Origin, all []ledger.Reject) error {
	r.routed.Reset()
	for _, reject := range all {
		r.letter.Locate(origin, event.Position{})
		err := r.letter.Parse(Letter(reject))
		if err == nil {
			err = r.router.Route(&r.letter, &r.routed)
		}
		if err != nil {
			r.failObject(origin, fmt.Sprintf("the dead-letter cannot take the event rejected at %s: %v", reject.Position, err))
			return nil
		}
	}
	if err := r.router.Finish(ctx, &r.routed); err != nil {
		return err
	}
	return r.pass.writers[len(r.pass.Outputs)].Write(&r.routed)
}

func (r *rejects) failObject(origin *event.Origin, reason string) {
	r.pass.fail(origin.Index, ledger.Broken, reason)
	r.pass.spoil()
}

// Letter is a reject as a JSON event. The record's bytes are kept exactly: as text
// where they are UTF-8, and else as base64.
func Letter(reject ledger.Reject) []byte {
	letter := struct {
		Object   string    `json:"object"`
		Position string    `json:"position"`
		Reason   string    `json:"reason"`
		Time     time.Time `json:"time"`
		Event    string    `json:"event,omitzero"`
		Base64   []byte    `json:"event_base64,omitzero"`
	}{Object: reject.URL, Position: reject.Position, Reason: reject.Reason, Time: reject.At}
	if utf8.Valid(reject.Text) {
		letter.Event = string(reject.Text)
	} else {
		letter.Base64 = reject.Text
	}
	text, _ := json.Marshal(letter, jsontext.AllowInvalidUTF8(true)) // Nothing else in it can fail.
	return text
}
