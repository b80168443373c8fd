package deploy

import (
	"context"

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
