package plan

import (
	"slices"
	"strings"

	"github.com/bucketline/bucketline/host/retry"
	"github.com/bucketline/bucketline/sdk"
	"github.com/bucketline/bucketline/sdk/option"
)

// Job is what the planner needs to know of the rest of the job.
type Job struct {
	Source   Source
	Location sdk.Location
	// ShownURL is the location's URL without secrets, for failures.
	ShownURL string
	Retry    retry.Policy
	// Ranged says that a window gives each run a range of time.
	Ranged bool
	// Binary jobs copy empty objects and Spark's markers too.
	Binary bool
	// Prints says that the output is for looking at, so objects are read again by default.
	Prints bool
	// Owns, when set, knows the keys that the job itself writes to its source.
	Owns func(key string) bool
	// Concurrency is how many objects one worker downloads at once.
	Concurrency int
	// ObjectSize is the size of a full output object.
	ObjectSize int64
	// Scattered says that one object's events may go to many output objects.
	Scattered bool
	// OneTask keeps a run's objects together, for an output whose literal name only one task can write.
	OneTask bool
}

// A Planner plans the runs of one job.
type Planner struct {
	Options
	job        Job
	timestamps TimestampMode
	// exact says that the names are keys to look up, rather than prefixes to list.
	exact bool
}

// New checks the options against each other and against the source's own.
func New(options Options, job Job) (*Planner, error) {
	p := &Planner{Options: options, job: job, exact: !options.Mode.Lists() || job.Location.Exact}
	if options.TimestampMode != nil {
		p.timestamps = *options.TimestampMode
	}
	if job.Location.Name != "" {
		if len(p.ObjectNames) > 0 {
			return nil, option.Errorf("object-names", "the url already names %q; give one or the other", job.Location.Name)
		}
		p.ObjectNames = []Name{LiteralName(job.Location.Name)}
	}
	if job.Location.Version != "" {
		if p.exact = true; len(p.ObjectNames) != 1 {
			return nil, option.Errorf("version-id", "a version belongs to one object; name exactly one")
		}
	}
	if err := p.check(); err != nil {
		return nil, err
	}
	if len(p.ObjectNames) == 0 {
		p.ObjectNames = []Name{LiteralName("")}
	}
	return p, nil
}

func (p *Planner) check() error {
	switch {
	case p.exact && len(p.ObjectNames) == 0:
		return option.Errorf("mode", "%s needs object-names", p.Mode)
	case p.exact && slices.ContainsFunc(p.ObjectNames, Name.hasWildcard):
		return option.Errorf("object-names", "${any} needs a listing, and %s takes exact names", p.Mode)
	case p.timestamps.none && (p.MaximumAge > 0 || p.job.Ranged):
		return option.Errorf("timestamp-mode", "maximum-age and window need each object's time; use last-modified or a blob-name-pattern")
	}
	return nil
}

// CheckRange fails if the job cannot run unless a replay or a trigger gives it a range.
func (p *Planner) CheckRange() error {
	if p.MaximumAge == 0 && !p.job.Ranged && slices.ContainsFunc(p.ObjectNames, func(n Name) bool { return n.timed }) {
		return option.Errorf("object-names", "%v", errNoRange)
	}
	return nil
}

// Fingerprints reports whether the job reads each object once.
func (p *Planner) Fingerprints() bool {
	if p.Fingerprinting != nil {
		return *p.Fingerprinting
	}
	return p.Mode.Lists() && p.Mode.Downloads() && !p.job.Prints
}

// ReadsOnlyUnder reports whether one of the names lies wholly under a prefix.
func (p *Planner) ReadsOnlyUnder(prefix string) bool {
	return slices.ContainsFunc(p.ObjectNames, func(n Name) bool { return strings.HasPrefix(n.fixedStart(), prefix) })
}

// WhyEmpty gives the likely mistake behind a listing that found nothing, or "".
func (p *Planner) WhyEmpty() string {
	for _, name := range p.ObjectNames {
		switch {
		case strings.ContainsAny(name.text, "*?"):
			return "no key starts with " + name.text + "; names are prefixes, not globs: use ${any} for a folder, or include-regex"
		case strings.HasPrefix(name.text, "/") || strings.Contains(name.text, "://"):
			return "no key starts with " + name.text + "; a name begins after the bucket and its slash, as in logs/"
		}
	}
	return ""
}

// CoversAll reports whether a run's listing shows which of the job's objects still exist.
func (p *Planner) CoversAll(scope Scope) bool {
	return !scope.AnyAge && !scope.narrowed() && !slices.ContainsFunc(p.ObjectNames, func(n Name) bool { return strings.Contains(n.text, "${msg|") })
}
