package worker

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"io"
	"iter"
	"sync"

	"golang.org/x/sync/semaphore"

	"github.com/bucketline/bucketline/host/about"
	"github.com/bucketline/bucketline/host/event"
	"github.com/bucketline/bucketline/host/ledger"
	"github.com/bucketline/bucketline/host/scratch"
	"github.com/bucketline/bucketline/sdk"
)

const (
	// An object up to wholeSize is fetched into memory, which frees its connection at once.
	wholeSize = 1 << 20
	// streamCost is what a larger one holds while it waits: a window and the buffers of both ends.
	streamCost = 4 << 20
	// maxAhead bounds the tiny objects that wait for the one before them.
	maxAhead = 4096
)

// A fetched is an object that is ready to be decoded, or the reason why it is not.
type fetched struct {
	ready chan struct{}
	body  io.Reader
	facts []event.Fact
	err   error
	// release frees what the body holds.
	release func()
}

// prefetch yields the objects in order, while those that follow are downloaded.
func (w *Worker) prefetch(ctx context.Context, objects []ledger.Object) iter.Seq2[int, *fetched] {
	room := w.budget.prefetch()
	cost := func(object ledger.Object) int64 {
		if object.Size > wholeSize {
			return min(streamCost, room/2)
		}
		return object.Size
	}
	return func(yield func(int, *fetched) bool) {
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		memory := semaphore.NewWeighted(room)
		queue := make(chan *fetched, min(len(objects), maxAhead))
		go func() {
			defer close(queue)
			task := caller{gate: w.downloads}
			defer task.standAside()
			for _, object := range objects {
				if !memory.TryAcquire(cost(object)) {
					if task.standAside(); memory.Acquire(ctx, cost(object)) != nil {
						return
					}
				}
				if task.enter(ctx) != nil {
					return
				}
				f := &fetched{ready: make(chan struct{}), release: func() {}}
				go w.fetch(ctx, object.Listed(), f)
				if len(queue) == cap(queue) {
					task.standAside()
				}
				queue <- f
			}
		}()

		i, wanted := 0, true
		for f := range queue {
			<-f.ready
			if wanted = wanted && yield(i, f); !wanted {
				cancel()
			}
			f.release()
			memory.Release(cost(objects[i]))
			i++
		}
	}
}

// fetch is called with a place among the downloads, and gives it up when the connection is free.
func (w *Worker) fetch(ctx context.Context, object sdk.Object, f *fetched) {
	defer close(f.ready)
	ctx = about.With(ctx, "object", w.Input.URL+object.Key)
	d := &download{ctx: ctx, input: &w.Input, object: object}
	hangUp := sync.OnceFunc(func() {
		d.Close()
		w.downloads.leave()
	})

	f.facts, f.err = w.Input.facts(ctx, object)
	switch {
	case f.err != nil || w.Input.ListOnly:
	case object.Size <= wholeSize:
		whole := bytes.NewBuffer(make([]byte, 0, object.Size+bytes.MinRead))
		_, f.err = whole.ReadFrom(d)
		f.body = whole
	case w.Input.Staging:
		f.err = f.spool(d)
	default:
		// The first byte shows whether the object can be had, before anything depends on it.
		body := bufio.NewReaderSize(d, 16)
		if _, err := body.Peek(1); !errors.Is(err, io.EOF) {
			f.err = err
		}
		f.body, f.release = body, hangUp
		return
	}
	hangUp()
}

func (f *fetched) spool(body io.Reader) error {
	file, err := scratch.Create()
	if err != nil {
		return err
	}
	f.release = func() { file.Close() }
	size, err := io.Copy(file, body)
	f.body = io.NewSectionReader(file, 0, size)
	return err
}
