package ledger

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"slices"

	"github.com/bucketline/bucketline/host/bus"
	"github.com/bucketline/bucketline/sdk"
)

type keyClaim struct {
	RunID string `json:"run-id"`
	Task  ID     `json:"task"`
}

// ClaimKey reserves a literal key for the attempt's task. It fails with
// [sdk.ErrExists] if another open task, or any task of the same run, has it.
func (a *Attempt) ClaimKey(ctx context.Context, place, key string) error {
	l := a.ledger
	sum := sha256.Sum256([]byte(place + "\x00" + key))
	_, err := bus.Update(ctx, l.bucket, l.key("key", hex.EncodeToString(sum[:16])), func(claim *keyClaim, revision uint64) error {
		if claim.Task == a.ID {
			return bus.Unchanged
		}
		if revision > 0 {
			holder, err := l.Task(ctx, claim.Task)
			if err != nil && !errors.Is(err, bus.ErrMissing) {
				return err
			}
			if claim.RunID == a.Plan.RunID || err == nil && holder.State() != Done {
				return sdk.ErrExists.Errorf("another batch of this job writes %q too; give each a name of its own", key)
			}
		}
		*claim = keyClaim{RunID: a.Plan.RunID, Task: a.ID}
		return nil
	})
	return err
}

// NextBatch gives a batch number, from 1, that no other batch of the job gets.
func (l *Ledger) NextBatch(ctx context.Context) (int64, error) {
	record, err := bus.Update(ctx, l.bucket, l.parent().key("batch"), func(number *int64, _ uint64) error {
		*number++
		return nil
	})
	if err != nil {
		return 0, err
	}
	return record.Value, nil
}

// A Schema is every field that the job has written, as sorted "path:type" texts.
type Schema struct {
	Number int64    `json:"number"`
	Fields []string `json:"fields"`
}

// Covers reports whether the schema has all the fields.
func (s Schema) Covers(fields []string) bool {
	return s.Number > 0 && !slices.ContainsFunc(fields, func(field string) bool {
		_, found := slices.BinarySearch(s.Fields, field)
		return !found
	})
}

// WidenSchema adds fields to the job's schema, whose number rises if any is new.
func (l *Ledger) WidenSchema(ctx context.Context, fields []string) (Schema, error) {
	record, err := bus.Update(ctx, l.bucket, l.parent().key("schema"), func(schema *Schema, _ uint64) error {
		if schema.Covers(fields) {
			return bus.Unchanged
		}
		schema.Number++
		schema.Fields = slices.Compact(slices.Sorted(slices.Values(slices.Concat(schema.Fields, fields))))
		size := 0
		for _, field := range schema.Fields {
			size += len(field)
		}
		if size > pieceSize {
			return sdk.ErrConfig.Errorf("track-schema: the names of the job's %d fields pass %d KiB; remove those whose names are data", len(schema.Fields), pieceSize>>10)
		}
		return nil
	})
	if err != nil {
		return Schema{}, err
	}
	return record.Value, nil
}
