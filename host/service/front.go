package service

import (
	"net/http"
	"sync/atomic"
)

// A Front answers a worker's HTTP requests, and says "not ready" until there is a worker.
type Front struct{ mux atomic.Pointer[http.ServeMux] }

// NewFront makes a front for a worker that is still waiting for NATS.
func NewFront() *Front {
	front, mux := &Front{}, http.NewServeMux()
	handleHealth(mux, func() error { return errNoNATS })
	mux.HandleFunc("/", func(w http.ResponseWriter, _ *http.Request) {
		http.Error(w, errNoNATS.Error(), http.StatusServiceUnavailable)
	})
	front.Open(mux)
	return front
}

// Open hands all further requests to mux.
func (f *Front) Open(mux *http.ServeMux) { f.mux.Store(mux) }

func (f *Front) ServeHTTP(w http.ResponseWriter, r *http.Request) { f.mux.Load().ServeHTTP(w, r) }
