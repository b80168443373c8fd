package worker

import (
	"cmp"
	"context"
	"errors"
	"io"
	"time"

	"github.com/bucketline/bucketline/host/batch"
	"github.com/bucketline/bucketline/host/decode"
	"github.com/bucketline/bucketline/host/event"
	"github.com/bucketline/bucketline/host/ledger"
	"github.com/bucketline/bucketline/sdk"
)

const (
	// When outageSigns objects in a row run out of retries, the trouble is the store's and the task stops.
	outageSigns = 3
	// After outagesBelieved attempts the trouble may be those objects' after all, and the next goes on without them.
	outagesBelieved = 2
)

// An outage is an input that gives no object.
type outage struct{ error }

// eachObject calls read with each object in turn, and sets aside those that fail.
// Read says whether it has passed any of the object on.
func (p *pass) eachObject(ctx context.Context, read func(*event.Origin, io.Reader) (begun bool, err error)) error {
	postponed := 0
	for index, f := range p.untilFlush(ctx) {
		begun, err := false, f.err
		if err == nil {
			begun, err = read(p.origin(index, f.facts), &meter{reader: f.body, pass: p})
		}
		if err == nil {
			postponed = 0
			continue
		}
		kind, ownFault := kindOf(err)
		if !ownFault || ctx.Err() != nil || kind == ledger.Postponed && p.indivisible() {
			return err
		}
		if p.fail(index, kind, err.Error()); begun {
			p.spoil()
		}
		if kind == ledger.Postponed {
			if postponed++; postponed == outageSigns {
				return outage{err}
			}
		}
	}
	return context.Cause(ctx)
}

// kindOf says what an error means for its object, if it concerns that object alone.
func kindOf(err error) (kind ledger.Kind, ownFault bool) {
	if _, broken := errors.AsType[*decode.Error](err); broken {
		return ledger.Broken, true
	}
	if put, ok := errors.AsType[*batch.PutError](err); ok {
		return ledger.Blocked, put.Unfit
	}
	switch _, unread := errors.AsType[readFailure](err); {
	case !unread:
		return "", false
	case errors.Is(err, sdk.ErrData):
		return ledger.Broken, true
	case errors.Is(err, sdk.ErrGone):
		return ledger.Changed, true
	case errors.Is(err, sdk.ErrDenied):
		return ledger.Blocked, true
	default:
		return ledger.Postponed, sdk.Passing(err)
	}
}

func (p *pass) origin(index int, facts []event.Fact) *event.Origin {
	origin := p.Input.origin(p.objects[index].Key, facts, &p.attempt.Plan.Run)
	origin.Index = index
	return origin
}

func (in *Input) origin(key string, facts []event.Fact, run *event.Run) *event.Origin {
	origin := &event.Origin{Key: key, URL: in.URL + key, Facts: facts, Run: run}
	if !in.ListOnly {
		origin.DataField = in.DataField
	}
	return origin
}

// readEvents decodes the objects onto a conveyor.
func (p *pass) readEvents(ctx context.Context) error {
	return p.convey(ctx, func(ctx context.Context, c *conveyor) error {
		return p.eachObject(ctx, func(origin *event.Origin, body io.Reader) (begun bool, err error) {
			c.begin(origin)
			err = p.Input.decode(ctx, origin.Key, body, c)
			return c.begun, cmp.Or(c.end(), err)
		})
	})
}

func (in *Input) decode(ctx context.Context, key string, body io.Reader, out decode.Batches) error {
	if !in.ListOnly {
		return in.Decoder.Decode(ctx, key, body, out)
	}
	// A listed object's event is its facts alone.
	b := out.Next()
	b.Text = append(b.Text, "{}"...)
	b.AddRecord(0, len(b.Text), event.Position{Record: 1})
	return out.Emit(b)
}

// readWhole copies each object as it is. A copy that breaks off leaves nothing behind.
func (p *pass) readWhole(ctx context.Context) error {
	return p.eachObject(ctx, func(origin *event.Origin, body io.Reader) (begun bool, err error) {
		return false, copyToAll(p.writers[:len(p.Outputs)], origin, p.objects[origin.Index].Size, nil, func(w io.Writer) error {
			return p.Input.Decoder.Copy(ctx, origin.Key, body, w)
		})
	})
}

// copyToAll opens an object in each writer, and fills them together.
func copyToAll(writers []*batch.Writer, origin *event.Origin, size int64, opened []io.Writer, fill func(io.Writer) error) error {
	if len(writers) == 0 {
		return fill(io.MultiWriter(opened...))
	}
	return writers[0].Copy(origin, size, func(w io.Writer) error {
		return copyToAll(writers[1:], origin, size, append(opened, w), fill)
	})
}

// A meter counts stored bytes as they are decoded.
type meter struct {
	reader io.Reader
	pass   *pass
}

func (m *meter) Read(p []byte) (int, error) {
	defer m.pass.decoding.discount(time.Now())
	n, err := m.reader.Read(p)
	m.pass.bytesRead.Add(int64(n))
	m.pass.inHand.Add(int64(n))
	return n, err
}
