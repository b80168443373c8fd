// Package deploy keeps the jobs that workers run, with their revisions and files.
//
// Anyone may put a job in the KV bucket bucketline_jobs. It goes live when it is
// adopted: checked, stored as a revision, and named by the job's deployment. So a
// bad put never displaces the last good job, even across restarts.
//
//	job.NAME                 the deployment
//	revision.NAME.DIGEST     a revision
//	output.NAME.DIGEST       a replay's other output
package deploy

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/bucketline/bucketline/host/bus"
	"github.com/bucketline/bucketline/host/job"
)

// jobsBucket is the public KV bucket of live jobs.
const jobsBucket = "bucketline_jobs"

// A Registry holds the deployed jobs of one NATS.
type Registry struct {
	jobs, state *bus.Bucket
	deployments *bus.Mirror[Deployment]
	files       jetstream.ObjectStore
	// cache is the folder that revisions' files are fetched to.
	cache string
}

// Open opens the registry, and creates it on first use.
func Open(ctx context.Context, b *bus.Bus, cache string) (r *Registry, err error) {
	r = &Registry{cache: cache}
	if r.jobs, err = b.Bucket(ctx, jetstream.KeyValueConfig{Bucket: jobsBucket, Description: "Bucketline's live jobs, by name"}); err != nil {
		return nil, err
	}
	if r.state, err = b.Bucket(ctx, jetstream.KeyValueConfig{Bucket: "bucketline_deployments", Description: "The revisions of Bucketline's jobs"}); err != nil {
		return nil, err
	}
	r.deployments = bus.NewMirror[Deployment](r.state, "job.*")
	r.files, err = b.ObjectStore(ctx, jetstream.ObjectStoreConfig{Bucket: "bucketline_files", Description: "The files that travel with Bucketline's jobs"})
	return r, err
}

// IsDeployed reports whether a job is deployed. It creates nothing.
func IsDeployed(ctx context.Context, b *bus.Bus, name string) (bool, error) {
	err := bus.Persist(ctx, func(ctx context.Context) error {
		jobs, err := b.JetStream.KeyValue(ctx, jobsBucket)
		if err == nil {
			_, err = jobs.Get(ctx, name)
		}
		return err
	})
	if errors.Is(err, jetstream.ErrBucketNotFound) || errors.Is(err, jetstream.ErrKeyNotFound) {
		return false, nil
	}
	return err == nil, err
}

// A NotFoundError is a job or a revision that does not exist.
type NotFoundError struct{ error }

func notFound(format string, args ...any) error { return NotFoundError{fmt.Errorf(format, args...)} }

func notDeployed(name string) error {
	return notFound("no job named %q is deployed here; check --state or --nats, or deploy it", name)
}

// Deployment reads a job's deployment.
func (r *Registry) Deployment(ctx context.Context, name string) (Deployment, error) {
	return r.change(ctx, name, func(*Deployment) error { return bus.Unchanged })
}

// change edits the deployment of a job that exists.
func (r *Registry) change(ctx context.Context, name string, edit func(*Deployment) error) (Deployment, error) {
	return r.update(ctx, name, func(d *Deployment) error {
		if !d.Exists() {
			return notDeployed(name)
		}
		return edit(d)
	})
}

func (r *Registry) update(ctx context.Context, name string, edit func(*Deployment) error) (Deployment, error) {
	if !job.ValidName(name) {
		return Deployment{}, notDeployed(name)
	}
	record, err := bus.Update(ctx, r.state, "job."+name, func(d *Deployment, _ uint64) error {
		d.Name = name
		return edit(d)
	})
	if err != nil {
		return Deployment{}, err
	}
	return record.Value, nil
}

// Changes reports each deployment that was written after a revision, which is 0 for
// all. It returns the revision to go on from.
func (r *Registry) Changes(ctx context.Context, after uint64, report func(Deployment) error) (uint64, error) {
	return r.state.Changes(ctx, "job.*", after, func(change bus.Change) error {
		d, err := bus.Decode[Deployment](r.state, change.Key, change.Value)
		if err != nil {
			return err
		}
		return report(d)
	})
}

// List gives the deployed jobs by name.
func (r *Registry) List(ctx context.Context) (all []Deployment, err error) {
	byName, err := r.deployments.Read(ctx)
	for _, d := range byName {
		if d.Exists() {
			all = append(all, d)
		}
	}
	slices.SortFunc(all, func(a, b Deployment) int { return strings.Compare(a.Name, b.Name) })
	return all, err
}

// SetPaused stops or starts a job on all workers. Its triggers and tasks wait meanwhile.
func (r *Registry) SetPaused(ctx context.Context, name string, paused bool) error {
	_, err := r.change(ctx, name, func(d *Deployment) error {
		d.Paused = paused
		return nil
	})
	return err
}
