package batch

import (
	"cmp"
	"io"
	"math"

	"github.com/bucketline/bucketline/host/event"
)

// Copy writes one object of a layout whose [Sink] is Binary. Its bytes come from fill,
// and size is about how many there are, or 0 if that is unknown. If fill fails on its
// own, Copy writes nothing, returns that error, and can be called again.
func (w *Writer) Copy(origin *event.Origin, size int64, fill func(io.Writer) error) error {
	if size <= smallBody {
		size = math.MaxInt64 // Only a body that proves larger streams, and its size is then unknown.
	}
	w.pace(1)
	var fillErr error
	err := w.do(func() error {
		target := &copyTarget{carrier: w.carrier.(*bodyCarrier), batch: &batch{origin: origin, piece: 1}, size: size}
		target.batch.noteSource(origin)
		router := Router{layout: w.layout}
		if err := router.locate(nil, origin); err != nil {
			return &putFailure{batch: target.batch, key: origin.Key, err: err}
		}
		target.batch.address = router.address

		if fillErr = fill(target); fillErr != nil || target.err != nil {
			target.carrier.drop(target.batch)
			return target.err
		}
		return target.carrier.finish(target.batch)
	})
	return cmp.Or(err, fillErr)
}

type copyTarget struct {
	carrier *bodyCarrier
	batch   *batch
	size    int64
	err     error
}

func (t *copyTarget) Write(p []byte) (int, error) {
	if t.err == nil {
		t.err = t.carrier.write(t.batch, p, true, t.size)
	}
	if t.err != nil {
		return 0, t.err
	}
	t.batch.size += int64(len(p))
	return len(p), nil
}
