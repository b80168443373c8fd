// Package suite holds the conformance checks, which see a plugin only through its
// protocol. Go tests run them with package plugintest, and executables in any
// language with "bucketline plugin test".
package suite

import (
	"context"
	"crypto/rand"
	"fmt"
	"strings"
	"time"

	"google.golang.org/grpc"

	"github.com/bucketline/bucketline/sdk"
)

// DefaultTimeout bounds one check, unless a [Suite] says otherwise.
const DefaultTimeout = 2 * time.Minute

// A Plugin is a way to start a plugin, and its options as JSON.
type Plugin struct {
	// Start gives a fresh instance, not yet configured, each time.
	Start         func() (conn grpc.ClientConnInterface, stop func(), err error)
	Input, Output []byte
}

// A Suite checks one plugin. It writes only under a prefix of its own,
// bucketline-test-RANDOM/, and deletes what it wrote if an output can.
type Suite struct {
	Plugin Plugin
	// Companion, if set, reaches the same store in the role that Plugin lacks.
	Companion *Plugin
	// Misconfigured, if set, is options for each role that name a store which does
	// not exist or which refuses them.
	Misconfigured []byte
	// Received, if set, returns all the bytes that a service has been given so far.
	Received func(context.Context) ([]byte, error)
	// ReadOnly checks only the input, against the objects that it already has.
	ReadOnly bool
	Timeout  time.Duration
}

// A Skip is the error of a check that could not be made. It says what is needed.
type Skip string

func (s Skip) Error() string { return string(s) }

// A Check is one rule that a plugin must keep.
type Check struct {
	Name string
	// Run returns nil, a [Skip] or what the plugin did wrong.
	Run func(context.Context) error
}

// abilities are what the plugin under test says that it does.
type abilities struct {
	reads, writes, stores, stages, deletes, streams, serves bool
}

func (s Suite) abilitiesOf(d sdk.Description) abilities {
	can := abilities{reads: d.Source != nil}
	if d.Sink != nil && !s.ReadOnly {
		can.stages, can.streams = d.Sink.Kind == sdk.KindStaged, d.Sink.Kind == sdk.KindStream
		can.stores = can.stages || d.Sink.Kind == sdk.KindObjects
		can.serves = !can.stores
		can.writes = can.stores || can.streams
		can.deletes = can.stores && d.Sink.Deletes
	}
	return can
}

// Checks starts the plugin, and returns the checks that apply to its roles. It
// fails if the plugin cannot be described, or does not take its options.
func (s Suite) Checks(ctx context.Context) ([]Check, error) {
	if s.Timeout == 0 {
		s.Timeout = DefaultTimeout
	}
	var cast cast
	var can abilities
	err := s.try(ctx, cast, func(t *trial) (err error) {
		cast, can, err = t.audition()
		return err
	})
	if err != nil {
		return nil, err
	}

	var checks []Check
	for _, c := range []struct {
		name    string
		applies bool
		run     func(*trial) error
	}{
		{"location", true, checkLocation},
		{"bad configuration", true, checkBadConfiguration},
		{"listing", can.reads, checkListing},
		{"folders", can.reads, checkFolders},
		{"paging", can.reads, checkPaging},
		{"whole reads", can.reads, checkWholeReads},
		{"ranged reads", can.reads, checkRangedReads},
		{"pinned reads", can.reads, checkPinnedReads},
		{"stat", can.reads, checkStat},
		{"missing objects", can.reads, checkMissingObjects},
		{"cancelled reads", can.reads, checkCancelledReads},
		{"odd keys", can.reads || can.stores, checkOddKeys},
		{"empty objects", can.reads || can.stores, checkEmptyObjects},
		{"writes", can.stores, checkWrites},
		{"overwriting", can.stores, checkOverwriting},
		{"delivery", can.serves, checkDelivery},
		{"cut-off writes", can.writes, checkCutOffWrites},
		{"cancelled writes", can.stores || can.serves, checkCancelledWrites},
		{"invisible staging", can.stages, checkInvisibleStaging},
		{"publishing elsewhere", can.stages, checkPublishingElsewhere},
		{"publishing twice", can.stages, checkPublishingTwice},
		{"taken keys", can.stages, checkTakenKeys},
		{"discarding", can.stages, checkDiscarding},
		{"deleting", can.deletes, checkDeleting},
	} {
		if c.applies {
			checks = append(checks, Check{Name: c.name, Run: func(ctx context.Context) error { return s.try(ctx, cast, c.run) }})
		}
	}
	return checks, nil
}

// try gives a check its own processes and prefix, so that one failure causes no other.
func (s Suite) try(ctx context.Context, cast cast, check func(*trial) error) error {
	timed, cancel := context.WithTimeout(ctx, s.Timeout)
	defer cancel()
	t := &trial{Suite: s, cast: cast, ctx: timed, prefix: "bucketline-test-" + newID()[:10] + "/"}
	defer t.stopAll()
	err := t.openStore()
	if err == nil {
		err = check(t)
	}
	// The plugin's clock may end a call just before ours does.
	if deadline, _ := timed.Deadline(); err != nil && time.Until(deadline) < s.Timeout/100 {
		err = fmt.Errorf("not finished after %s: %w", s.Timeout, err)
	}

	t.ctx, cancel = context.WithTimeout(context.WithoutCancel(ctx), s.Timeout)
	defer cancel()
	if cleanErr := t.cleanUp(); cleanErr != nil && err == nil {
		return fmt.Errorf("cannot clean up %s: %w", t.prefix, cleanErr)
	}
	return err
}

func newID() string { return strings.ToLower(rand.Text()) }
