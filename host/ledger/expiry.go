package ledger

import (
	"context"
	"slices"
	"time"
)

// ageSteps is how finely the age of missing objects is told apart. Their
// fingerprints outlive the maximum age by at most one step.
const ageSteps = 16

// Age records what a run's listing saw. Only after a complete listing of the job's
// whole scope do objects count as missing, and those missing for maxAge are forgotten.
func (x *Index) Age(ctx context.Context, complete bool, maxAge time.Duration, now time.Time) error {
	l := x.ledger
	return l.update(ctx, func(h *head, fresh func() ID) error {
		lastSighted := h.Sighted
		h.sight(now)
		expired := func(since time.Time) bool { return complete && now.Sub(since) > maxAge }

		sorted, err := x.sortPacks(ctx, h.Packs, complete, expired)
		if err != nil {
			return err
		}
		h.Packs = sorted.untouched
		if !expired(lastSighted) {
			step := max(maxAge/ageSteps, 1)
			since := lastSighted.Truncate(step).Add(step).UTC()
			sorted.regrouped[since] = append(sorted.regrouped[since], sorted.vanished...)
		}
		for since, fingerprints := range sorted.regrouped {
			if err := l.addPacks(ctx, h, fresh, fingerprints, since); err != nil {
				return err
			}
		}
		return l.editFailures(ctx, h, fresh, func(failures []Failure) []Failure {
			return slices.DeleteFunc(failures, func(f Failure) bool {
				return f.Kind != InDoubt && x.marks[f.Fingerprint]&sighted == 0 && expired(f.At)
			})
		})
	})
}

type sortedPacks struct {
	untouched []pack
	// regrouped holds fingerprints by the time since which they are missing.
	regrouped map[time.Time][]Fingerprint
	// vanished were listed until this run.
	vanished []Fingerprint
}

func (x *Index) sortPacks(ctx context.Context, packs []pack, complete bool, expired func(time.Time) bool) (sortedPacks, error) {
	sorted := sortedPacks{regrouped: map[time.Time][]Fingerprint{}}
	for _, p := range packs {
		live := p.MissingSince.IsZero()
		if live && (!complete || x.unsighted == 0) {
			sorted.untouched = append(sorted.untouched, p)
			continue
		}
		fingerprints, err := x.ledger.readPack(ctx, p)
		if err != nil {
			return sorted, err
		}
		var present, missing []Fingerprint
		for _, f := range fingerprints {
			// What another run delivered since this one began counts as seen.
			if x.marks[f]&(original|sighted) == original {
				missing = append(missing, f)
			} else {
				present = append(present, f)
			}
		}
		switch {
		case live && len(missing) == 0, !live && len(present) == 0 && !expired(p.MissingSince):
			sorted.untouched = append(sorted.untouched, p)
			continue
		case live:
			sorted.vanished = append(sorted.vanished, missing...)
		case !expired(p.MissingSince):
			sorted.regrouped[p.MissingSince] = append(sorted.regrouped[p.MissingSince], missing...)
		}
		sorted.regrouped[time.Time{}] = append(sorted.regrouped[time.Time{}], present...)
	}
	return sorted, nil
}
