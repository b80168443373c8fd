package console

import (
	"context"
	"errors"
	"net/http"
	"time"

	"github.com/bucketline/bucketline/host/browse"
	"github.com/bucketline/bucketline/host/control"
	"github.com/bucketline/bucketline/host/job"
	"github.com/bucketline/bucketline/sdk"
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

const (
	maxEntries = 200
	browseTime = 10 * time.Second
)

type browseRequest struct {
	control.Draft
	Section  string            `json:"section"`
	Options  map[string]string `json:"options"`
	Prefix   string            `json:"prefix"`
	Versions bool              `json:"versions"`
}

type listing struct {
	// Base is the URL that keys are relative to.
	Base    string         `json:"base"`
	Entries []browse.Entry `json:"entries"`
	More    bool           `json:"more"`
}

func (c *console) browse(r *http.Request) (found listing, err error) {
	ctx, cancel := context.WithTimeout(r.Context(), browseTime)
	defer cancel()
	request, err := body[browseRequest](r)
	if err != nil {
		return found, err
	} else if request.Section == "" {
		return found, badRequest(`section is missing; it names an input or output, such as "input.s3"`)
	}
	source, done, err := c.take(ctx, request.Draft)
	if err != nil {
		return found, err
	}
	defer done()
	config, err := job.LoadStore(ctx, source, c.Machine.Plugins, c.Machine.Secrets, request.Section, request.Options)
	if err != nil {
		return found, err
	}
	store, err := c.Machine.Plugins.Open(ctx, config)
	if err != nil {
		return found, err
	}
	defer store.Close()

	found = listing{Base: config.Redact(store.Location.URL), Entries: []browse.Entry{}}
	err = browse.List(ctx, store, sdk.Query{Prefix: request.Prefix, Delimiter: "/", Versions: request.Versions}, func(e browse.Entry) error {
		if found.More = len(found.Entries) == maxEntries; found.More {
			return browse.ErrEnough
		}
		e.URL = config.Redact(e.URL)
		found.Entries = append(found.Entries, e)
		return nil
	})
	if found.More {
		err = nil
	}
	return found, err
}
