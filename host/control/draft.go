package control

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"regexp"

	"github.com/bucketline/bucketline/host/deploy"
	"github.com/bucketline/bucketline/host/job"
)

// A Draft is the text of a job that is being written, and has no file.
type Draft struct {
	Text string `json:"text"`
	// Job and Revision are what it was edited from, whose folder, files and --set values
	// it keeps. Revision 0 is the live one, or else the staged one.
	Job      string `json:"job,omitempty"`
	Revision int    `json:"revision,omitempty"`
	// Set, unless nil, replaces the revision's values.
	Set map[string]string `json:"set,omitempty"`
}

// Source gives a draft ready to be loaded.
func (c *Cluster) Source(ctx context.Context, draft Draft) (job.Source, error) {
	source, err := c.origin(ctx, draft)
	if err != nil {
		return source, err
	}
	source.Name, source.Text = cmp.Or(draft.Job, "job")+".yaml", []byte(draft.Text)
	if draft.Set != nil {
		source.Set = maps.Clone(draft.Set)
	}
	// A value that the job has no use for is an error, which an edit must not be left with.
	maps.DeleteFunc(source.Set, func(name, _ string) bool {
		used, _ := regexp.MatchString(`\{\{ *`+regexp.QuoteMeta(name)+` *\}\}`, draft.Text)
		return !used
	})
	return source, nil
}

func (c *Cluster) origin(ctx context.Context, draft Draft) (job.Source, error) {
	if draft.Job != "" {
		d, err := c.Jobs.Deployment(ctx, draft.Job)
		if err != nil {
			return job.Source{}, err
		}
		if number := cmp.Or(draft.Revision, d.Live, d.Staged); number != 0 {
			return c.Jobs.Source(ctx, d, number)
		}
	}
	return c.Jobs.Edit(ctx, draft.Job, nil)
}

// A ConflictError is a draft that would replace work that its writer has not seen.
type ConflictError struct{ error }

// CheckLatest fails unless the newest revision of the named job is the one that the
// draft's writer has seen, which is 0 for a job that does not exist.
func (c *Cluster) CheckLatest(ctx context.Context, name string, seen int) error {
	d, err := c.Jobs.Deployment(ctx, name)
	if _, isNew := errors.AsType[deploy.NotFoundError](err); isNew {
		return nil
	} else if err != nil || len(d.Revisions) == 0 {
		return err
	}
	switch latest := d.Revisions[len(d.Revisions)-1].Number; {
	case seen == 0:
		return ConflictError{fmt.Errorf("a job named %s exists already", name)}
	case seen != latest:
		return ConflictError{fmt.Errorf("job %s has been changed meanwhile, and has a revision %d", name, latest)}
	}
	return nil
}
