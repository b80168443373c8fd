package main

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/bucketline/bucketline/host/plan"
	"github.com/bucketline/bucketline/host/run"
)

func (a *app) printSummary(s run.Summary) {
	if a.json {
		_ = printJSON(a.stderr, s)
	} else {
		for _, line := range slices.Concat(summaryLines(s), adviceLines(s)) {
			fmt.Fprintln(a.stderr, printable(line))
		}
	}
}

func summaryLines(s run.Summary) []string {
	if s.Error != "" && s.Objects.Listed == 0 {
		return nil
	}
	if s.Cause == run.BySchedule && s.Idle() {
		return []string{fmt.Sprintf("%s%s: nothing new in %s", s.Job, span(s.From, s.To), count(s.Objects.Listed, "object"))}
	}
	o, e := s.Objects, s.Events
	var skipped int64
	var reasons []string
	for _, reason := range slices.Sorted(maps.Keys(o.Skipped)) {
		skipped += o.Skipped[reason]
		reasons = append(reasons, part(o.Skipped[reason], string(reason)))
	}
	objects := []string{part(o.Read, "read"), part(skipped, "skipped"), part(o.Failed, "failed")}
	if skipped > 0 {
		objects[1] += " (" + strings.Join(reasons, ", ") + ")"
	}
	if s.DryRun {
		objects[0] = part(o.Pending, "to read")
		return []string{
			fmt.Sprintf("%s%s: would read %s in %s", s.Job, span(s.From, s.To), size(s.BytesPlanned), count(o.Pending, "object")),
			fmt.Sprintf("  objects  %s: %s", part(o.Listed, "listed"), strings.Join(objects, ", ")),
		}
	}
	if o.Pending > 0 {
		objects = append(objects, part(o.Pending, "pending"))
	}
	in := part(e.In, "in")
	if e.Added > 0 {
		in += " + " + part(e.Added, "added")
	}
	work := "read " + size(s.BytesRead)
	if s.Outputs > 0 { // Only stores are given objects.
		work += " and wrote " + count(s.Outputs, "object")
	}
	return []string{
		fmt.Sprintf("%s%s: %s in %.2fs", s.Job, span(s.From, s.To), work, s.Seconds),
		fmt.Sprintf("  objects  %s: %s", part(o.Listed, "listed"), strings.Join(objects, ", ")),
		fmt.Sprintf("  events   %s: %s, %s, %s", in, part(e.Written, "written"), part(e.Dropped, "dropped"), part(e.Rejected, "rejected")),
	}
}

// span words a range of time, ready to be appended.
func span(from, to time.Time) (text string) {
	if !from.IsZero() {
		text += " from " + moment(from)
	}
	if !to.IsZero() {
		text += " to " + moment(to)
	}
	return text
}

func part(n int64, what string) string { return humanize.Comma(n) + " " + what }

func adviceLines(s run.Summary) (lines []string) {
	ledger := cmp.Or(s.Ledger, s.Job)
	if s.Objects.Skipped[plan.Delivered] > 0 && s.Cause != run.BySchedule && s.Cause != run.ByReplay {
		lines = append(lines, "To deliver objects again: bucketline replay, or bucketline fingerprints clear "+s.Job)
	}
	if s.Objects.Failed > 0 {
		lines = append(lines, "To see the failed objects: bucketline failures "+ledger)
	}
	if s.Objects.FailedEarlier > 0 {
		lines = append(lines, "Those that failed in an earlier run are tried again only after: bucketline failures "+ledger+" --retry")
	}
	if s.Events.Rejected > 0 && s.DeadLetter {
		lines = append(lines, "The rejected events are in the job's dead-letter.")
	} else if s.Events.Rejected > 0 {
		lines = append(lines, "To see the rejected events: bucketline rejects "+ledger)
	}
	if s.Cause == run.ByReplay && s.Ledger != "" {
		lines = append(lines, "The same replay again takes up what is left, and repeats nothing.")
	} else if s.Objects.Pending > 0 && !s.DryRun {
		lines = append(lines, "The next run takes up the pending objects.")
	}
	if s.Error != "" {
		lines = append(lines, s.Job+": "+s.Error)
	}
	return lines
}
