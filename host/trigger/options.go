// Package trigger says when a job runs and on what: schedules, windows, and the
// messages that ask for a run. It keeps no state and reads no clock.
package trigger

import (
	"errors"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/nats-io/nats-server/v2/server"

	"github.com/bucketline/bucketline/sdk/option"
)

// Options are the input options that say when a job runs.
type Options struct {
	Interval     option.Duration `json:"interval" doc:"Run at once, and then at this gap."`
	Cron         *Cron           `json:"cron" doc:"Run at these times: six fields with the seconds first, five without, or @daily and its kin."`
	TimeZone     *Zone           `json:"time-zone" doc:"The zone of cron, such as Europe/Paris. The default is UTC."`
	Immediate    bool            `json:"immediate" doc:"With cron, also run at the start."`
	RandomOffset option.Duration `json:"random-offset" doc:"Delay every tick by the same random time up to this. It is chosen once for the job."`
	Window       *WindowOptions  `json:"window" doc:"Give each run a range of object time, which starts where the last one ended."`
	Block        bool            `json:"block" doc:"While an output is retrying an earlier tick's work, list nothing new."`
	OnMessage    *OnMessage      `json:"on-message" doc:"Also run on messages."`
}

// WindowOptions cut object time into ranges.
type WindowOptions struct {
	Size              option.Duration `json:"size" doc:"The length of a window. The default is the interval; with none, a window reaches up to the time of the run."`
	Offset            option.Duration `json:"offset" doc:"How long after its end a window is read."`
	StartTime         *Start          `json:"start-time" doc:"Where the first window starts: a time, or a duration before the first run. Nothing older is read."`
	HighwatermarkFile option.Path     `json:"highwatermark-file" doc:"Also write the end of the last delivered window to this file. It is read when NATS has no mark."`
}

// OnMessage names the subjects that run a job.
type OnMessage struct {
	Subjects option.List[string] `json:"subjects" required:"true" doc:"NATS subjects, with or without wildcards. A store's notification reads just the keys that it names."`
}

// Ticks reports whether the job runs by the clock.
func (o Options) Ticks() bool { return o.Interval > 0 || o.Cron != nil }

// Subjects lists what the job listens to besides its trigger.
func (o Options) Subjects() []string {
	if o.OnMessage == nil {
		return nil
	}
	return o.OnMessage.Subjects
}

// Check finds the options that contradict each other in the job of that name.
func (o Options) Check(job string) error {
	var faults []error
	refuse := func(wrong bool, path, why string) {
		if wrong {
			faults = append(faults, option.Errorf(path, "%s", why))
		}
	}
	refuse(o.Interval > 0 && o.Cron != nil, "cron", "give cron or interval, not both")
	refuse(o.TimeZone != nil && o.Cron == nil, "time-zone", "it is the zone of cron, and the job has no cron")
	refuse(o.Window != nil && o.windowSize() == 0 && o.Window.StartTime == nil, "window", "with no interval, the first window needs a size or a start-time")
	for i, subject := range o.Subjects() {
		path := "on-message.subjects." + strconv.Itoa(i)
		if !server.IsValidSubject(subject) || strings.ContainsFunc(subject, unicode.IsSpace) {
			refuse(true, path, strconv.Quote(subject)+" is not a NATS subject")
			continue
		}
		collides := func(other string) bool { return server.SubjectsCollide(subject, other) }
		refuse(slices.ContainsFunc(ownSubjects(job), collides), path, "it covers messages that this job's runs cause, so the job would start itself for ever")
		refuse(slices.ContainsFunc(o.Subjects()[:i], collides), path, "it overlaps an earlier subject, so one message would run the job twice")
	}
	return errors.Join(faults...)
}

func ownSubjects(job string) []string {
	return []string{
		"bucketline.events." + job + ".*", "bucketline.trigger." + job, "bucketline.task.>", "bucketline.done.>",
		"$KV.bucketline_ledger.>", "$KV.bucketline_receipts.>", "$KV.bucketline_runs.>", "$KV.bucketline_workers.>", "$JS.>", "_INBOX.>",
	}
}

// A Zone is a time zone by its name.
type Zone struct{ *time.Location }

// UnmarshalText looks the name up.
func (z *Zone) UnmarshalText(text []byte) (err error) {
	if z.Location, err = time.LoadLocation(string(text)); err != nil || z.Location == time.Local {
		return errors.New("expected the name of a time zone, such as UTC or Europe/Paris")
	}
	return nil
}

// A Start is a time, or a duration before the first run.
type Start struct {
	at     time.Time
	before option.Duration
}

// UnmarshalText reads either.
func (s *Start) UnmarshalText(text []byte) (err error) {
	if s.at, err = option.ParseTime(string(text), time.UTC); err == nil {
		return nil
	}
	if s.before.UnmarshalText([]byte(strings.TrimPrefix(string(text), "-"))) != nil {
		return errors.New("expected a time such as 2026-12-01T18:45:00Z, or a duration such as 7d")
	}
	return nil
}

func (s *Start) from(firstRun time.Time) time.Time {
	if s.at.IsZero() {
		return firstRun.Add(-time.Duration(s.before))
	}
	return s.at
}
