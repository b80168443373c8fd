package plan

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/bucketline/bucketline/host/ledger"
	"github.com/bucketline/bucketline/sdk"
)

// Known is what the ledger knows of objects.
type Known interface {
	Meet(ledger.Fingerprint) ledger.Standing
	Failures() []ledger.Failure
}

// A Receiver hears once of each object, from one goroutine.
type Receiver interface {
	Skip(object sdk.Object, why Reason)
	// Fail is an object that failed in an earlier run, or a named one that cannot be had.
	Fail(failure ledger.Failure, earlier bool)
	// Forget is an object that failed earlier, and is gone.
	Forget(key string)
	Task(ctx context.Context, objects []ledger.Object) error
}

// A pass is one run's planning.
type pass struct {
	*Planner
	known    Known
	receiver Receiver
	packer   *packer
	scope    Scope
	from, to time.Time
	// retrying is set while earlier failures are looked up, whose time no longer matters.
	retrying bool

	earlier map[ledger.Fingerprint]ledger.Failure
	// again holds, by key, the failures to try again that this pass has not come to.
	again map[string]ledger.Failure
	// unmet holds the keys of the broken objects that this pass has not come to.
	unmet   map[string]bool
	dated   bool
	undated string
}

// Plan finds the scope's objects, and hands them on in tasks while it is still listing.
func (p *Planner) Plan(ctx context.Context, scope Scope, known Known, receiver Receiver) error {
	s := &pass{
		Planner: p, known: known, receiver: receiver, packer: newPacker(p.job, scope.Workers), scope: scope, from: p.oldest(scope), to: scope.To,
		earlier: map[ledger.Fingerprint]ledger.Failure{}, again: map[string]ledger.Failure{}, unmet: map[string]bool{},
	}
	for _, failure := range known.Failures() {
		s.earlier[failure.Fingerprint] = failure
		switch {
		case failure.URL != p.job.ShownURL+failure.Key: // The job has read another store before.
		case failure.Again:
			s.again[failure.Key] = failure
		case failure.Kind == ledger.Broken:
			s.unmet[failure.Key] = true
		}
	}
	patterns, err := s.patterns(scope)
	if err != nil {
		return err
	}

	err = s.drain(ctx, func(ctx context.Context, l listing) error {
		if !p.exact && scope.Keys == nil {
			return l.walk(ctx, patterns)
		}
		wanted := make([]sdk.Object, len(patterns))
		for i, key := range patterns {
			wanted[i] = sdk.Object{Key: string(key), Version: p.job.Location.Version}
		}
		return l.lookUp(ctx, wanted)
	})
	if err == nil && !scope.narrowed() {
		s.forgetDeleted(patterns)
		if scope.Run.Message == nil { // Its values would go to the object of another message.
			err = s.retryFailures(ctx)
		}
	}
	if err == nil && s.undated != "" && !s.dated && scope.Keys == nil {
		err = sdk.ErrConfig.Errorf("the blob-name-pattern finds a time in no key, such as %q", s.undated)
	}
	// What a broken-off listing has found is still worth delivering.
	if ctx.Err() == nil {
		err = cmp.Or(err, s.flush(ctx))
	}
	return err
}

// forgetDeleted drops the failures of objects that a finished listing would have found.
func (s *pass) forgetDeleted(listed []pattern) {
	for key := range s.unmet {
		if !s.exact && slices.ContainsFunc(listed, func(p pattern) bool { return p.matches(key) }) {
			s.receiver.Forget(key)
		}
	}
}

// retryFailures looks up the failed objects that the listing has not come to, as when a window has moved on.
func (s *pass) retryFailures(ctx context.Context) error {
	var wanted []sdk.Object
	for key, failure := range s.again {
		if slices.ContainsFunc(s.ObjectNames, func(n Name) bool { return strings.HasPrefix(key, n.fixedStart()) }) {
			wanted = append(wanted, sdk.Object{Key: key, Version: failure.Version})
		}
	}
	s.retrying = true
	return s.drain(ctx, func(ctx context.Context, l listing) error { return l.lookUp(ctx, wanted) })
}

// drain sorts out what find finds, while it runs.
func (s *pass) drain(ctx context.Context, find func(context.Context, listing) error) error {
	findCtx, cancel := context.WithCancel(ctx)
	defer cancel()
	found, ended := make(chan finding), make(chan error, 1)
	go func() { ended <- find(findCtx, listing{source: s.job.Source, retry: s.job.Retry, found: found}) }()
	for {
		var err error
		select {
		case f := <-found:
			err = s.sort(ctx, f)
		case <-s.packer.overdue:
			err = s.flush(ctx)
		case err := <-ended:
			return err
		}
		if err != nil {
			cancel()
			return cmp.Or(err, <-ended)
		}
	}
}

func (s *pass) sort(ctx context.Context, f finding) error {
	if f.err != nil {
		s.miss(f.missing, f.err)
	}
	for _, object := range f.objects {
		if pinned, wanted := s.choose(object); wanted && s.packer.add(pinned) && !s.scope.Eager {
			if err := s.flush(ctx); err != nil {
				return err
			}
		}
	}
	if s.scope.Eager {
		return s.flush(ctx)
	}
	return nil
}

func (s *pass) miss(object sdk.Object, err error) {
	delete(s.again, object.Key)
	pinned := ledger.Pin(s.job.Location.URL, object)
	switch {
	case s.retrying && errors.Is(err, sdk.ErrGone):
		s.receiver.Forget(object.Key)
	case s.scope.Keys != nil && errors.Is(err, sdk.ErrGone):
		s.receiver.Skip(object, Changed)
	case s.known.Meet(pinned.Fingerprint) != ledger.Met:
		s.receiver.Fail(pinned.Fail(s.job.ShownURL, ledger.Blocked, fmt.Sprint(err)), false)
	}
}

// choose tells the receiver of an object that is not to be read.
func (s *pass) choose(object sdk.Object) (pinned ledger.Object, wanted bool) {
	if !s.scope.wants(object.Key) {
		return pinned, false
	}
	pinned = ledger.Pin(s.job.Location.URL, object)
	standing := s.known.Meet(pinned.Fingerprint)
	_, again := s.again[object.Key]
	delete(s.again, object.Key)
	delete(s.unmet, object.Key)
	if standing == ledger.Met {
		return pinned, false
	}

	why := s.skipByName(object)
	if why == "" && !again && !s.retrying {
		if why = s.skipByTime(object, s.from, s.to); why == Undated {
			s.undated = object.Key
		} else {
			s.dated = true
		}
	}
	switch {
	case why != "":
		s.receiver.Skip(object, why)
	case standing == ledger.Delivered:
		s.receiver.Skip(object, Delivered)
	case standing == ledger.Claimed:
		s.receiver.Skip(object, Claimed)
	case standing == ledger.Failed:
		s.receiver.Fail(s.earlier[pinned.Fingerprint], true)
	default:
		return pinned, true
	}
	return pinned, false
}

func (s *pass) flush(ctx context.Context) error {
	if objects := s.packer.take(); len(objects) > 0 {
		return s.receiver.Task(ctx, objects)
	}
	return nil
}
