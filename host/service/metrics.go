package service

import (
	"context"
	"net/http"
	"time"

	"golang.org/x/time/rate"

	"github.com/bucketline/bucketline/host/deploy"
	"github.com/bucketline/bucketline/host/metrics"
	"github.com/bucketline/bucketline/host/plan"
	"github.com/bucketline/bucketline/host/run"
)

const (
	// gaugesLast bounds the work that scrapes, which need no token, can give NATS.
	gaugesLast = time.Second
	// gaugesWait leaves a scrape time to succeed while NATS is away.
	gaugesWait = 2 * time.Second
)

// HandleMetrics answers /metrics.
func (s *Service) HandleMetrics(mux *http.ServeMux) {
	sometimes, scrape := &rate.Sometimes{Interval: gaugesLast}, s.figures.Handler()
	mux.HandleFunc("GET /metrics", func(w http.ResponseWriter, r *http.Request) {
		sometimes.Do(func() {
			if err := s.readGauges(r.Context()); err != nil {
				s.log.Debug("the gauges keep their last values: " + err.Error())
			}
		})
		scrape.ServeHTTP(w, r)
	})
}

// readGauges asks NATS, so that the gauges hold through restarts and whichever worker leads a run.
func (s *Service) readGauges(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, gaugesWait)
	defer cancel()
	open, err := s.Ledgers.OpenTasks(ctx)
	if err != nil {
		return err
	}
	successes, err := s.Board.Successes(ctx)
	if err != nil {
		return err
	}
	led := map[string]int{}
	for _, summary := range s.presence.snapshot().Runs {
		led[summary.Job]++
	}
	for name, figures := range s.figures.Jobs() {
		figures.SetActivity(led[name], open[name])
		figures.Succeeded(successes[name])
	}
	return nil
}

func (s *Service) figuresOf(d deploy.Deployment) *metrics.Job {
	return s.figures.Job(d.Name, d.Revisions[0].At)
}

// measureRun leaves what the run's tasks did to the workers that did them.
func (j *liveJob) measureRun(s run.Summary) {
	var skipped int64
	for why, objects := range s.Objects.Skipped {
		if why != plan.Changed {
			skipped += objects
		}
	}
	j.machine.Figures.RunEnded(s.Failed(), skipped)
}
