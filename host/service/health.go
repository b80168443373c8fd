package service

import (
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"
)

// silenceLimit is how long NATS may leave a ready worker without an answer.
const silenceLimit = 5 * time.Second

var errNoNATS = errors.New("waiting for NATS")

// Ready fails while the worker is waiting for NATS or for a job's store, or is stopping.
func (s *Service) Ready() error {
	synced := s.synced.Load()
	switch {
	case s.draining.Load():
		return errors.New("stopping")
	case !s.Bus.Conn.IsConnected() || synced == nil || time.Since(*synced) > silenceLimit:
		return errNoNATS
	}
	// Only the names, since the page is open to all and an error can hold a key.
	if waiting := slices.Sorted(maps.Keys(s.presence.snapshot().Troubles)); len(waiting) > 0 {
		return fmt.Errorf("waiting for the input or output of %s", strings.Join(waiting, ", "))
	}
	return nil
}

// HandleHealth answers /healthz and /readyz.
func (s *Service) HandleHealth(mux *http.ServeMux) { handleHealth(mux, s.Ready) }

func handleHealth(mux *http.ServeMux, ready func() error) {
	mux.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprintln(w, "ok") })
	mux.HandleFunc("GET /readyz", func(w http.ResponseWriter, _ *http.Request) {
		if err := ready(); err != nil {
			http.Error(w, err.Error(), http.StatusServiceUnavailable)
			return
		}
		fmt.Fprintln(w, "ready")
	})
}
