package ledger

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
)

const (
	// pieceSize leaves room for headers under NATS's default max_payload of 1 MiB.
	pieceSize = 512 << 10
	// maxInline keeps small an entry that is written again and again.
	maxInline = 8 << 10
)

// A blob is immutable bytes of any length, written before the entry that names it.
type blob struct {
	Owner ID     `json:"owner"`
	Name  string `json:"name"`
	Size  int    `json:"size"`
}

func (l *Ledger) pieceKey(b blob, offset int) string {
	return l.key("data", string(b.Owner), b.Name, strconv.Itoa(offset/pieceSize))
}

func (l *Ledger) writeBlob(ctx context.Context, owner ID, data []byte) (blob, error) {
	b := blob{Owner: owner, Name: token(), Size: len(data)}
	for offset := 0; offset < len(data); offset += pieceSize {
		if err := l.bucket.Put(ctx, l.pieceKey(b, offset), data[offset:min(offset+pieceSize, len(data))]); err != nil {
			return blob{}, err
		}
	}
	return b, nil
}

func (l *Ledger) readBlob(ctx context.Context, b blob) ([]byte, error) {
	data := make([]byte, 0, b.Size)
	for offset := 0; offset < b.Size; offset += pieceSize {
		piece, _, err := l.bucket.Get(ctx, l.pieceKey(b, offset))
		if err != nil {
			return nil, fmt.Errorf("%s: %w", l.pieceKey(b, offset), err)
		}
		data = append(data, piece...)
	}
	return data, nil
}

// A list lives in its entry while it is short, and in blobs beyond that.
type list[T any] struct {
	Blobs []blob `json:"blobs,omitempty"`
	Tail  []T    `json:"tail,omitempty"`
}

// with returns the list with more items. A blob that it needs belongs to owner.
func (s list[T]) with(ctx context.Context, l *Ledger, owner ID, items ...T) (list[T], error) {
	s.Tail = slices.Concat(s.Tail, items)
	data, err := json.Marshal(s.Tail)
	if err != nil || len(data) <= maxInline {
		return s, err
	}
	// Growing a short last blob keeps the number of blobs down.
	if last := len(s.Blobs) - 1; last >= 0 && s.Blobs[last].Size < pieceSize/4 {
		earlier, err := l.readBlob(ctx, s.Blobs[last])
		if err != nil {
			return s, err
		}
		data = slices.Concat(earlier[:len(earlier)-1], []byte(","), data[1:])
		s.Blobs = s.Blobs[:last]
	}
	b, err := l.writeBlob(ctx, owner, data)
	return list[T]{Blobs: slices.Concat(s.Blobs, []blob{b})}, err
}

func (s list[T]) load(ctx context.Context, l *Ledger) (all []T, err error) {
	err = s.each(ctx, l, func(item T) { all = append(all, item) })
	return all, err
}

// each holds one blob in memory at a time.
func (s list[T]) each(ctx context.Context, l *Ledger, visit func(T)) error {
	for _, b := range s.Blobs {
		data, err := l.readBlob(ctx, b)
		if err != nil {
			return err
		}
		var items []T
		if err := json.Unmarshal(data, &items); err != nil {
			return fmt.Errorf("%s is damaged: %w", l.pieceKey(b, 0), err)
		}
		for _, item := range items {
			visit(item)
		}
	}
	for _, item := range s.Tail {
		visit(item)
	}
	return nil
}

// size is about how many bytes the list takes.
func (s list[T]) size() int {
	size := 0
	for _, b := range s.Blobs {
		size += b.Size
	}
	return size
}
