package plan

import (
	"slices"
	"testing"

	"github.com/bucketline/bucketline/host/ledger"
)

func TestSmallObjectsSpreadOnlyWhereThereAreWorkers(t *testing.T) {
	for _, c := range []struct{ objects, workers, concurrency, fewest, most int }{
		{objects: 2000, workers: 1, concurrency: 2, fewest: 2, most: 2},
		{objects: 2000, workers: 4, concurrency: 2, fewest: 32, most: 100},
		{objects: 500, workers: 4, concurrency: 64, fewest: 1, most: 1},
		{objects: 1_000_000, workers: 4, concurrency: 64, fewest: 1000, most: 1050},
	} {
		p := newPacker(Job{Concurrency: c.concurrency}, func() int { return c.workers })
		var tasks []int
		for i := range c.objects {
			if p.add(ledger.Object{Size: 1}) || i == c.objects-1 {
				tasks = append(tasks, len(p.take()))
			}
		}
		if len(tasks) < c.fewest || len(tasks) > c.most || slices.Max(tasks) > minTaskObjects {
			t.Errorf("%+v: %d tasks of up to %d objects", c, len(tasks), slices.Max(tasks))
		}
	}
}
