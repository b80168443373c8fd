package plan

import (
	"regexp"
	"strings"
	"time"

	"github.com/bucketline/bucketline/sdk"
)

// A Reason is why a listed object is not read.
type Reason string

// The reasons.
const (
	Delivered Reason = "already delivered"
	Claimed   Reason = "in another run"
	Changed   Reason = "changed since listed"
	Excluded  Reason = "excluded by regex"
	Outside   Reason = "outside the job's object-names"
	OwnOutput Reason = "the job's own output"
	Marker    Reason = "marker"
	Empty     Reason = "empty"
	Undated   Reason = "no time in the name"
	TooOld    Reason = "too old"
	TooNew    Reason = "too new"
)

// skipByName gives the reason to skip an object whatever its time, or "".
func (p *Planner) skipByName(object sdk.Object) Reason {
	switch {
	case len(p.IncludeRegex) > 0 && !matchesAny(p.IncludeRegex, object.Key), matchesAny(p.ExcludeRegex, object.Key):
		return Excluded
	case p.job.Owns != nil && p.job.Owns(object.Key):
		return OwnOutput
	case isFolderMarker(object):
		return Marker
	case p.job.Binary:
		return "" // A copy with gaps would pass for the whole.
	case isSparkMarker(object.Key):
		return Marker
	case object.Size == 0:
		return Empty
	}
	return ""
}

func matchesAny(patterns []regexp.Regexp, key string) bool {
	for i := range patterns {
		if patterns[i].MatchString(key) {
			return true
		}
	}
	return false
}

func isFolderMarker(object sdk.Object) bool {
	return object.Size == 0 && (strings.HasSuffix(object.Key, "/") || strings.HasSuffix(object.Key, "_$folder$"))
}

// isSparkMarker knows what Spark and Hadoop leave beside their data.
func isSparkMarker(key string) bool {
	return key == "_SUCCESS" || strings.HasSuffix(key, "/_SUCCESS") ||
		strings.HasSuffix(key, ".crc") ||
		strings.HasPrefix(key, "_temporary/") || strings.Contains(key, "/_temporary/")
}

// skipByTime gives the reason to skip an object outside [from, to), or "". Either end may be zero.
func (p *Planner) skipByTime(object sdk.Object, from, to time.Time) Reason {
	switch start, end, ok := p.timestamps.period(object); {
	case !ok:
		return Undated
	case !from.IsZero() && !end.After(from):
		return TooOld
	case !to.IsZero() && !start.Before(to):
		return TooNew
	}
	return ""
}
