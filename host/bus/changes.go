package bus

import (
	"bytes"
	"context"
	"errors"
	"strings"
)

// A Change is the latest write to a key.
type Change struct {
	Key      string
	Value    []byte
	Revision uint64
	Deleted  bool
}

// Changes reports, in order, the keys that match a pattern and were written after a
// revision. It returns the revision to go on from. Unlike a watch it asks the leader,
// so it has seen every write that came before it, and needs no repair after an outage.
func (b *Bucket) Changes(ctx context.Context, pattern string, after uint64, report func(Change) error) (uint64, error) {
	for {
		message, err := b.fetch(ctx, messageQuery{From: after + 1, NextFor: b.subject(pattern)})
		if errors.Is(err, ErrMissing) {
			return after, nil
		} else if err != nil {
			return after, err
		}
		err = report(Change{
			Key: strings.TrimPrefix(message.Subject, b.subject("")), Value: message.Data, Revision: message.Sequence,
			Deleted: bytes.Contains(message.Header, []byte("KV-Operation:")),
		})
		if err != nil {
			return after, err
		}
		after = message.Sequence
	}
}
