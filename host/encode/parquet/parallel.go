package parquet

import (
	"runtime"
	"sync/atomic"

	"golang.org/x/sync/errgroup"
)

// minShare is the least work, in bytes, that is worth waking another core for.
const minShare = 64 << 10

// inParallel runs jobs 0 to count-1, which together handle size bytes, on as
// many cores as that deserves. The caller's goroutine takes part.
func inParallel(count, size int, job func(i int) error) error {
	var next atomic.Int64
	work := func() error {
		for i := next.Add(1); i <= int64(count); i = next.Add(1) {
			if err := job(int(i - 1)); err != nil {
				return err
			}
		}
		return nil
	}
	var helpers errgroup.Group
	for range min(count, size/minShare, runtime.GOMAXPROCS(0)) - 1 {
		helpers.Go(work)
	}
	err := work()
	if helperErr := helpers.Wait(); err == nil {
		return helperErr
	}
	return err
}
