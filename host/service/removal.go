package service

import (
	"context"
	"errors"
	"fmt"

	"github.com/bucketline/bucketline/host/deploy"
	"github.com/bucketline/bucketline/host/ledger"
	"github.com/bucketline/bucketline/host/retry"
	"github.com/bucketline/bucketline/host/run"
	"github.com/bucketline/bucketline/host/trigger"
)

// followRemoval winds up after a removal that is news here. A worker that was running the
// job does so even if another has, since it may have planned a task in the meantime.
func (s *Service) followRemoval(d deploy.Deployment, old *deployed) {
	var stopping *liveJob
	if old != nil && old.Removed != d.Removed {
		stopping = old.live
	}
	if s.removals[d.Name] == d.Removed || !d.Leftovers && stopping == nil {
		return
	}
	s.removals[d.Name] = d.Removed
	s.running.Go(func() {
		if stopping != nil {
			<-stopping.ended
		}
		for failures, warned := 0, false; s.life.Err() == nil; failures++ {
			err := s.windUp(s.life, d)
			if err == nil || s.life.Err() != nil {
				return
			}
			if !warned && !errors.Is(err, ledger.ErrLocked) {
				warned = true
				s.log.Warn(fmt.Sprintf("cannot end the tasks of the removed job %s yet: %v", d.Name, err), "job", d.Name)
			}
			retry.Sleep(s.life, trigger.RetryAfter(failures))
		}
	})
}

func (s *Service) windUp(ctx context.Context, d deploy.Deployment) error {
	gone, err := s.Jobs.IsGone(ctx, d.Name)
	if err == nil && gone { // Whoever deletes the job's key does no more than that.
		err = s.Clear(ctx, d.Name)
	}
	if err != nil {
		return err
	}
	removal := run.Removal{Ledger: s.Ledgers.For(d.Name), Era: d.Removed, Redeployed: !gone}
	if err := s.Machine.WindUp(ctx, removal, s.budget); err != nil {
		return err
	}
	return s.Jobs.WoundUp(ctx, d)
}
