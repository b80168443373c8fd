package worker

import (
	"context"
	"io"
	"sync/atomic"
	"time"

	"github.com/bucketline/bucketline/host/batch"
	"github.com/bucketline/bucketline/host/ledger"
	"github.com/bucketline/bucketline/host/metrics"
	"github.com/bucketline/bucketline/host/retry"
	"github.com/bucketline/bucketline/sdk"
)

// cleanUpTime is how long a sink has to undo a write that was cut off.
const cleanUpTime = 3 * time.Second

// store stages a body. After a passing fault, one that is held in memory is sent again.
func (d destination) store(ctx context.Context, object batch.Object, body io.Reader) error {
	held, repeatable := body.(io.Seeker)
	for failures := 1; ; failures++ {
		target := targetOf(object)
		staged := ledger.Staged{Sink: d.output.Record.Name, Key: target.Key, WriteID: target.WriteID, Unique: target.Unique, Overwrite: target.Overwrite}
		if d.output.stages() {
			if err := d.attempt.Intend(ctx, d.output.Record, staged); err != nil {
				return err
			}
		}
		var err error
		if staged.Receipt, err = d.upload(ctx, target, body); err == nil {
			d.keep(staged)
			return nil
		} else if !repeatable {
			return &stageFault{output: d.output, err: err}
		}
		if err := d.output.Policy.Wait(ctx, failures, err); err != nil {
			return err
		}
		if undoErr := d.undo(ctx, staged); undoErr != nil && !sdk.Passing(undoErr) {
			return &stageFault{output: d.output, err: err} // The next pass has new GUIDs.
		} else if undoErr != nil {
			return undoErr
		}
		if _, err := held.Seek(0, io.SeekStart); err != nil {
			return err
		}
	}
}

func (d destination) keep(staged ledger.Staged) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.counts.Outputs++; d.output.stages() {
		d.staged = append(d.staged, staged)
	}
}

// undo discards a failed write before it is repeated. Afterwards, a sink could not tell the two apart.
func (d destination) undo(ctx context.Context, failed ledger.Staged) error {
	if !d.output.stages() {
		return nil
	}
	if !failed.Unique { // The key may be a successor's by now.
		if err := d.attempt.Confirm(ctx); err != nil {
			return err
		}
	}
	return d.output.discard(ctx, failed)
}

// upload lets the call outlive ctx a little. The body fails at once, and the sink
// cleans up after that better than after a cancelled call.
func (d destination) upload(ctx context.Context, target sdk.Target, body io.Reader) (sdk.Receipt, error) {
	callCtx, dog := d.output.Policy.Watch(context.WithoutCancel(ctx))
	defer dog.Close()
	defer context.AfterFunc(ctx, func() { time.AfterFunc(cleanUpTime, dog.Close) })()
	watched := &watchedBody{body: body, dog: dog}
	watched.sending.start()
	receipt, err := d.output.Sink.Stage(callCtx, target, watched)
	if d.Input.Figures.Spent(metrics.Upload, watched.sending.elapsed()); err == nil {
		d.count(ledger.Counts{BytesOut: watched.size.Load()})
	}
	return receipt, dog.Explain(err)
}

// A watchedBody stops the watchdog while the sink waits for the host.
type watchedBody struct {
	body    io.Reader
	dog     *retry.Watchdog
	size    atomic.Int64
	sending stopwatch
}

func (b *watchedBody) Read(p []byte) (int, error) {
	b.dog.Pause()
	defer b.dog.Resume()
	defer b.sending.discount(time.Now())
	n, err := b.body.Read(p)
	b.size.Add(int64(n))
	return n, err
}
