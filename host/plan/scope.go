package plan

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/bucketline/bucketline/host/event"
	"github.com/bucketline/bucketline/sdk"
)

// A Scope is what one run is to cover.
type Scope struct {
	Run event.Run
	// From and To bound the objects' time. Either may be zero.
	From, To time.Time
	// AnyAge sets maximum-age aside.
	AnyAge bool
	// Names narrows the job's own object-names. They are plain text.
	Names []string
	// Keys, unless nil, are looked up in place of any listing.
	Keys []string
	// Workers, unless nil, counts those that share the run. It is called often.
	Workers func() int
	// Eager hands on each page's objects at once, in place of full tasks.
	Eager bool
}

// CheckScope fails if the run would reach outside the job, or lacks what the job's names need.
func (p *Planner) CheckScope(scope Scope) error {
	shapes, err := p.shapes(&scope.Run)
	if err != nil {
		return err
	}
	for _, name := range scope.Names {
		inside := func(shape pattern) bool {
			_, meets := shape.narrow(name)
			return meets && strings.HasPrefix(name, shape.fixed()) && (!p.exact || shape.covers(name, true))
		}
		if !slices.ContainsFunc(shapes, inside) || slices.Contains(strings.Split(name, "/"), "..") {
			return sdk.ErrConfig.Errorf("object-names: %q is outside the job's own object-names", name)
		}
	}
	_, err = p.patterns(scope)
	return err
}

// oldest is the time before which the run reads nothing, or zero.
func (p *Planner) oldest(scope Scope) time.Time {
	limit := scope.Run.Now.Add(-time.Duration(p.MaximumAge))
	if p.MaximumAge > 0 && !scope.AnyAge && limit.After(scope.From) {
		return limit
	}
	return scope.From
}

// patterns are what the run lists or, if it is exact, looks up.
func (p *Planner) patterns(scope Scope) (patterns []pattern, err error) {
	from := p.oldest(scope)
	switch {
	case p.timestamps.none && (!from.IsZero() || !scope.To.IsZero()):
		return nil, sdk.ErrConfig.Errorf("a range of time needs each object's time, and the job says timestamp-mode: none")
	case scope.Keys != nil:
		return asPatterns(scope.Keys), nil
	case len(scope.Names) > 0 && p.exact:
		return asPatterns(scope.Names), nil
	case len(scope.Names) > 0 && from.IsZero():
		patterns, err = p.shapes(&scope.Run)
	default:
		patterns, err = p.fillNames(func(n Name) ([]pattern, error) {
			return n.patterns(&scope.Run, from, cmp.Or(scope.To, scope.Run.Now.Add(1)))
		})
	}
	if err != nil || len(scope.Names) == 0 {
		return patterns, err
	}
	var narrowed []pattern
	for _, wide := range patterns {
		for _, name := range scope.Names {
			if narrow, meets := wide.narrow(name); meets {
				narrowed = append(narrowed, narrow)
			}
		}
	}
	return narrowed, nil
}

// shapes are the job's names with any time in them left open.
func (p *Planner) shapes(run *event.Run) ([]pattern, error) {
	return p.fillNames(func(n Name) ([]pattern, error) {
		shape, err := n.shape(run)
		return []pattern{shape}, err
	})
}

func (p *Planner) fillNames(fill func(Name) ([]pattern, error)) (all []pattern, err error) {
	for _, name := range p.ObjectNames {
		filled, err := fill(name)
		if err != nil {
			return nil, sdk.ErrConfig.Errorf("object-names: %w", err)
		}
		all = append(all, filled...)
	}
	return all, nil
}

// Covers reports whether a key is one that the job's names stand for.
func (p *Planner) Covers(run *event.Run, key string) bool {
	shapes, _ := p.shapes(run)
	return slices.ContainsFunc(shapes, func(shape pattern) bool { return shape.covers(key, p.exact) })
}

// wants reports whether a key lies under the scope's names.
func (s Scope) wants(key string) bool {
	return len(s.Names) == 0 || slices.ContainsFunc(s.Names, func(name string) bool { return strings.HasPrefix(key, name) })
}

func (s Scope) narrowed() bool { return len(s.Names) > 0 || s.Keys != nil }
