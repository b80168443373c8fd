package run

import (
	"cmp"
	"errors"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"
	"github.com/google/uuid"

	"github.com/bucketline/bucketline/host/job"
	"github.com/bucketline/bucketline/host/ledger"
	"github.com/bucketline/bucketline/host/plan"
	"github.com/bucketline/bucketline/sdk"
)

// A Summary is a run's counts so far.
type Summary struct {
	Job     string    `json:"job"`
	Run     string    `json:"run"`
	Cause   Cause     `json:"cause"`
	Started time.Time `json:"started"`
	Seconds float64   `json:"seconds"`
	// From and To are the window, or the range that was asked for.
	From time.Time `json:"from,omitzero"`
	To   time.Time `json:"to,omitzero"`
	// DryRun says that the pending objects were only counted.
	DryRun  bool    `json:"dry-run,omitzero"`
	Objects Objects `json:"objects"`
	Events  Events  `json:"events"`
	// Outputs counts the objects written.
	Outputs int64 `json:"outputs"`
	// BytesRead is the stored size of the objects read, out of BytesPlanned.
	BytesRead    int64 `json:"bytes-read"`
	BytesPlanned int64 `json:"bytes-planned"`
	// Error is what stopped the run.
	Error string `json:"error,omitempty"`
	Err   error  `json:"-"`
	// Interrupted says that the run was told to stop.
	Interrupted bool `json:"interrupted,omitzero"`
	// DeadLetter says that rejected events go to the job's dead-letter, and not to NATS.
	DeadLetter bool `json:"dead-letter,omitzero"`
	// Ledger is the name for "failures" and "rejects", if it is not the job's.
	Ledger string `json:"ledger,omitempty"`

	// unconfirmed says that the run has left objects to another, and not heard what became of them.
	unconfirmed bool
}

func newSummary(j *job.Job, occasion Occasion) Summary {
	return Summary{
		Job: j.Name, DeadLetter: j.DeadLetter != nil, Run: cmp.Or(occasion.ID, NewID()), Cause: occasion.Cause, Started: time.Now().UTC(),
		Objects: Objects{Skipped: map[plan.Reason]int64{}},
	}
}

// NewID names a run.
func NewID() string { return uuid.Must(uuid.NewV7()).String() }

// Objects add up: Listed is the sum of all the others.
type Objects struct {
	Listed  int64                 `json:"listed"`
	Read    int64                 `json:"read"`
	Skipped map[plan.Reason]int64 `json:"skipped"`
	Failed  int64                 `json:"failed"`
	// Pending objects are left to the next run.
	Pending int64 `json:"pending"`
	// FailedEarlier is the part of Failed that this run did not try.
	FailedEarlier int64 `json:"failed-earlier,omitzero"`
}

// Events add up: In + Added = Dropped + Rejected + Written.
type Events struct {
	In       int64 `json:"in"`
	Added    int64 `json:"added"`
	Dropped  int64 `json:"dropped"`
	Rejected int64 `json:"rejected"`
	Written  int64 `json:"written"`
}

// Delivered reports whether the run ended with nothing failed, rejected or left.
func (s Summary) Delivered() bool {
	return !s.Unfinished() && s.Objects.Failed == 0 && s.Events.Rejected == 0
}

// Unfinished reports whether the run stopped early or left objects pending.
func (s Summary) Unfinished() bool { return s.Error != "" || s.Objects.Pending > 0 && !s.DryRun }

// Retryable reports whether another try can finish the run.
func (s Summary) Retryable() bool {
	_, badJob := errors.AsType[*job.Problems](s.Err)
	return s.Objects.Pending > 0 && !s.DryRun || s.Err != nil && sdk.Passing(s.Err) && !badJob
}

// Ended is when the run ended, or was last looked at.
func (s Summary) Ended() time.Time {
	return s.Started.Add(time.Duration(s.Seconds * float64(time.Second)))
}

// Idle reports whether the run found nothing to do.
func (s Summary) Idle() bool {
	return !s.Failed() && !s.DryRun && s.Objects.Read == 0
}

// Failed reports whether the run is unfinished or has failed an object. Rejected events
// and earlier failures do not count, or they would hold up a job that follows for good.
func (s Summary) Failed() bool { return s.Unfinished() || s.Objects.Failed > s.Objects.FailedEarlier }

// Outcome says in a few words what the run did.
func (s Summary) Outcome() string {
	var parts []string
	for _, part := range []struct {
		n    int64
		what string
	}{
		{s.Objects.Read, english.PluralWord(int(s.Objects.Read), "object", "") + " read"}, {s.Objects.Failed, "failed"}, {s.Objects.Pending, "pending"},
		{s.Events.Written, english.PluralWord(int(s.Events.Written), "event", "") + " written"}, {s.Events.Rejected, "rejected"},
	} {
		if part.n > 0 {
			parts = append(parts, humanize.Comma(part.n)+" "+part.what)
		}
	}
	if s.Error != "" {
		parts = append(parts, s.Error)
	}
	return cmp.Or(strings.Join(parts, ", "), "nothing new")
}

// add takes in the next of several runs that count as one.
func (s *Summary) add(next Summary) {
	s.Seconds, s.From, s.To = time.Since(s.Started).Seconds(), cmp.Or(s.From, next.From), next.To
	s.Error, s.Err, s.Interrupted, s.Ledger = next.Error, next.Err, next.Interrupted, next.Ledger
	s.addCounts(ledger.Counts{
		Read: next.Objects.Read, Bytes: next.BytesRead, Outputs: next.Outputs, EventsIn: next.Events.In,
		Added: next.Events.Added, Dropped: next.Events.Dropped, Rejected: next.Events.Rejected, Written: next.Events.Written,
	})
	s.BytesPlanned += next.BytesPlanned
	s.Objects.Listed += next.Objects.Listed
	s.Objects.Failed += next.Objects.Failed
	s.Objects.FailedEarlier += next.Objects.FailedEarlier
	s.Objects.Pending += next.Objects.Read + next.Objects.Pending
	for why, objects := range next.Objects.Skipped {
		s.Objects.Skipped[why] += objects
	}
}

func (s *Summary) addCounts(c ledger.Counts) {
	s.Objects.Read += c.Read
	s.Objects.Pending -= c.Read
	s.BytesRead += c.Bytes
	s.Outputs += c.Outputs
	s.Events.In += c.EventsIn
	s.Events.Added += c.Added
	s.Events.Dropped += c.Dropped
	s.Events.Rejected += c.Rejected
	s.Events.Written += c.Written
}

func (s *Summary) addPending(objects []ledger.Object) {
	for _, object := range objects {
		s.Objects.Listed++
		s.Objects.Pending++
		s.BytesPlanned += object.Size
	}
}

// settle moves an object that a task did not deliver out of the pending ones.
func (s *Summary) settle(failure ledger.Failure) {
	s.BytesPlanned -= failure.Size
	switch failure.Kind {
	case ledger.Postponed, ledger.Released:
		return
	case ledger.Changed:
		s.Objects.Skipped[plan.Changed]++
	default:
		s.Objects.Failed++
	}
	s.Objects.Pending--
}
