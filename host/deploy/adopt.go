package deploy

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/nats-io/nats.go"

	"github.com/bucketline/bucketline/host/bus"
	"github.com/bucketline/bucketline/host/job"
)

// Stage stores a checked job as a revision that is not live, and returns its number.
func (r *Registry) Stage(ctx context.Context, source job.Source, checked *job.Job) (number int, err error) {
	return r.add(ctx, source, checked, func(d *Deployment, number int) error {
		if d.Staged = number; number == d.Live {
			d.Staged = 0
		}
		return nil
	})
}

// Deploy stores a checked job as a revision and makes it live. It returns its number.
func (r *Registry) Deploy(ctx context.Context, source job.Source, checked *job.Job) (number int, err error) {
	number, err = r.add(ctx, source, checked, func(d *Deployment, number int) error {
		d.Wanted = number
		return nil
	})
	if err != nil {
		return 0, err
	}
	return number, r.Activate(ctx, checked.Name, number)
}

func (r *Registry) add(ctx context.Context, source job.Source, checked *job.Job, use func(d *Deployment, number int) error) (number int, err error) {
	sum, err := r.store(ctx, revisionKind, source, checked)
	if err != nil {
		return 0, err
	}
	_, err = r.update(ctx, checked.Name, func(d *Deployment) error {
		number = d.add(sum, source.Text)
		return use(d, number)
	})
	if err != nil {
		return 0, err
	}
	return number, r.prune(ctx, checked.Name)
}

// Activate makes a stored revision live. The put is what decides, so that it and a
// plain one are ordered alike for everyone.
func (r *Registry) Activate(ctx context.Context, name string, number int) error {
	d, err := r.change(ctx, name, func(d *Deployment) error {
		if _, ok := d.Entry(number); !ok {
			return notFound("job %s has no revision %d", name, number)
		}
		d.Wanted = number
		return nil
	})
	if err != nil {
		return err
	}
	revision, err := r.Revision(ctx, d, number)
	if err != nil {
		return err
	}
	var put uint64
	err = bus.Persist(ctx, func(ctx context.Context) (err error) {
		put, err = r.jobs.Plain.PutString(ctx, name, revision.Text)
		return err
	})
	if err != nil {
		return err
	}
	_, err = r.update(ctx, name, func(d *Deployment) error { return d.goLive(number, put) })
	return err
}

// goLive adopts a put. Going back to the revision before is a rollback, which forgets the step.
func (d *Deployment) goLive(number int, put uint64) error {
	if put <= d.Adopted {
		return bus.Unchanged
	}
	if last := len(d.Earlier) - 1; last >= 0 && d.Earlier[last] == number {
		d.Earlier = d.Earlier[:last]
	} else if d.Live != 0 && d.Live != number {
		d.Earlier = append(d.Earlier[max(0, len(d.Earlier)-keptRevisions):], d.Live)
	}
	d.Live, d.Wanted, d.Adopted = number, 0, put
	if d.Staged == number {
		d.Staged = 0
	}
	if d.RefusedAt <= put {
		d.Refused = ""
	}
	return nil
}

// Previous is the revision that a rollback goes to, or 0.
func (d Deployment) Previous() int {
	for _, number := range slices.Backward(d.Earlier) {
		if _, kept := d.Entry(number); kept && number != d.Live {
			return number
		}
	}
	return 0
}

// A Check loads a job and says what keeps it from being deployed.
type Check func(context.Context, job.Source) (*job.Job, error)

// AdoptPuts takes up the puts and deletions in JobsBucket after a revision, and returns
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
