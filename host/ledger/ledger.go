// Package ledger keeps a job's tasks, fingerprints, failures and rejects in NATS KV.
//
// One key, the head, names everything else. A change writes new entries under fresh
// ids, swaps the head by compare-and-set, and only then deletes. So two planners
// never claim one object, and a crash leaves at most entries that nothing names.
//
//	JOB.head                 the open tasks, the packs, the failures and the rejects
//	JOB.data.ID.task         a task
//	JOB.data.ID.BLOB.N       piece N of a long list, of a task or of the head
//	JOB.key.HASH             which task writes a literal key
//	JOB.lock, .clock, .batch, .schema
//	JOB=SIDE.head and so on    a side ledger, such as a replay's
package ledger

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/bucketline/bucketline/host/bus"
)

// BucketName is the KV bucket that holds every job's ledger.
const BucketName = "bucketline_ledger"

// A Store holds the ledgers of all jobs.
type Store struct {
	bus    *bus.Bus
	bucket *bus.Bucket
}

// Open opens the store, and creates it on first use.
func Open(ctx context.Context, b *bus.Bus) (*Store, error) {
	bucket, err := b.Bucket(ctx, jetstream.KeyValueConfig{Bucket: BucketName, Description: "Bucketline's tasks and fingerprints"})
	return &Store{bus: b, bucket: bucket}, err
}

// A Ledger is one job's record of what is claimed, delivered and failed.
type Ledger struct {
	*Store
	// name is the job's, or that of one of its sides.
	name string
	// life is that of the side that Begin has opened.
	life string
}

// For gives the ledger of that name.
func (s *Store) For(name string) *Ledger { return &Ledger{Store: s, name: name} }

type head struct {
	// Life tells a side ledger from earlier ones of its name.
	Life string `json:"life,omitempty"`
	// Era is that of the last run to work on a side ledger.
	Era uint64 `json:"era,omitempty"`

	Tasks    []ID          `json:"tasks,omitempty"`
	Packs    []pack        `json:"packs,omitempty"`
	Failures list[Failure] `json:"failures,omitzero"`
	Rejects  list[Reject]  `json:"rejects,omitzero"`
	// Sighted is the latest time at which any fingerprint can have been seen.
	Sighted time.Time `json:"sighted,omitzero"`
}

// sight never goes back, or a machine whose clock is behind would age fingerprints early.
func (h *head) sight(now time.Time) {
	if now.After(h.Sighted) {
		h.Sighted = now
	}
}

// names lists the ids that the head keeps alive.
func (h *head) names() []ID {
	ids := slices.Clone(h.Tasks)
	for _, p := range h.Packs {
		ids = append(ids, p.Owner)
	}
	for _, b := range slices.Concat(h.Failures.Blobs, h.Rejects.Blobs) {
		ids = append(ids, b.Owner)
	}
	return ids
}

// An ID names a task or a blob of the head. It starts with the revision of the head
// that it was written for: once the head has moved on without it, it is garbage.
type ID string

func newID(headRevision uint64) ID { return ID(fmt.Sprintf("%d-%s", headRevision, token())) }

func (id ID) headRevision() uint64 {
	number, _, _ := strings.Cut(string(id), "-")
	revision, _ := strconv.ParseUint(number, 10, 64)
	return revision
}

func token() string { return strings.ToLower(rand.Text()[:12]) }

func (l *Ledger) key(parts ...string) string { return l.name + "." + strings.Join(parts, ".") }

func (l *Ledger) loadHead(ctx context.Context) (*bus.Record[head], error) {
	record, err := bus.Load[head](ctx, l.bucket, l.key("head"))
	if err == nil && l.life != "" && record.Value.Life != l.life {
		return nil, ErrClosed
	}
	return record, err
}

// Exists reports whether the job has ever run.
func (l *Ledger) Exists(ctx context.Context) (bool, error) {
	record, err := l.loadHead(ctx)
	return err == nil && record.Revision > 0, err
}

// view calls read with the latest head, and again if an entry that it names has gone.
func (l *Ledger) view(ctx context.Context, read func(*bus.Record[head]) error) error {
	var missingAt uint64
	for {
		record, err := l.loadHead(ctx)
		if err != nil {
			return err
		}
		revision := record.Revision
		switch err := read(record); {
		case errors.Is(err, bus.ErrConflict):
		case !errors.Is(err, bus.ErrMissing):
			return err
		case revision == missingAt:
			return fmt.Errorf("the ledger of job %s is damaged: %w; restore NATS from a backup", l.name, err)
		default:
			missingAt = revision
		}
	}
}

// update applies change to the latest head until the result is stored, and then
// deletes what the head no longer names. Change makes its entries under ids from fresh.
func (l *Ledger) update(ctx context.Context, change func(h *head, fresh func() ID) error) error {
	return l.view(ctx, func(record *bus.Record[head]) error {
		before := record.Value.names()
		h := record.Value
		err := change(&h, func() ID { return newID(record.Revision) })
		if errors.Is(err, bus.Unchanged) {
			return nil
		} else if err != nil {
			return err
		}
		if err := record.Swap(ctx, h); err != nil {
			return err
		}
		return l.deleteUnnamed(ctx, before, h)
	})
}
