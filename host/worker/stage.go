package worker

import (
	"cmp"
	"context"
	"errors"

	"github.com/bucketline/bucketline/host/ledger"
	"github.com/bucketline/bucketline/host/wasm"
)

// stage runs the task's objects through the job until one pass is whole, and returns
// that pass. A pass that a broken object spoils is done again without the object.
func (w *Worker) stage(ctx context.Context, attempt *ledger.Attempt) (*pass, error) {
	if err := w.discardLeftovers(ctx, attempt); err != nil {
		return nil, err
	}
	if attempt.Deaths() >= suspiciousDeaths {
		if err := w.probe(ctx, attempt); err != nil {
			return nil, err
		}
	}
	w.budget.alone.RLock()
	defer w.budget.alone.RUnlock()

	for faults := 0; ; {
		objects, err := remaining(ctx, attempt)
		if err != nil {
			return nil, err
		}
		p := w.newPass(attempt, objects)
		err = p.run(ctx)
		if err == nil && p.whole() {
			if err = p.discardStrays(ctx); err == nil {
				return p, nil
			}
		}
		w.inHand.Add(-p.bytesRead.Load())

		if err == nil {
			err = p.acquit(ctx)
		}
		if fault, ok := errors.AsType[*stageFault](err); ok {
			faults++
			err = fault.output.Policy.Wait(ctx, faults, fault.err)
		} else if errors.Is(err, wasm.ErrInterrupted) {
			faults++
			err = w.Input.Policy.Wait(ctx, faults, err)
		}
		_, down := errors.AsType[outage](err)
		if err == nil || down && attempt.Number() > outagesBelieved {
			err = cmp.Or(attempt.Exclude(ctx, p.failures()...), err)
		}
		if err = p.drop(ctx, err); err != nil {
			return nil, err
		}
	}
}

// A stageFault is an output's failure to take an object. A large body is not
// kept, so its retry is the whole pass.
type stageFault struct {
	output *Output
	err    error
}

func (f *stageFault) Error() string { return f.err.Error() }
func (f *stageFault) Unwrap() error { return f.err }
