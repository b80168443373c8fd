package console

import (
	"encoding/json"
	"net/http"

	"github.com/bucketline/bucketline/host/control"
	"github.com/bucketline/bucketline/host/run"
	"github.com/bucketline/bucketline/host/trace"
	"github.com/bucketline/bucketline/host/trigger"
	"github.com/bucketline/bucketline/sdk/option"
)

type traceRequest struct {
	control.Draft
	Limit       int         `json:"limit"`
	ObjectNames []string    `json:"object-names"`
	From        option.Time `json:"from"`
	To          option.Time `json:"to"`
}

// trace streams a line of JSON for each item. After the first, an error can only be the last line.
func (c *console) trace(w http.ResponseWriter, r *http.Request) {
	begun := false
	err := c.runTrace(r, func(line json.RawMessage) error {
		w.Header().Set("Content-Type", "application/x-ndjson")
		begun = true
		if _, err := w.Write(line); err != nil {
			return err
		}
		return http.NewResponseController(w).Flush()
	})
	switch {
	case err != nil && begun:
		_ = json.NewEncoder(w).Encode(c.faultOf(err)) // The client has gone.
	case err != nil:
		c.fail(w, err)
	}
}

func (c *console) runTrace(r *http.Request, emit func(json.RawMessage) error) error {
	ctx := r.Context()
	request, err := body[traceRequest](r)
	if err != nil {
		return err
	}
	source, done, err := c.take(ctx, request.Draft)
	if err != nil {
		return err
	}
	defer done()
	loaded, err := c.Machine.Load(ctx, source)
	if err != nil {
		return err
	}
	opened, err := c.Machine.Open(ctx, loaded)
	if err != nil {
		return err
	}
	defer opened.Close()
	if err := c.checkInput(opened); err != nil {
		return err
	}

	v := c.veil().withPieces(usedBy(opened))
	options := trace.Options{
		Limit: request.Limit, Ledgers: c.Ledgers,
		Request: trigger.Request{ObjectNames: request.ObjectNames, From: request.From, To: request.To},
	}
	return trace.Run(ctx, opened, options, func(item trace.Item) error {
		line, err := hide(v, item)
		if err != nil {
			return err
		}
		return emit(line)
	})
}

func usedBy(job *run.OpenJob) func(secret string) bool {
	return func(secret string) bool { return job.Redact(secret) != secret }
}
