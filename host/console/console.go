// Package console serves the web console and the API under it. The front end's source
// is in web, and "make console" builds it into static.
package console

import (
	"net/http"

	"golang.org/x/sync/semaphore"

	"github.com/bucketline/bucketline/host/control"
)

// parallelDrafts bounds the checks, listings and traces at once, each of which starts plugins.
const parallelDrafts = 8

type console struct {
	*control.Cluster
	access Access
	drafts *semaphore.Weighted
}

// New gives the handler of the console's page, its files and its API.
func New(cluster *control.Cluster, access Access) http.Handler {
	c := &console{Cluster: cluster, access: access, drafts: semaphore.NewWeighted(parallelDrafts)}
	api := http.NewServeMux()
	for pattern, handle := range map[string]http.Handler{
		"GET /api/workers":  answer(c, c.workers),
		"GET /api/activity": answer(c, c.activity),
		"GET /api/schema":   answer(c, c.schema),
		"GET /api/secrets":  answer(c, c.secrets),

		"GET /api/jobs":                           answer(c, c.jobs),
		"POST /api/jobs":                          answer(c, c.deploy),
		"GET /api/jobs/{name}":                    answer(c, c.job),
		"DELETE /api/jobs/{name}":                 answer(c, c.remove),
		"GET /api/jobs/{name}/activity":           answer(c, c.activity),
		"GET /api/jobs/{name}/revisions/{number}": answer(c, c.revision),
		"POST /api/jobs/{name}/promote":           answer(c, c.promote),
		"POST /api/jobs/{name}/rollback":          answer(c, c.rollback),
		"POST /api/jobs/{name}/pause":             answer(c, c.setPaused(true)),
		"POST /api/jobs/{name}/resume":            answer(c, c.setPaused(false)),

		"GET /api/jobs/{name}/runs":            answer(c, c.runs),
		"POST /api/jobs/{name}/runs":           answer(c, c.trigger),
		"GET /api/jobs/{name}/runs/{id}":       answer(c, c.await),
		"GET /api/jobs/{name}/failures":        answerVeiled(c, c.failures),
		"POST /api/jobs/{name}/failures/retry": answer(c, c.retryFailures),
		"GET /api/jobs/{name}/rejects":         answerVeiled(c, c.rejects),

		"POST /api/check":  answerVeiled(c, c.check),
		"POST /api/browse": answerVeiled(c, c.browse),
		"POST /api/trace":  http.HandlerFunc(c.trace),
	} {
		api.Handle(pattern, handle)
	}
	mux := http.NewServeMux()
	mux.Handle("/api/", access.requireToken(api))
	mux.Handle("/", pages())
	return access.guard(mux)
}
