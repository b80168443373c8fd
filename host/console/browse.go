package console

import (
	"context"
	"net/http"
	"time"

	"github.com/bucketline/bucketline/host/browse"
	"github.com/bucketline/bucketline/host/control"
	"github.com/bucketline/bucketline/host/job"
	"github.com/bucketline/bucketline/sdk"
)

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
