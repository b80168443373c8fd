package console

import (
	"cmp"
	"net/http"
	"strconv"

	"github.com/bucketline/bucketline/host/board"
	"github.com/bucketline/bucketline/host/control"
	"github.com/bucketline/bucketline/host/deploy"
)

func nameIn(r *http.Request) string { return r.PathValue("name") }

// exists comes before each use of a name that the registry does not check itself.
func (c *console) exists(r *http.Request) error {
	_, err := c.Jobs.Deployment(r.Context(), nameIn(r))
	return err
}

func (c *console) workers(r *http.Request) ([]board.Worker, error) {
	return listed(c.Board.Workers(r.Context()))
}

func (c *console) activity(r *http.Request) (board.Activity, error) {
	span := cmp.Or(board.Span(r.URL.Query().Get("span")), board.Hour)
	if !span.Valid() {
		return board.Activity{}, badRequest("span is hour, day or month")
	}
	if nameIn(r) != board.AllJobs {
		if err := c.exists(r); err != nil {
			return board.Activity{}, err
		}
	}
	return c.Board.Activity(r.Context(), nameIn(r), span)
}

func (c *console) jobs(r *http.Request) ([]control.Status, error) {
	all, err := listed(c.Statuses(r.Context()))
	for i := range all {
		all[i].Revisions = []deploy.Entry{} // They would be most of the answer.
	}
	return all, err
}

func (c *console) job(r *http.Request) (control.Status, error) {
	return c.Status(r.Context(), nameIn(r))
}

func (c *console) remove(r *http.Request) (nothing, error) {
	return nothing{}, c.Remove(r.Context(), nameIn(r))
}

func (c *console) revision(r *http.Request) (deploy.Revision, error) {
	number, err := strconv.Atoi(r.PathValue("number"))
	if err != nil {
		return deploy.Revision{}, badRequest("%q is not a revision's number", r.PathValue("number"))
	}
	d, err := c.Jobs.Deployment(r.Context(), nameIn(r))
	if err != nil {
		return deploy.Revision{}, err
	}
	return c.Jobs.Revision(r.Context(), d, number)
}

func (c *console) promote(r *http.Request) (control.Change, error) {
	return c.Promote(r.Context(), nameIn(r))
}

type rollbackRequest struct {
	To int `json:"to"`
}

func (c *console) rollback(r *http.Request) (control.Change, error) {
	request, err := body[rollbackRequest](r)
	if err != nil {
		return control.Change{}, err
	}
	return c.Rollback(r.Context(), nameIn(r), request.To)
}

func (c *console) setPaused(paused bool) func(*http.Request) (nothing, error) {
	return func(r *http.Request) (nothing, error) {
		return nothing{}, c.Jobs.SetPaused(r.Context(), nameIn(r), paused)
	}
}
