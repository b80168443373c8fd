package queue

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"time"

	"github.com/bucketline/bucketline/host/bus"
	"github.com/bucketline/bucketline/host/ledger"
	"github.com/bucketline/bucketline/host/run"
)

// receiptsLast is how long a trigger's id is remembered.
const receiptsLast = 30 * 24 * time.Hour

// A Receipt is the record of one trigger's id. It implements [run.Record].
type Receipt struct {
	bucket *bus.Bucket
	key    string
}

// Standing is how far a trigger has come.
type Standing struct {
	// Owner is the stamp of the first message with the id, and empty until a worker has it.
	Owner string `json:"owner"`
	// Life is that of the side ledger which the run works on, if it has one.
	Life string `json:"life,omitempty"`
	// Last is the latest try that has ended, if any has.
	Last *run.Summary `json:"last,omitempty"`
	Over bool         `json:"over,omitempty"`
}

// Receipt gives the record of an id.
func (q *Queue) Receipt(job, id string) Receipt {
	sum := sha256.Sum256([]byte(id))
	return Receipt{bucket: q.receipts, key: job + "." + hex.EncodeToString(sum[:16])}
}

// Standing reads the record.
func (r Receipt) Standing(ctx context.Context) (Standing, error) {
	return bus.Read[Standing](ctx, r.bucket, r.key)
}

// Claim makes a message the id's owner, unless it has one.
func (r Receipt) Claim(ctx context.Context, stamp string) (Standing, error) {
	record, err := bus.Update(ctx, r.bucket, r.key, func(s *Standing, _ uint64) error {
		if s.Owner != "" {
			return bus.Unchanged
		}
		s.Owner = stamp
		return nil
	})
	if err != nil {
		return Standing{}, err
	}
	return record.Value, nil
}

// Join implements [run.Record]. A side in another life means that a repeat of the replay
// has finished the work. It always writes, since a deposed NATS leader can still answer a read.
func (r Receipt) Join(ctx context.Context, life string, try run.Summary) (over bool, err error) {
	_, err = bus.Update(ctx, r.bucket, r.key, func(s *Standing, _ uint64) error {
		switch {
		case s.Over:
		case s.Life == "":
			s.Life = life
		case s.Life != life:
			s.Last, s.Over = &try, true
		}
		over = s.Over
		return nil
	})
	return over && err == nil, err
}

// Keep implements [run.Record].
func (r Receipt) Keep(ctx context.Context, summary run.Summary) error {
	_, err := bus.Update(ctx, r.bucket, r.key, func(s *Standing, _ uint64) error {
		if s.Over {
			return ledger.ErrClosed
		}
		s.Last, s.Over = &summary, !summary.Retryable()
		return nil
	})
	return err
}
