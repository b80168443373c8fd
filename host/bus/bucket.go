package bus

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

var (
	// ErrMissing is a key that has no value.
	ErrMissing = errors.New("no such key")
	// ErrConflict is a Swap that someone else's write came before.
	ErrConflict = errors.New("the key was changed by someone else")
	// ErrMaybeLanded goes with an ErrConflict when the write may have landed before it was replaced.
	ErrMaybeLanded = errors.New("the write may have landed")
)

// A Bucket is a KV bucket for state that decisions rest on. Unlike a plain one it
// reads from the leader, finds out whether a write with a lost reply landed, waits
// while NATS is away, and deletes without leaving markers.
type Bucket struct {
	// Plain is the bucket as any client sees it.
	Plain jetstream.KeyValue

	bus    *Bus
	name   string
	stream jetstream.Stream
}

// Bucket opens a KV bucket, and creates it on first use.
func (b *Bus) Bucket(ctx context.Context, config jetstream.KeyValueConfig) (*Bucket, error) {
	bucket := &Bucket{bus: b, name: config.Bucket}
	var err error
	if bucket.Plain, err = b.KeyValue(ctx, config); err != nil {
		return nil, err
	}
	// On a cluster, a bucket that another worker is creating can be there and then not.
	return bucket, bucket.persist(ctx, func(ctx context.Context) (err error) {
		bucket.stream, err = b.JetStream.Stream(ctx, "KV_"+config.Bucket)
		return err
	})
}

// persist also repeats a request as soon as its connection breaks, and waits for a
// server that denies having the bucket, as one does while it shuts down.
func (b *Bucket) persist(ctx context.Context, request func(context.Context) error) error {
	return Persist(ctx, func(ctx context.Context) error {
		linked, cancel := context.WithCancel(ctx)
		defer cancel()
		defer context.AfterFunc(b.bus.Link(), cancel)()
		err := request(linked)
		if errors.Is(err, context.Canceled) && !errors.Is(ctx.Err(), context.Canceled) {
			return nats.ErrDisconnected
		}
		for _, denial := range []error{jetstream.ErrStreamNotFound, jetstream.ErrJetStreamNotEnabled, jetstream.ErrJetStreamNotEnabledForAccount} {
			if errors.Is(err, denial) {
				return fmt.Errorf("%w: %s: %s", errLagging, b.name, err.Error())
			}
		}
		return err
	})
}

func (b *Bucket) subject(key string) string { return "$KV." + b.name + "." + key }

// Get reads a key's value and revision from the leader. Any replica may answer the
// client's own Get, with an old value.
func (b *Bucket) Get(ctx context.Context, key string) (value []byte, revision uint64, err error) {
	message, err := b.fetch(ctx, messageQuery{LastFor: b.subject(key)})
	return message.Data, message.Sequence, err
}

type messageQuery struct {
	LastFor string `json:"last_by_subj,omitempty"`
	NextFor string `json:"next_by_subj,omitempty"`
	From    uint64 `json:"seq,omitempty"`
}

type storedMessage struct {
	Subject  string `json:"subject"`
	Sequence uint64 `json:"seq"`
	Header   []byte `json:"hdrs"`
	Data     []byte `json:"data"`
}

func (b *Bucket) fetch(ctx context.Context, q messageQuery) (storedMessage, error) {
	query, err := json.Marshal(q)
	if err != nil {
		return storedMessage{}, err
	}
	var reply struct {
		Error   *jetstream.APIError `json:"error"`
		Message storedMessage       `json:"message"`
	}
	err = b.persist(ctx, func(ctx context.Context) error {
		message, err := b.bus.Conn.RequestWithContext(ctx, jetstream.DefaultAPIPrefix+"STREAM.MSG.GET.KV_"+b.name, query)
		if err != nil {
			return err
		}
		reply.Error = nil
		switch err := json.Unmarshal(message.Data, &reply); {
		case err != nil || reply.Error == nil:
			return err
		case reply.Error.ErrorCode == jetstream.JSErrCodeMessageNotFound:
			return ErrMissing
		default:
			return reply.Error
		}
	})
	return reply.Message, err
}

// Put writes a value that no one else writes under that key.
func (b *Bucket) Put(ctx context.Context, key string, value []byte) error {
	return b.persist(ctx, func(ctx context.Context) error {
		_, err := b.bus.JetStream.Publish(ctx, b.subject(key), value)
		return err
	})
}

// Swap writes the value if the key is still at revision last, which is 0 for a new
// key. The value must be one that no other writer could produce, since finding it
// there is how Swap knows that a write with a lost reply landed. After an error
// other than ErrConflict, nobody knows.
func (b *Bucket) Swap(ctx context.Context, key string, value []byte, last uint64) (revision uint64, err error) {
	unanswered := false
	err = b.persist(ctx, func(requestCtx context.Context) error {
		ack, err := b.bus.JetStream.PublishMsg(requestCtx, &nats.Msg{Subject: b.subject(key), Data: value},
			jetstream.WithExpectLastSequencePerSubject(last), jetstream.WithRetryAttempts(0))
		if err == nil {
			revision = ack.Sequence
			return nil
		}
		if !wrongRevision(err) {
			unanswered = true
			return err
		}
		current, at, err := b.Get(ctx, key)
		switch missing := errors.Is(err, ErrMissing); {
		case err != nil && !missing:
			return err
		case bytes.Equal(current, value):
			revision = at
			return nil
		case at == last || at < last && !missing:
			return errLagging
		case unanswered:
			return fmt.Errorf("%w, and %w", ErrConflict, ErrMaybeLanded)
		default:
			return ErrConflict
		}
	})
	return revision, err
}

// writeInFlight is the error code for a key that a write still on its way will change.
const writeInFlight jetstream.ErrorCode = 10164

func wrongRevision(err error) bool {
	api, ok := errors.AsType[*jetstream.APIError](err)
	return ok && (api.ErrorCode == jetstream.JSErrCodeStreamWrongLastSequence || api.ErrorCode == writeInFlight)
}

// Purge removes the keys that match a pattern with NATS wildcards. If before is not
// 0, it spares those written at that revision or later.
func (b *Bucket) Purge(ctx context.Context, pattern string, before uint64) error {
	return b.persist(ctx, func(ctx context.Context) error {
		return b.stream.Purge(ctx, jetstream.WithPurgeSubject(b.subject(pattern)), jetstream.WithPurgeSequence(before))
	})
}

// Keys lists the keys that match a pattern with NATS wildcards.
func (b *Bucket) Keys(ctx context.Context, pattern string) (keys []string, err error) {
	err = b.persist(ctx, func(ctx context.Context) error {
		counts, err := b.bus.Subjects(ctx, "KV_"+b.name, b.subject(""), pattern)
		keys = slices.Collect(maps.Keys(counts))
		return err
	})
	return keys, err
}
