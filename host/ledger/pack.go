package ledger

import (
	"context"
	"slices"
	"time"
)

const (
	fingerprintSize = len(Fingerprint{})
	packCapacity    = pieceSize / fingerprintSize
)

// A pack is a blob of the fingerprints of delivered objects, 16 bytes each.
type pack struct {
	blob
	// MissingSince is zero while the objects are still listed.
	MissingSince time.Time `json:"missing-since,omitzero"`
}

func (p pack) count() int { return p.Size / fingerprintSize }

func (l *Ledger) readPack(ctx context.Context, p pack) ([]Fingerprint, error) {
	data, err := l.readBlob(ctx, p.blob)
	fingerprints := make([]Fingerprint, 0, p.count())
	for bytes := range slices.Chunk(data, fingerprintSize) {
		fingerprints = append(fingerprints, Fingerprint(bytes))
	}
	return fingerprints, err
}

// addPacks puts fingerprints in the head. They absorb each pack of their age that is
// not much larger, so packs stay few and a poll rewrites little.
func (l *Ledger) addPacks(ctx context.Context, h *head, fresh func() ID, fingerprints []Fingerprint, missingSince time.Time) error {
	if len(fingerprints) == 0 {
		return nil
	}
	var kept []pack
	for _, p := range slices.Backward(h.Packs) {
		if !p.MissingSince.Equal(missingSince) || p.count() == packCapacity || p.count() > 4*len(fingerprints)+256 {
			kept = append(kept, p)
			continue
		}
		absorbed, err := l.readPack(ctx, p)
		if err != nil {
			return err
		}
		fingerprints = append(absorbed, fingerprints...)
	}
	slices.Reverse(kept)

	for group := range slices.Chunk(fingerprints, packCapacity) {
		data := make([]byte, 0, len(group)*fingerprintSize)
		for _, f := range group {
			data = append(data, f[:]...)
		}
		b, err := l.writeBlob(ctx, fresh(), data)
		if err != nil {
			return err
		}
		kept = append(kept, pack{blob: b, MissingSince: missingSince})
	}
	h.Packs = kept
	return nil
}

// ClearFingerprints makes the job read everything again, and says how many it
// forgot. Open tasks stay.
func (l *Ledger) ClearFingerprints(ctx context.Context) (cleared int, err error) {
	if err := l.Fold(ctx); err != nil {
		return 0, err
	}
	err = l.update(ctx, func(h *head, _ func() ID) error {
		cleared = 0
		for _, p := range h.Packs {
			cleared += p.count()
		}
		h.Packs, h.Failures = nil, list[Failure]{}
		return nil
	})
	return cleared, err
}
