package ledger

import (
	"io/fs"
	"log/slog"
	"path/filepath"
	"strconv"
	"testing"
	"time"

	"github.com/bucketline/bucketline/host/bus"
	"github.com/bucketline/bucketline/sdk"
)

func TestTheStateShrinksAfterAMillionObjectsAreDeleted(t *testing.T) {
	const objects, maxAge = 1_000_000, time.Hour
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	// sizeAfter opens the state for one change, and gives its size on disk when it is closed.
	state := t.TempDir()
	sizeAfter := func(change func(*Ledger)) (size int64) {
		b, err := bus.Open(bus.Options{State: state}, slog.New(slog.DiscardHandler))
		check(err)
		store, err := Open(t.Context(), b)
		check(err)
		change(store.For("job"))
		b.Close()
		check(filepath.Walk(state, func(_ string, info fs.FileInfo, err error) error {
			if err == nil {
				size += info.Size()
			}
			return err
		}))
		return size
	}

	full := sizeAfter(func(l *Ledger) {
		fingerprints := make([]Fingerprint, objects)
		for i := range fingerprints {
			fingerprints[i] = FingerprintOf("s3://raw/", sdk.Object{Key: strconv.Itoa(i), ETag: "e"})
		}
		check(l.update(t.Context(), func(h *head, fresh func() ID) error {
			h.Sighted = time.Now()
			return l.addPacks(t.Context(), h, fresh, fingerprints, time.Time{})
		}))
	})
	emptied := sizeAfter(func(l *Ledger) {
		// One empty listing finds them missing, and a later one forgets them.
		for _, now := range []time.Time{time.Now(), time.Now().Add(2 * maxAge)} {
			index, err := l.Index(t.Context(), true)
			check(err)
			check(index.Age(t.Context(), true, maxAge, now))
		}
	})
	// NATS gives back whole blocks, of 4 MiB, and keeps its last.
	if full < 16*objects || full > 25*objects || emptied > 5<<20 {
		t.Errorf("the state took %d bytes, and %d once they were forgotten", full, emptied)
	}
}
