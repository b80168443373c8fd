package worker

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/bucketline/bucketline/host/batch"
	"github.com/bucketline/bucketline/host/ledger"
	"github.com/bucketline/bucketline/host/metrics"
	"github.com/bucketline/bucketline/host/wasm"
)

// blameModule sets aside the objects whose events were in a body that an output's
// module has failed on. It reports whether err is such a failure.
func (p *pass) blameModule(err error) bool {
	put, ok := errors.AsType[*batch.PutError](err)
	failure, failed := errors.AsType[*wasm.Failure](err)
	if !ok || !failed || len(put.Sources) == 0 {
		return false
	}
	p.suspects = map[int]bool{}
	for _, source := range put.Sources {
		if !p.failed(source) {
			p.suspects[source] = true
			p.fail(source, ledger.Broken, "the output's module "+failure.Reason)
		}
	}
	p.spoiled.Store(true)
	return true
}

// acquit tries each object of such a body alone, and takes back those that pass.
// If all do, it is their sum that the module fails on, and all stay aside.
func (p *pass) acquit(ctx context.Context) error {
	if len(p.suspects) < 2 {
		return nil
	}
	var innocent []int
	for _, index := range slices.Sorted(maps.Keys(p.suspects)) {
		trial := p.newPass(p.attempt, p.objects[index:index+1])
		trial.dry = true
		err := trial.run(ctx)
		p.inHand.Add(-trial.bytesRead.Load())
		if err != nil {
			clear(p.setAside) // Without a verdict, nothing is held against any.
			return err
		}
		if failure, guilty := trial.setAside[0]; guilty {
			p.setAside[index] = failure
		} else {
			innocent = append(innocent, index)
		}
	}
	if len(innocent) < len(p.suspects) {
		for _, index := range innocent {
			delete(p.setAside, index)
		}
	}
	return nil
}

func (p *pass) failed(index int) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	_, failed := p.setAside[index]
	return failed
}

// transformParcel fails the parcel's object if an action's module fails. The object's
// other parcels are then passed over, each of which could cost a whole timeout.
func (c *conveyor) transformParcel(t *transformer, p *parcel) error {
	index := p.batch.Origin.Index
	if c.moduleFailed(index) {
		return nil
	}
	defer c.Input.Figures.Since(metrics.Actions, time.Now())
	err := t.transform(c.ctx, p)
	if _, failed := errors.AsType[*wasm.Failure](err); !failed {
		return err
	}
	c.fail(index, ledger.Broken, err.Error())
	c.voided.Store(index, true)
	return nil
}

func (c *conveyor) moduleFailed(index int) bool {
	_, failed := c.voided.Load(index)
	return failed
}

// admits reports whether a transformed parcel is to be written. It is called in order.
func (c *conveyor) admits(p *parcel) bool {
	index := p.batch.Origin.Index
	if !c.moduleFailed(index) {
		c.lastWritten = p.batch.Origin
		return !c.spoiled.Load()
	}
	if c.lastWritten == p.batch.Origin {
		c.spoil()
	}
	return false
}
