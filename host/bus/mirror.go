package bus

import (
	"context"
	"strings"
	"sync"
)

// A Mirror is a copy of the records whose keys match a pattern with one "*". Reading
// it again fetches only what has changed, so a page can ask for hundreds every second.
type Mirror[T any] struct {
	bucket         *Bucket
	prefix, suffix string

	mu     sync.Mutex
	after  uint64
	values map[string]T
}

// NewMirror fetches nothing yet.
func NewMirror[T any](bucket *Bucket, pattern string) *Mirror[T] {
	prefix, suffix, _ := strings.Cut(pattern, "*")
	return &Mirror[T]{bucket: bucket, prefix: prefix, suffix: suffix, values: map[string]T{}}
}

// Read gives the values as of now, by what stands for the "*". Callers share them, and must not change them.
func (m *Mirror[T]) Read(ctx context.Context) (byName map[string]T, err error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	pattern := m.prefix + "*" + m.suffix
	m.after, err = m.bucket.Changes(ctx, pattern, m.after, func(change Change) (err error) {
		m.values[change.Key], err = Decode[T](m.bucket, change.Key, change.Value)
		return err
	})
	if err != nil {
		return nil, err
	}
	keys, err := m.bucket.Keys(ctx, pattern) // A purge is no change.
	if err != nil {
		return nil, err
	}
	kept, byName := map[string]T{}, map[string]T{}
	for _, key := range keys {
		if value, known := m.values[key]; known {
			kept[key], byName[key[len(m.prefix):len(key)-len(m.suffix)]] = value, value
		}
	}
	m.values = kept
	return byName, nil
}
