package service

import (
	"errors"
	"fmt"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/bucketline/bucketline/host/deploy"
	"github.com/bucketline/bucketline/host/job"
)

// A deployed is a job as this worker has it.
type deployed struct {
	deploy.Deployment
	// tried is when the worker last tried to load it.
	tried  time.Time
	loaded bool
	// live is nil while the job is paused or not loaded.
	live      *liveJob
	listening []*nats.Subscription
}

var errChanged = errors.New("the job was changed")

func (s *Service) apply(d deploy.Deployment) error {
	wanted, exists := d.Entry(d.Live)
	old := s.jobs[d.Name]
	s.followRemoval(d, old)
	if old != nil {
		if current, _ := old.Entry(old.Live); current.Digest == wanted.Digest && old.Paused == d.Paused && old.Removed == d.Removed {
			return nil
		}
		defer old.stopListening() // once its successor listens, so that no message is lost between them
		if old.live != nil {
			old.live.stop(errChanged)
		}
		delete(s.jobs, d.Name)
		s.presence.setJob(d.Name, nil, nil)
		if !exists || d.Paused {
			s.figures.Remove(d.Name)
			s.log.Info("job "+d.Name+" is stopped", "job", d.Name)
		}
	}
	if exists {
		s.jobs[d.Name] = &deployed{Deployment: d}
		s.start(s.jobs[d.Name])
	}
	return nil
}

// start runs a job. Of one that is paused, it only queues the messages.
func (s *Service) start(d *deployed) {
	first := d.tried.IsZero()
	d.tried = time.Now()
	source, loaded, err := s.load(d.Deployment)
	if d.loaded = err == nil; d.loaded {
		s.listen(d, loaded.Input.When.Subjects())
	}
	if d.Paused {
		return
	}
	s.figuresOf(d.Deployment).SetLoaded(d.loaded)
	switch {
	case d.loaded:
		d.live = s.newLiveJob(d.Deployment, source, loaded)
		s.log.Info(fmt.Sprintf("job %s is live at revision %d", d.Name, d.Live), "job", d.Name)
		s.running.Go(d.live.serve)
	case first:
		s.log.Error(fmt.Sprintf("job %s is left to other workers: %v", d.Name, err), "job", d.Name)
	}
	s.presence.setJob(d.Name, d.live, err)
}

func (s *Service) load(d deploy.Deployment) (source job.Source, loaded *job.Job, err error) {
	if source, err = s.Jobs.Source(s.life, d, d.Live); err == nil {
		loaded, err = s.Machine.Load(s.life, source)
	}
	return source, loaded, err
}

func (s *Service) listen(d *deployed, subjects []string) {
	complain := func(err error) { s.log.Error(err.Error(), "job", d.Name) }
	for _, subject := range subjects {
		listening, err := s.Queue.Listen(d.Name, subject, complain)
		if err != nil {
			complain(fmt.Errorf("cannot listen on %s: %w", subject, err))
			continue
		}
		// A worker that stops first queues what it has heard, which no one else has.
		s.running.Add(1)
		listening.SetClosedHandler(func(string) { s.running.Done() })
		d.listening = append(d.listening, listening)
		_ = s.Bus.Conn.FlushTimeout(time.Second) // so that the job listens once it is said to be live
	}
}

func (d *deployed) stopListening() {
	for _, listening := range d.listening {
		_ = listening.Drain()
	}
}
