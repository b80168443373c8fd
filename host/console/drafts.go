package console

import (
	"context"
	"errors"
	"net/http"

	"github.com/bucketline/bucketline/host/control"
	"github.com/bucketline/bucketline/host/job"
)

func (c *console) secrets(*http.Request) ([]string, error) { return listed(c.Machine.Secrets.Names()) }

// take waits for a draft's turn, and gives its source.
func (c *console) take(ctx context.Context, draft control.Draft) (source job.Source, done func(), err error) {
	if source, err = c.Source(ctx, draft); err != nil {
		return source, nil, err
	}
	if err := c.drafts.Acquire(ctx, 1); err != nil {
		return source, nil, err
	}
	return c.fence(source), func() { c.drafts.Release(1) }, nil
}

type verdict struct {
	Problems []job.Problem `json:"problems"`
}

func (c *console) check(r *http.Request) (verdict, error) {
	draft, err := body[control.Draft](r)
	if err != nil {
		return verdict{}, err
	}
	source, done, err := c.take(r.Context(), draft)
	if err != nil {
		return verdict{}, err
	}
	defer done()
	if _, err = c.Check(r.Context(), source); errors.As(err, new(*job.Problems)) {
		return verdict{c.faultOf(err).Problems}, nil
	}
	return verdict{[]job.Problem{}}, err
}

type deployRequest struct {
	control.Draft
	Stage bool `json:"stage"`
	// Latest, unless nil, is the number of the job's newest revision as the sender knows it.
	Latest *int `json:"latest"`
}

func (c *console) deploy(r *http.Request) (control.Change, error) {
	ctx := r.Context()
	request, err := body[deployRequest](r)
	if err != nil {
		return control.Change{}, err
	}
	source, done, err := c.take(ctx, request.Draft)
	if err != nil {
		return control.Change{}, err
	}
	defer done()
	if request.Latest != nil {
		checked, err := c.Check(ctx, source)
		if err != nil {
			return control.Change{}, err
		}
		if request.Job != "" && checked.Name != request.Job { // Renamed, it is a new job.
			*request.Latest = 0
		}
		if err := c.CheckLatest(ctx, checked.Name, *request.Latest); err != nil {
			return control.Change{}, err
		}
	}
	return c.Deploy(ctx, source, request.Stage)
}
