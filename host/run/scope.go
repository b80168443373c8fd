package run

import (
	"strings"
	"time"

	"github.com/bucketline/bucketline/host/event"
	"github.com/bucketline/bucketline/host/job"
	"github.com/bucketline/bucketline/host/plan"
	"github.com/bucketline/bucketline/host/trigger"
)

// ScopeOf is what a run on request covers.
func ScopeOf(j *job.Job, request trigger.Request) plan.Scope {
	scope := plan.Scope{
		Run: event.Run{
			Now: time.Now().UTC(), Start: request.From.UTC(), End: request.To.UTC(), Message: request.Message, EventTime: request.EventTime,
		},
		From: request.From.Time, To: request.To.Time, AnyAge: request.Replay, Names: request.ObjectNames,
	}
	if !j.ReadsMessage {
		scope.Run.Message = nil
	}
	if lateness := time.Duration(j.Input.Plan.Lateness); request.EventTime != nil {
		scope.From, scope.To = shift(scope.From, -lateness), shift(scope.To, lateness)
	}
	return scope
}

// shift moves a bound, unless it is open.
func shift(bound time.Time, by time.Duration) time.Time {
	if bound.IsZero() {
		return bound
	}
	return bound.Add(by)
}

// notifiedKeys picks the keys that are the job's to read, and counts the others.
func (o *OpenJob) notifiedKeys(notified []trigger.Notified, run *event.Run) (keys []string, outside int) {
	keys = []string{}
	for _, n := range notified {
		if strings.HasSuffix(o.Pipeline.Input.Source.Location.URL, "/"+n.Bucket+"/") && o.Planner.Covers(run, n.Key) {
			keys = append(keys, n.Key)
		}
	}
	return keys, len(notified) - len(keys)
}
