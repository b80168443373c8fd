package batch

import (
	"cmp"
	"io"
	"math"
	"mime"
	"net/url"
	"path"
	"strconv"

	"github.com/bucketline/bucketline/host/encode"
	"github.com/bucketline/bucketline/host/event"
)

// A body is a batch on its way out: what it is to become, and its bytes so far.
type body struct {
	batch      *batch
	object     Object
	head, tail []byte
	backlog    backlog
}

// newBody names the batch, waits for its weight in slots and takes its events from the spool.
func (c *bodyCarrier) newBody(b *batch, size, weight int64) (_ *body, err error) {
	l := c.layout
	vars := event.Vars{Origin: b.origin, Schema: b.schema}
	if l.key.usesBatch || l.frame.usesBatch {
		if vars.Batch, err = c.counters.NextBatch(c.ctx); err != nil {
			return nil, err
		}
	}
	body := &body{batch: b, object: l.describe(b, &vars)}
	if body.head, body.tail, err = l.frame.edges(&vars); err != nil {
		return nil, &putFailure{batch: b, key: body.object.Key, err: err, unfit: true}
	}
	if size < math.MaxInt64 {
		// Bytes that do not compress come out a little larger.
		body.object.SizeLimit = size + size/256 + int64(len(body.head)+len(body.tail))
	}
	if err := c.slots.Acquire(c.ctx, weight); err != nil {
		return nil, err
	}
	body.backlog = c.spool.take(&b.queue)
	return body, nil
}

func (l *Layout) describe(b *batch, vars *event.Vars) Object {
	object := Object{
		Key:             l.key.finish(b.address.draftKey(), vars),
		Unique:          l.key.unique,
		Overwrite:       l.options.Overwrite,
		ContentType:     l.format.ContentType,
		ContentEncoding: l.format.ContentEncoding,
		Values:          b.address.values(),
		Sources:         b.sourceIndexes,
	}
	if l.sink.Binary && len(l.options.Preprocessors) == 0 {
		object.ContentType = cmp.Or(mime.TypeByExtension(path.Ext(b.origin.Key)), object.ContentType)
	}
	if l.options.Batch.DocumentMarker {
		object.Metadata = map[string]string{
			// Metadata travels in headers, which take only ASCII.
			"bucketline-document":       (&url.URL{Path: b.origin.URL}).EscapedPath(),
			"bucketline-document-piece": strconv.Itoa(b.piece),
			"bucketline-document-last":  strconv.FormatBool(!b.continued),
		}
	}
	return object
}

// blame makes err, if there is one, this object's failure.
func (b *body) blame(err error) error {
	if err == nil {
		return nil
	}
	return &putFailure{batch: b.batch, key: b.object.Key, err: err}
}

// writeStart writes the head and the events so far.
func (b *body) writeStart(encoder io.Writer) error {
	if _, err := encoder.Write(b.head); err != nil {
		return err
	}
	backlog := b.backlog
	b.backlog.rest = nil
	return backlog.writeTo(encoder)
}

// writeEnd writes the tail and ends the encoder.
func (b *body) writeEnd(encoder encode.Writer) error {
	if _, err := encoder.Write(b.tail); err != nil {
		encoder.Abort()
		return err
	}
	return encoder.Close()
}
