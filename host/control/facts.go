package control

import (
	"cmp"
	"context"
	"sync"

	"github.com/bucketline/bucketline/host/deploy"
)

// A factsCache holds the facts of each job's current revision, which never change.
type factsCache struct{ byJob sync.Map }

type cachedFacts struct {
	digest string
	deploy.Facts
}

func (c *factsCache) of(ctx context.Context, jobs *deploy.Registry, d deploy.Deployment) (deploy.Facts, error) {
	entry, has := d.Entry(cmp.Or(d.Live, d.Staged))
	if !has {
		return deploy.Facts{}, nil
	}
	stored, _ := c.byJob.Load(d.Name)
	if cached, _ := stored.(cachedFacts); cached.digest == entry.Digest {
		return cached.Facts, nil
	}
	revision, err := jobs.Revision(ctx, d, entry.Number)
	if err == nil {
		c.byJob.Store(d.Name, cachedFacts{entry.Digest, revision.Facts})
	}
	return revision.Facts, err
}
