package plan

import (
	"context"
	"errors"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/bucketline/bucketline/host/retry"
	"github.com/bucketline/bucketline/sdk"
)

// parallelCalls is how many prefixes are listed, or names looked up, at once.
const parallelCalls = 16

// A Source is a store as the planner uses it.
type Source interface {
	List(ctx context.Context, query sdk.Query, page func([]sdk.Object) error) error
	Stat(ctx context.Context, query sdk.StatQuery) (sdk.Object, error)
}

// A finding is a page of objects, or a named object that cannot be had.
type finding struct {
	objects []sdk.Object
	missing sdk.Object
	err     error
}

// A listing sends what it finds, in any order and perhaps twice, to one channel.
type listing struct {
	source Source
	retry  retry.Policy
	found  chan<- finding
}

func (l listing) send(ctx context.Context, f finding) error {
	select {
	case l.found <- f:
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// walk finds the objects under the patterns. It descends a level of wildcards at a
// time, and lists each folder once for all the patterns that pass through it.
func (l listing) walk(ctx context.Context, patterns []pattern) error {
	for len(patterns) > 0 {
		var prefixes []string
		forks := map[string][]pattern{}
		group, groupCtx := errgroup.WithContext(ctx)
		group.SetLimit(parallelCalls)
		for _, p := range distinct(patterns) {
			if _, _, ok := p.split(); !ok {
				group.Go(func() error { return l.objects(groupCtx, p) })
				continue
			}
			if forks[p.fixed()] == nil {
				prefixes = append(prefixes, p.fixed())
			}
			forks[p.fixed()] = append(forks[p.fixed()], p)
		}
		below := make([][]pattern, len(prefixes))
		for i, prefix := range prefixes {
			group.Go(func() (err error) {
				below[i], err = l.folders(groupCtx, prefix, forks[prefix])
				return err
			})
		}
		if err := group.Wait(); err != nil {
			return err
		}
		patterns = slices.Concat(below...)
	}
	return nil
}

func (l listing) objects(ctx context.Context, p pattern) error {
	return l.list(ctx, sdk.Query{Prefix: p.fixed()}, func(page []sdk.Object) error {
		return l.send(ctx, finding{objects: slices.DeleteFunc(page, func(o sdk.Object) bool { return !p.matches(o.Key) })})
	})
}

// folders fills each pattern's first wildcard with the folders that fit it.
func (l listing) folders(ctx context.Context, prefix string, patterns []pattern) (below []pattern, err error) {
	err = l.list(ctx, sdk.Query{Prefix: prefix, Delimiter: "/"}, func(page []sdk.Object) error {
		for _, entry := range page {
			for _, p := range patterns {
				if folder, rest, _ := p.split(); entry.Folder && folder.matches(entry.Key) {
					below = append(below, pattern(entry.Key)+rest)
				}
			}
		}
		return nil
	})
	return below, err
}

// list starts again from the top after a fault, since a store promises no order to resume by.
func (l listing) list(ctx context.Context, query sdk.Query, page func([]sdk.Object) error) error {
	furthest := 0
	for failures := 1; ; failures++ {
		reached := 0
		tryCtx, dog := l.retry.Watch(ctx)
		err := dog.Explain(l.source.List(tryCtx, query, func(objects []sdk.Object) error {
			dog.Pause()
			defer dog.Resume()
			reached += len(objects)
			return page(objects)
		}))
		dog.Close()
		if err == nil {
			return nil
		}
		if reached > furthest {
			furthest, failures = reached, 1
		}
		if err := l.retry.Wait(ctx, failures, err); err != nil {
			return err
		}
	}
}

// lookUp finds objects by their keys and versions.
func (l listing) lookUp(ctx context.Context, wanted []sdk.Object) error {
	for batch := range slices.Chunk(wanted, parallelCalls*4) {
		findings := make([]finding, len(batch))
		group, groupCtx := errgroup.WithContext(ctx)
		for i, want := range batch {
			group.Go(func() (err error) {
				findings[i], err = l.stat(groupCtx, want)
				return err
			})
		}
		if err := group.Wait(); err != nil {
			return err
		}
		for _, f := range findings {
			if err := l.send(ctx, f); err != nil {
				return err
			}
		}
	}
	return nil
}

func (l listing) stat(ctx context.Context, want sdk.Object) (finding, error) {
	var object sdk.Object
	err := l.retry.Do(ctx, func(ctx context.Context, _ *retry.Watchdog) (err error) {
		object, err = l.source.Stat(ctx, sdk.StatQuery{Key: want.Key, Version: want.Version})
		return err
	})
	if errors.Is(err, sdk.ErrGone) || errors.Is(err, sdk.ErrDenied) || errors.Is(err, sdk.ErrData) {
		return finding{missing: want, err: err}, nil
	}
	// A version counts only when the job names one, so that a listing gives the same fingerprint.
	object.Key, object.Version = want.Key, want.Version
	return finding{objects: []sdk.Object{object}}, err
}
