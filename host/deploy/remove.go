package deploy

import (
	"context"
	"errors"

	"github.com/bucketline/bucketline/host/bus"
)

// Remove ends a job's deployment, and deletes its revisions and files.
func (r *Registry) Remove(ctx context.Context, name string) error {
	if _, err := r.Deployment(ctx, name); err != nil {
		return err
	}
	if err := bus.Persist(ctx, func(ctx context.Context) error { return r.jobs.Plain.Delete(ctx, name) }); err != nil {
		return err
	}
	_, err := r.jobs.Changes(ctx, name, 0, func(change bus.Change) error {
		if !change.Deleted {
			return nil
		}
		return r.forget(ctx, name, change.Revision)
	})
	return err
}

// forget leaves a record that no late adoption of an earlier put can get past.
func (r *Registry) forget(ctx context.Context, name string, deletion uint64) error {
	forgotten := false
	record, err := bus.Update(ctx, r.state, "job."+name, func(d *Deployment, _ uint64) error {
		if forgotten = deletion > d.Adopted; !forgotten {
			return bus.Unchanged
		}
		*d = Deployment{Name: name, Adopted: deletion, Removed: deletion, Leftovers: true}
		return nil
	})
	if err != nil || !forgotten {
		return err
	}
	// What is newer than the record belongs to a job that has been deployed again.
	return errors.Join(r.state.Purge(ctx, "*."+name+".*", record.Revision), r.deleteFiles(ctx, name))
}

// WoundUp records that nothing is left over from the removal that d tells of.
func (r *Registry) WoundUp(ctx context.Context, d Deployment) error {
	_, err := r.update(ctx, d.Name, func(now *Deployment) error {
		if !now.Leftovers || now.Removed != d.Removed {
			return bus.Unchanged
		}
		now.Leftovers = false
		return nil
	})
	return err
}

// IsGone reports whether no put stands for the job, adopted or not.
func (r *Registry) IsGone(ctx context.Context, name string) (bool, error) {
	gone := true
	_, err := r.jobs.Changes(ctx, name, 0, func(change bus.Change) error {
		gone = change.Deleted
		return nil
	})
	return gone, err
}
