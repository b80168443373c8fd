package worker

import (
	"context"
	"iter"

	"github.com/bucketline/bucketline/host/ledger"
)

type flushKey struct{}

// FlushWhen returns a context for [Worker.Do] under which the end of stop makes a
// task commit the objects that it has read, and release the others.
func FlushWhen(ctx, stop context.Context) context.Context {
	return context.WithValue(ctx, flushKey{}, stop)
}

// untilFlush yields the pass's objects. A flush ends the wait for one, but not its reading.
func (p *pass) untilFlush(ctx context.Context) iter.Seq2[int, *fetched] {
	stop, flushes := ctx.Value(flushKey{}).(context.Context)
	if !flushes || p.indivisible() {
		return p.prefetch(ctx, p.objects)
	}
	return func(yield func(int, *fetched) bool) {
		fetching, endWait := context.WithCancel(ctx)
		defer endWait()
		next, disarm := 0, context.AfterFunc(stop, endWait)
		for index, f := range p.prefetch(fetching, p.objects) {
			if !disarm() {
				break
			}
			if !yield(index, f) {
				return
			}
			next, disarm = index+1, context.AfterFunc(stop, endWait)
		}
		disarm()
		for index := next; index < len(p.objects); index++ {
			p.fail(index, ledger.Released, "")
		}
	}
}
