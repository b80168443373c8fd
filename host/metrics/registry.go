// Package metrics keeps a worker's figures for Prometheus. Every label's values are a
// fixed set or the names of jobs and plugins, so nothing of a key or an event gets in.
package metrics

import (
	"maps"
	"net/http"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"
)

const (
	namespace = "bucketline"
	// jobLabel is not "job", which Prometheus keeps for the target.
	jobLabel = "job_name"
)

// A Registry holds the figures of one worker.
type Registry struct {
	registry *prometheus.Registry

	mu   sync.Mutex
	jobs map[string]*Job
}

// NewRegistry starts with the figures of Go and of the process.
func NewRegistry(version string) *Registry {
	r := &Registry{registry: prometheus.NewRegistry(), jobs: map[string]*Job{}}
	r.registry.MustRegister(
		collectors.NewGoCollector(),
		collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}),
		prometheus.NewGaugeFunc(prometheus.GaugeOpts{
			Namespace: namespace, Name: "build_info", Help: "Always 1. The label is the worker's version.", ConstLabels: prometheus.Labels{"version": version},
		}, func() float64 { return 1 }),
	)
	return r
}

// Handler answers a scrape.
func (r *Registry) Handler() http.Handler {
	return promhttp.HandlerFor(r.registry, promhttp.HandlerOpts{})
}

// Job gives a job's figures. They go on through its revisions, until Remove.
func (r *Registry) Job(name string, deployed time.Time) *Job {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.jobs[name] == nil {
		r.jobs[name] = newJob(name, deployed)
		r.registry.MustRegister(r.jobs[name].all...)
	}
	return r.jobs[name]
}

// Jobs gives the figures of each job, by its name.
func (r *Registry) Jobs() map[string]*Job {
	r.mu.Lock()
	defer r.mu.Unlock()
	return maps.Clone(r.jobs)
}

// Remove ends a job's series. A task that is still in hand cannot bring them back.
func (r *Registry) Remove(name string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if job := r.jobs[name]; job != nil {
		for _, collector := range job.all {
			r.registry.Unregister(collector)
		}
		delete(r.jobs, name)
	}
}
