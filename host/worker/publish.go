package worker

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/bucketline/bucketline/host/ledger"
	"github.com/bucketline/bucketline/host/metrics"
	"github.com/bucketline/bucketline/host/retry"
	"github.com/bucketline/bucketline/sdk"
)

// parallelSettling is how many staged objects are published or discarded at once.
const parallelSettling = 48

// publish makes the committed outputs visible. If one can never be, the others
// still are, and the task's objects are in doubt.
func (w *Worker) publish(ctx context.Context, attempt *ledger.Attempt) (inDoubt []ledger.Failure, err error) {
	defer w.Input.Figures.Since(metrics.Publish, time.Now())
	staged, sinks, err := attempt.Staged(ctx)
	if err != nil {
		return nil, err
	}
	var lost error
	var once sync.Once
	err = w.settle(ctx, staged, sinks, func(ctx context.Context, output *Output, s ledger.Staged) error {
		err := output.call(ctx, s, output.Sink.Publish)
		if errors.Is(err, sdk.ErrGone) || errors.Is(err, sdk.ErrExists) || errors.Is(err, sdk.ErrData) || w.abandoned(output, err) {
			once.Do(func() { lost = fmt.Errorf("%s%s could not be published: %w", output.Record.URL, s.Key, err) })
			return w.discardOrWarn(ctx, output, s)
		}
		return err
	})
	if err != nil || lost == nil {
		return nil, err
	}
	objects, err := remaining(ctx, attempt)
	return w.failAll(objects, ledger.InDoubt, lost.Error()), err
}

// abandoned reports whether err comes from an output that the job no longer has, and that no longer works.
func (w *Worker) abandoned(output *Output, err error) bool {
	return errors.Is(err, sdk.ErrConfig) && !slices.Contains(w.sinks(), output)
}

// settle calls step for each staged object, with the output that staged it.
func (w *Worker) settle(ctx context.Context, staged []ledger.Staged, sinks []ledger.Sink, step func(context.Context, *Output, ledger.Staged) error) error {
	outputs := map[string]*Output{}
	for _, sink := range sinks {
		if outputs[sink.Name] = w.current(sink); outputs[sink.Name] != nil {
			continue
		}
		former, err := w.Reopen(ctx, sink)
		if err != nil {
			return sdk.ErrConfig.Errorf("an open task needs the job's earlier output %s: %w", sink.URL, err)
		}
		defer former.Sink.Close()
		outputs[sink.Name] = former
	}

	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(parallelSettling)
	for _, s := range staged {
		group.Go(func() error { return step(ctx, outputs[s.Sink], s) })
	}
	return group.Wait()
}

// call makes a call about a staged object, with retries.
func (o *Output) call(ctx context.Context, s ledger.Staged, call func(context.Context, sdk.Target, sdk.Receipt) error) error {
	return o.Policy.Do(ctx, func(ctx context.Context, _ *retry.Watchdog) error { return call(ctx, targetOfStaged(s), s.Receipt) })
}

func targetOfStaged(s ledger.Staged) sdk.Target {
	return sdk.Target{Key: s.Key, WriteID: s.WriteID, Unique: s.Unique, Overwrite: s.Overwrite}
}
