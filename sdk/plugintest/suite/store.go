package suite

import (
	"bytes"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/bucketline/bucketline/sdk"
)

const (
	// severalFrames is an odd size that takes more than one message.
	severalFrames = 600_001
	// atOnce is how many calls the checks make side by side.
	atOnce = 8

	needsWriter = Skip("needs a companion that writes to the same store")
	needsReader = Skip("needs a companion that reads the same store")
)

func randomBytes(n int) []byte {
	data := make([]byte, n)
	rand.Read(data)
	return data
}

// A write is a body on its way to a key.
type write struct {
	sdk.Target
	data      []byte
	receipt   sdk.Receipt
	delivered bool
}

// newWrite prepares a write under the trial's prefix, and notes it for the clean-up.
func (t *trial) newWrite(name string, data []byte) *write {
	w := &write{data: data, Target: sdk.Target{
		Key: t.prefix + name, WriteID: newID(), ContentType: "application/octet-stream", Values: valuesFor(t.sink),
	}}
	t.mu.Lock()
	defer t.mu.Unlock()
	t.writes = append(t.writes, w)
	return w
}

func valuesFor(sink *instance) []string {
	return slices.Repeat([]string{"test"}, len(sink.Placeholders))
}

func (t *trial) stage(w *write) (err error) {
	w.receipt, err = t.sink.Stage(t.ctx, w.Target, bytes.NewReader(w.data))
	return during(fmt.Sprintf("writing %q", w.Key), err)
}

func (t *trial) publish(w *write) error {
	err := t.sink.Publish(t.ctx, w.Target, w.receipt)
	w.delivered = w.delivered || err == nil
	return during(fmt.Sprintf("publishing %q", w.Key), err)
}

// deliver takes a write through all the steps that the sink has.
func (t *trial) deliver(w *write) error {
	if err := t.stage(w); err != nil || t.sink.part.sink.Kind != sdk.KindStaged {
		return err
	}
	return t.publish(w)
}

// seed delivers objects, by their names below the prefix, for the source to find.
func (t *trial) seed(objects map[string][]byte) error {
	switch {
	case t.sink == nil:
		return needsWriter
	case t.source == nil:
		return needsReader
	}
	return each(slices.Sorted(maps.Keys(objects)), func(name string) error { return t.deliver(t.newWrite(name, objects[name])) })
}

// each calls do for all the items, several at once, and returns the first error.
func each[T any](items []T, do func(T) error) error {
	var group errgroup.Group
	group.SetLimit(atOnce)
	for _, item := range items {
		group.Go(func() error { return do(item) })
	}
	return group.Wait()
}

// mostListed bounds a listing of objects that are not the suite's own.
const mostListed = 5000

const errTooMany = Skip("the store has too many objects to compare; choose a smaller one, or give a companion")

// list returns a listing in key order, or its start with errTooMany.
func (t *trial) list(query sdk.Query) (listed []sdk.Object, err error) {
	err = t.source.List(t.ctx, query, func(page []sdk.Object) error {
		if listed = append(listed, page...); len(listed) > mostListed {
			return errTooMany
		}
		return nil
	})
	slices.SortFunc(listed, func(a, b sdk.Object) int { return strings.Compare(a.Key, b.Key) })
	return listed, during(fmt.Sprintf("listing %q", query.Prefix), err)
}

// find lists one key.
func (t *trial) find(key string) (object sdk.Object, found bool, err error) {
	listed, err := t.list(sdk.Query{Prefix: key})
	if at := slices.IndexFunc(listed, func(o sdk.Object) bool { return o.Key == key }); at >= 0 {
		return listed[at], true, nil
	}
	return sdk.Object{}, false, err
}

func (t *trial) mustFind(key string) (sdk.Object, error) {
	object, found, err := t.find(key)
	if err == nil && !found {
		err = fmt.Errorf("%q was written, but the input does not list it", key)
	}
	return object, err
}

func (t *trial) read(object sdk.Object, offset int64) ([]byte, error) {
	body, err := t.source.Read(t.ctx, object, offset)
	if err != nil {
		return nil, err
	}
	defer body.Close()
	return io.ReadAll(io.LimitReader(body, object.Size+1))
}

func (t *trial) wantRead(object sdk.Object, offset int64, want []byte) error {
	call := fmt.Sprintf("reading %q from byte %d", object.Key, offset)
	switch got, err := t.read(object, offset); {
	case err != nil:
		return during(call, err)
	case len(got) != len(want):
		return fmt.Errorf("%s gave %d bytes, not %d", call, len(got), len(want))
	case !bytes.Equal(got, want):
		return fmt.Errorf("%s gave the wrong bytes", call)
	}
	return nil
}

// wantStored checks that a reader finds exactly this data at the key.
func (t *trial) wantStored(key string, want []byte) error {
	if t.source == nil {
		return needsReader
	}
	object, err := t.mustFind(key)
	if err != nil {
		return err
	}
	if object.Size != int64(len(want)) {
		return fmt.Errorf("%q is listed with %d bytes, not %d", key, object.Size, len(want))
	}
	return t.wantRead(object, 0, want)
}

// wantNothing checks that a reader finds no object under the trial's prefix.
func (t *trial) wantNothing(when string) error {
	if t.source == nil {
		return needsReader
	}
	listed, err := t.list(sdk.Query{Prefix: t.prefix})
	if err == nil && len(listed) > 0 {
		return fmt.Errorf("%q is visible %s", listed[0].Key, when)
	}
	return err
}

// specimen gives an object and its bytes: one of the given size if the store can be
// written, and else the largest of moderate size that it has.
func (t *trial) specimen(size int) (sdk.Object, []byte, error) {
	if t.sink != nil {
		w := t.newWrite("specimen", randomBytes(size))
		if err := t.deliver(w); err != nil {
			return sdk.Object{}, nil, err
		}
		object, err := t.mustFind(w.Key)
		return object, w.data, err
	}
	listed, err := t.list(sdk.Query{Prefix: t.source.Location.Name})
	if err != nil && !errors.Is(err, errTooMany) {
		return sdk.Object{}, nil, err
	}
	const moderate = 16 << 20
	var largest sdk.Object
	for _, object := range listed {
		if object.Size > largest.Size && object.Size <= moderate {
			largest = object
		}
	}
	if largest.Size == 0 {
		return largest, nil, Skip("needs an object of 1 byte to 16 MiB in the store, or a companion that writes one")
	}
	data, err := t.read(largest, 0)
	if err == nil && int64(len(data)) != largest.Size {
		err = fmt.Errorf("it gave %d bytes, but is listed with %d", len(data), largest.Size)
	}
	return largest, data, during(fmt.Sprintf("reading %q", largest.Key), err)
}

// inOrder runs steps until one fails.
func inOrder(steps ...func() error) error {
	for _, step := range steps {
		if err := step(); err != nil {
			return err
		}
	}
	return nil
}
