package plan

import (
	"math"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/bucketline/bucketline/host/ledger"
)

const (
	// A task holds at least this much, so that its commit is a small part of its time.
	minTaskBytes = 32 << 20
	// Each task writes an object to every partition that it meets, so tasks that scatter
	// their events are larger. They wait on the temporary disk, which this bounds.
	minScatteredBytes = 400_000_000
	// A task holds an object for each typicalObject bytes of its output, within these bounds.
	typicalObject  = 100_000
	minTaskObjects = 1000
	maxTaskObjects = 100_000
	// On several workers, a task holds at least this many rounds of downloads, and
	// beyond that no more than one part in sharesOfWorker of a worker's work so far.
	minRounds      = 8
	sharesOfWorker = 8
	// linger is how long objects wait for company while a slow listing goes on.
	linger = 3 * time.Second
	// typicalCompression turns a compressed object's size into a guess at its events' size.
	typicalCompression = 6
)

// A packer collects objects until they make a task: enough to fill an output
// object, and few enough to spread over the workers.
type packer struct {
	maxBytes   int64
	maxObjects int
	patient    bool
	// spreadFrom is the fewest objects that are worth a worker of their own.
	spreadFrom int
	workers    func() int
	packed     int

	objects []ledger.Object
	bytes   int64
	overdue <-chan time.Time
}

func newPacker(job Job, workers func() int) *packer {
	if job.OneTask {
		return &packer{maxBytes: math.MaxInt64, maxObjects: maxTaskObjects, patient: true}
	}
	size := job.ObjectSize
	if job.Scattered {
		size = max(size, minScatteredBytes)
	}
	return &packer{
		maxBytes:   max(size, minTaskBytes),
		maxObjects: int(min(max(size/typicalObject, minTaskObjects), maxTaskObjects)),
		spreadFrom: minRounds * max(job.Concurrency, 2), workers: workers,
	}
}

// add reports whether the task is full.
func (p *packer) add(object ledger.Object) bool {
	if len(p.objects) == 0 && !p.patient {
		p.overdue = time.After(linger)
	}
	p.objects = append(p.objects, object)
	p.bytes += weight(object)
	return p.bytes >= p.maxBytes || len(p.objects) >= p.maxObjects || p.fillsShare()
}

// fillsShare keeps a run's first tasks small, so that a short run too spreads over all workers.
func (p *packer) fillsShare() bool {
	if p.patient || p.workers == nil || len(p.objects) < p.spreadFrom {
		return false
	}
	workers := p.workers()
	return workers > 1 && len(p.objects) >= p.packed/(sharesOfWorker*workers)
}

// take gives the objects by key, so that their order does not depend on which prefix answered first.
func (p *packer) take() []ledger.Object {
	objects := p.objects
	slices.SortFunc(objects, func(a, b ledger.Object) int { return strings.Compare(a.Key, b.Key) })
	p.packed += len(objects)
	p.objects, p.bytes, p.overdue = nil, 0, nil
	return objects
}

func weight(object ledger.Object) int64 {
	switch strings.ToLower(path.Ext(object.Key)) {
	case ".gz", ".gzip", ".zst", ".zstd", ".bz2", ".zip", ".parquet":
		return object.Size * typicalCompression
	}
	return object.Size
}
