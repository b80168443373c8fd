// Package console serves the web console and the API under it. The front end's source
// is in web, and "make console" builds it into static.
package console

import (
	"net/http"
	"sync/atomic"

	"golang.org/x/sync/semaphore"

	"github.com/bucketline/bucketline/host/control"
)

// parallelDrafts bounds the checks, listings and traces at once, each of which starts plugins.
const parallelDrafts = 8

type console struct {
	*control.Cluster
	access Access
	drafts *semaphore.Weighted

	jobSchema atomic.Pointer[[]byte]
}

// New gives the handler of the console's page, its files and its API.
func New(cluster *control.Cluster, access Access) http.Handler {
	c := &console{Cluster: cluster, access: access, drafts: semaphore.NewWeighted(parallelDrafts)}
	api := http.NewServeMux()
	for pattern, handle := range map[string]http.Handler{
		"GET /api/workers":  answerVeiled(c, c.errorVeil, c.workers),
		"GET /api/activity": answer(c, c.activity),
		"GET /api/schema":   answer(c, c.schema),
		"GET /api/secrets":  answer(c, c.secrets),

		"GET /api/jobs":                           answerVeiled(c, c.errorVeil, c.jobs),
		"POST /api/jobs":                          answer(c, c.deploy),
		"GET /api/jobs/{name}":                    answerVeiled(c, c.errorVeil, c.job),
		"DELETE /api/jobs/{name}":                 answer(c, c.remove),
		"GET /api/jobs/{name}/activity":           answer(c, c.activity),
		"GET /api/jobs/{name}/revisions/{number}": answer(c, c.revision),
		"POST /api/jobs/{name}/promote":           answer(c, c.promote),
		"POST /api/jobs/{name}/rollback":          answer(c, c.rollback),
		"POST /api/jobs/{name}/pause":             answer(c, c.setPaused(true)),
		"POST /api/jobs/{name}/resume":            answer(c, c.setPaused(false)),

		"GET /api/jobs/{name}/runs":            answerVeiled(c, c.errorVeil, c.runs),
		"POST /api/jobs/{name}/runs":           answer(c, c.trigger),
		"GET /api/jobs/{name}/runs/{id}":       answerVeiled(c, c.errorVeil, c.await),
		"GET /api/jobs/{name}/failures":        answerVeiled(c, c.pieceVeil, c.failures),
		"POST /api/jobs/{name}/failures/retry": answer(c, c.retryFailures),
		"GET /api/jobs/{name}/rejects":         answerVeiled(c, c.veil, c.rejects),

		"POST /api/check":  answerVeiled(c, c.veil, c.check),
		"POST /api/browse": answerVeiled(c, c.veil, c.browse),
		"POST /api/trace":  http.HandlerFunc(c.trace),
	} {
		api.Handle(pattern, handle)
	}
	mux := http.NewServeMux()
	mux.Handle("/api/", access.requireToken(api))
	mux.Handle("/", pages())
	return access.guard(mux)
}
