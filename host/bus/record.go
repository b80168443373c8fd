package bus

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
)

// recordVersion is the format of everything that is stored through a Record.
const recordVersion = 1

// A Record is a value of type T under one key, as of one revision.
type Record[T any] struct {
	Value T
	// Revision is 0 while the key is missing.
	Revision uint64
	bucket   *Bucket
	key      string
}

type envelope[T any] struct {
	Version int `json:"version"`
	// Write makes each write's bytes unique, as Swap needs.
	Write string `json:"write"`
	Value T      `json:"value"`
}

// NewRecord is a record for a key that is believed to be missing.
func NewRecord[T any](bucket *Bucket, key string) *Record[T] {
	return &Record[T]{bucket: bucket, key: key}
}

// Load reads a record. A missing key gives the zero value at revision 0.
func Load[T any](ctx context.Context, bucket *Bucket, key string) (*Record[T], error) {
	record := NewRecord[T](bucket, key)
	data, revision, err := bucket.Get(ctx, key)
	if errors.Is(err, ErrMissing) {
		return record, nil
	} else if err != nil {
		return nil, err
	}
	record.Revision = revision
	record.Value, err = Decode[T](bucket, key, data)
	return record, err
}

// Read is Load for those who will not write.
func Read[T any](ctx context.Context, bucket *Bucket, key string) (value T, err error) {
	record, err := Load[T](ctx, bucket, key)
	if err != nil {
		return value, err
	}
	return record.Value, nil
}

// Decode gives the value of a record's bytes.
func Decode[T any](bucket *Bucket, key string, data []byte) (T, error) {
	var stored envelope[T]
	err := json.Unmarshal(data, &stored)
	if stored.Version > recordVersion {
		err = fmt.Errorf("%s in %s was written by a newer Bucketline (format %d); upgrade this one", key, bucket.name, stored.Version)
	} else if err != nil {
		err = fmt.Errorf("%s in %s is damaged: %w", key, bucket.name, err)
	}
	return stored.Value, err
}

// All reads the records whose keys match a pattern. One that is written meanwhile may come twice.
func All[T any](ctx context.Context, bucket *Bucket, pattern string) (values []T, err error) {
	_, err = bucket.Changes(ctx, pattern, 0, func(change Change) error {
		value, err := Decode[T](bucket, change.Key, change.Value)
		values = append(values, value)
		return err
	})
	return values, err
}

// Store writes a record whatever the key held.
func Store[T any](ctx context.Context, bucket *Bucket, key string, value T) error {
	data, err := json.Marshal(envelope[T]{Version: recordVersion, Value: value})
	if err != nil {
		return err
	}
	return bucket.Put(ctx, key, data)
}

// Swap stores the value if no one else has written since the record's revision.
// Its errors are those of [Bucket.Swap], and leave the record as it was.
func (r *Record[T]) Swap(ctx context.Context, value T) error {
	data, err := json.Marshal(envelope[T]{Version: recordVersion, Write: rand.Text()[:13], Value: value})
	if err != nil {
		return err
	}
	revision, err := r.bucket.Swap(ctx, r.key, data, r.Revision)
	if err == nil {
		r.Value, r.Revision = value, revision
	}
	return err
}

// Unchanged is what the function given to Update returns to have nothing written.
var Unchanged = errors.New("unchanged") //nolint:revive,staticcheck // an answer like fs.SkipDir, and no failure

// Update applies change to the key's latest value until the result is stored.
func Update[T any](ctx context.Context, bucket *Bucket, key string, change func(value *T, revision uint64) error) (*Record[T], error) {
	for {
		record, err := Load[T](ctx, bucket, key)
		if err != nil {
			return nil, err
		}
		value := record.Value
		if err := change(&value, record.Revision); errors.Is(err, Unchanged) {
			return record, nil
		} else if err != nil {
			return nil, err
		}
		if err := record.Swap(ctx, value); !errors.Is(err, ErrConflict) {
			return record, err
		}
	}
}
