package retry_test

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"github.com/bucketline/bucketline/host/retry"
	"github.com/bucketline/bucketline/sdk"
	"github.com/bucketline/bucketline/sdk/option"
)

var (
	policy   = retry.Policy{Options: retry.Options{Retries: 7, Interval: option.Duration(time.Second), Timeout: option.Duration(time.Minute)}}
	errReset = errors.New("reset")
)

func TestWaitsDoubleUpToALimit(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var tries []time.Time
		err := policy.Do(t.Context(), func(context.Context, *retry.Watchdog) error {
			tries = append(tries, time.Now())
			return errReset
		})
		if !errors.Is(err, errReset) || err.Error() != "reset (tried 8 times)" {
			t.Fatal(err)
		}
		for i, least := range []time.Duration{1, 2, 4, 8, 16, 30, 30} {
			if wait := tries[i+1].Sub(tries[i]); wait < least*time.Second || wait > least*time.Second*5/4 {
				t.Errorf("wait %d was %s", i+1, wait)
			}
		}
	})
}

func TestOnlyPassingFaultsAreRetried(t *testing.T) {
	for _, test := range []struct {
		err    error
		output bool
		tries  int
	}{
		{nil, false, 1},
		{errReset, false, 8},
		{sdk.ErrConfig, true, 1},
		{sdk.ErrData, true, 1},
		{sdk.ErrGone, true, 1},
		{sdk.ErrExists, true, 1},
		{sdk.ErrDenied, false, 1},
		{sdk.ErrDenied, true, 8},
		{&retry.Exhausted{Err: errReset}, true, 1},
	} {
		synctest.Test(t, func(t *testing.T) {
			p, tries := policy, 0
			p.Denied = test.output
			err := p.Do(t.Context(), func(context.Context, *retry.Watchdog) error {
				tries++
				return test.err
			})
			if tries != test.tries || !errors.Is(err, test.err) {
				t.Errorf("%+v: %d tries, and %v", test, tries, err)
			}
		})
	}
}

func TestCancellingEndsAWait(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		stopped, start := errors.New("stopped"), time.Now()
		ctx, cancel := context.WithTimeoutCause(t.Context(), time.Millisecond, stopped)
		defer cancel()
		if err := policy.Wait(ctx, 1, errReset); !errors.Is(err, stopped) || time.Since(start) != time.Millisecond {
			t.Errorf("got %v after %s", err, time.Since(start))
		}
	})
}

func TestTheWatchdogCountsOnlyTheCallsOwnSilence(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, dog := policy.Watch(t.Context())
		defer dog.Close()
		for range 3 {
			time.Sleep(59 * time.Second)
			dog.Pause()
			time.Sleep(time.Hour)
			dog.Resume()
		}
		if ctx.Err() != nil {
			t.Fatal("a call that made progress was cancelled")
		}
		<-ctx.Done()
		if err := dog.Explain(ctx.Err()); !sdk.Passing(err) || err.Error() != "no progress for 1m0s" {
			t.Error(err)
		}
	})
}
