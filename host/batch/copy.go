package batch

import (
	"cmp"
	"io"
	"math"

	"github.com/bucketline/bucketline/host/event"
)

// Copy writes one object of a layout whose [Sink] is Binary. Its bytes come from fill,
// and size is about how many there are, or 0 if that is unknown. If fill fails on its
// own or the key is unfit, Copy writes nothing, returns that error, and can be called again.
func (w *Writer) Copy(origin *event.Origin, size int64, fill func(io.Writer) error) error {
	if size <= smallBody {
		size = math.MaxInt64 // Only a body that proves larger streams, and its size is then unknown.
	}
	w.pace(1)
	var ownErr error
	err := w.do(func() error {
		target := &copyTarget{carrier: w.carrier.(*bodyCarrier), batch: &batch{origin: origin, piece: 1}, size: size}
		target.batch.noteSource(origin)
		router := Router{layout: w.layout}
		if err := router.locate(nil, origin); err != nil {
			ownErr = &PutError{Key: origin.Key, Sources: []int{origin.Index}, Unfit: true, Err: err}
			return nil //nolint:nilerr // It fails this object, and leaves the writer sound.
		}
		target.batch.address = router.address

		if ownErr = fill(target); ownErr != nil || target.err != nil {
			target.carrier.drop(target.batch)
			return target.err
		}
		return target.carrier.finish(target.batch)
	})
	return cmp.Or(err, ownErr)
}

type copyTarget struct {
	carrier *bodyCarrier
	batch   *batch
	size    int64
	err     error
}

func (t *copyTarget) Write(p []byte) (int, error) {
	if t.err == nil && t.size < math.MaxInt64 { // It is known to be large, so none of it need wait in the spool.
		t.err = t.carrier.tryStreaming(t.batch, t.size)
	}
	if t.err == nil {
		t.err = t.carrier.write(t.batch, p, true, t.size)
	}
	if t.err != nil {
		return 0, t.err
	}
	t.batch.size += int64(len(p))
	return len(p), nil
}
