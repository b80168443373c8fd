package console

import (
	"encoding/json"
	"net/http"
	"slices"
	"strings"

	"github.com/bucketline/bucketline/host/control"
	"github.com/bucketline/bucketline/host/job"
	"github.com/bucketline/bucketline/host/ledger"
	"github.com/bucketline/bucketline/host/run"
	"github.com/bucketline/bucketline/host/trigger"
	"github.com/bucketline/bucketline/host/worker"
)

// runs gives the runs that did something, after the latest whatever it did.
func (c *console) runs(r *http.Request) ([]run.Summary, error) {
	if err := c.exists(r); err != nil {
		return nil, err
	}
	last, err := c.Board.Last(r.Context(), nameIn(r))
	if err != nil {
		return nil, err
	}
	history, err := listed(c.Board.History(r.Context(), nameIn(r)))
	if last != nil && last.Idle() {
		history = slices.Insert(history, 0, *last)
	}
	return history, err
}

type triggerRequest struct {
	trigger.Request
	Fields json.RawMessage `json:"message"`
	// OtherOutput is YAML, as in the file of replay --output.
	OtherOutput string `json:"other-output"`
}

type queued struct {
	Job string `json:"job"`
	Run string `json:"run"`
}

func (c *console) trigger(r *http.Request) (queued, error) {
	request, err := body[triggerRequest](r)
	if err != nil {
		return queued{}, err
	}
	if request.Message = request.Fields; request.OtherOutput != "" {
		output, done, err := c.take(r.Context(), control.Draft{Job: nameIn(r), Text: request.OtherOutput})
		if err != nil {
			return queued{}, err
		}
		defer done()
		output.Name = "other-output"
		if request.Output, err = c.StoreOutput(r.Context(), nameIn(r), output); err != nil {
			return queued{}, err
		}
	}
	id, err := c.Trigger(r.Context(), nameIn(r), request.Request)
	return queued{Job: nameIn(r), Run: id}, err
}

type endedRun struct {
	run.Summary
	// Again says that the workers will try again.
	Again bool `json:"again"`
}

func (c *console) await(r *http.Request) (ended endedRun, err error) {
	if err := c.exists(r); err != nil {
		return ended, err
	}
	ended.Summary, ended.Again, err = c.Await(r.Context(), nameIn(r), r.PathValue("id"))
	return ended, err
}

// ledger gives the job's own, or the one that a run's summary names.
func (c *console) ledger(r *http.Request) (*ledger.Ledger, error) {
	own, other := c.Ledgers.For(nameIn(r)), r.URL.Query().Get("ledger")
	if err := c.exists(r); err != nil || other == "" {
		return own, err
	}
	side, ofJob := strings.CutPrefix(other, own.Side("").Name())
	if !ofJob || !job.ValidName(side) {
		return nil, badRequest("%q is not a ledger of job %s", other, nameIn(r))
	}
	return own.Side(side), nil
}

func (c *console) failures(r *http.Request) (page[ledger.Failure], error) {
	l, err := c.ledger(r)
	if err != nil {
		return page[ledger.Failure]{}, err
	}
	failures, err := l.Failures(r.Context())
	if err != nil {
		return page[ledger.Failure]{}, err
	}
	return pageOf(r, failures)
}

type retried struct {
	Objects int `json:"objects"`
}

func (c *console) retryFailures(r *http.Request) (retried, error) {
	l, err := c.ledger(r)
	if err != nil {
		return retried{}, err
	}
	failures, err := l.RetryFailures(r.Context())
	return retried{len(failures)}, err
}

func (c *console) rejects(r *http.Request) (letters page[json.RawMessage], err error) {
	l, err := c.ledger(r)
	if err != nil {
		return letters, err
	}
	rejects, err := l.Rejects(r.Context())
	if err != nil {
		return letters, err
	}
	shown, err := pageOf(r, rejects)
	letters = page[json.RawMessage]{Total: shown.Total, Items: []json.RawMessage{}}
	v := c.veil()
	for _, reject := range shown.Items {
		if r.URL.Query().Get("bodies") == "true" {
			reject.Text = []byte(v.text(string(reject.Text))) // before it may become base64
		} else {
			reject.Text = nil
		}
		letters.Items = append(letters.Items, worker.Letter(reject))
	}
	return letters, err
}
