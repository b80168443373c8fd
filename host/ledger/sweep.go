package ledger

import (
	"context"
	"slices"
	"strings"
)

// Sweep deletes what crashes and lost races have left, and the claims on literal
// keys once no task is open.
func (l *Ledger) Sweep(ctx context.Context) error {
	record, err := l.loadHead(ctx)
	if err != nil || record.Revision == 0 {
		return err
	}
	keys, err := l.bucket.Keys(ctx, l.key(">"))
	if err != nil {
		return err
	}
	var old []ID
	claims := false
	for _, key := range keys {
		switch parts := strings.Split(key, "."); parts[1] {
		case "key":
			claims = true
		case "data":
			if id := ID(parts[2]); id.headRevision() < record.Revision {
				old = append(old, id)
			}
		}
	}
	if claims && len(record.Value.Tasks) == 0 {
		if err := l.bucket.Purge(ctx, l.key("key", "*"), record.Revision); err != nil {
			return err
		}
	}
	slices.Sort(old)
	return l.deleteUnnamed(ctx, slices.Compact(old), record.Value)
}

func (l *Ledger) deleteUnnamed(ctx context.Context, ids []ID, h head) error {
	named := h.names()
	for _, id := range ids {
		if slices.Contains(named, id) {
			continue
		}
		if err := l.bucket.Purge(ctx, l.key("data", string(id), ">"), 0); err != nil {
			return err
		}
	}
	return nil
}
