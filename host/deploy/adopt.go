package deploy

import (
	"context"
	"errors"
	"fmt"

	"github.com/nats-io/nats.go"

	"github.com/bucketline/bucketline/host/bus"
	"github.com/bucketline/bucketline/host/job"
)

// A Check loads a job and says what keeps it from being deployed.
type Check func(context.Context, job.Source) (*job.Job, error)

// AdoptPuts takes up the puts and deletions in jobsBucket after a revision, and returns
// the revision to go on from. A put that one worker refuses, another may still adopt.
func (r *Registry) AdoptPuts(ctx context.Context, after uint64, check Check, refused func(name string, why error)) (uint64, error) {
	return r.jobs.Changes(ctx, ">", after, func(put bus.Change) error {
		switch {
		case !job.ValidName(put.Key):
			if !put.Deleted {
				refused(put.Key, errors.New("the key is not a job's name"))
			}
			return nil
		case put.Deleted:
			return r.forget(ctx, put.Key, put.Revision)
		}
		why, err := r.adopt(ctx, put, check)
		if err != nil || why == nil {
			return err
		}
		refused(put.Key, why)
		_, err = r.update(ctx, put.Key, func(d *Deployment) error {
			if put.Revision <= max(d.Adopted, d.RefusedAt) {
				return bus.Unchanged
			}
			d.Refused, d.RefusedAt = why.Error(), put.Revision
			return nil
		})
		return err
	})
}

func (r *Registry) adopt(ctx context.Context, put bus.Change, check Check) (refusal, err error) {
	d, err := r.update(ctx, put.Key, func(d *Deployment) error {
		for _, number := range []int{d.Wanted, d.Live} {
			if entry, ok := d.Entry(number); ok && entry.TextDigest == digest(put.Value) {
				return d.goLive(number, put.Revision)
			}
		}
		return bus.Unchanged
	})
	if err != nil || put.Revision <= d.Adopted {
		return nil, err
	}
	source, err := r.Edit(ctx, put.Key, put.Value)
	if err != nil {
		return nil, err
	}
	checked, refusal := check(ctx, source)
	switch {
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case refusal != nil:
		return refusal, nil
	case checked.Name != put.Key:
		return fmt.Errorf("the job's name is %s, and its key is %s; they must be the same", checked.Name, put.Key), nil
	case len(put.Value) > maxText:
		return tooLong(source), nil
	}
	_, err = r.add(ctx, source, checked, func(d *Deployment, number int) error { return d.goLive(number, put.Revision) })
	if errors.Is(err, nats.ErrMaxPayload) { // Trying again would hold up every later put.
		return fmt.Errorf("the job is too large for this NATS: %w", err), nil
	}
	return nil, err
}
