package main

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"maps"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"

	"github.com/dustin/go-humanize"

	"github.com/bucketline/bucketline/host/trace"
)

// longestShown is the most characters of an event that a person is shown.
const longestShown = 2000

// A style is a terminal's code for a colour or a weight.
type style string

const (
	plain  style = ""
	bold   style = "1"
	faint  style = "2"
	red    style = "31"
	green  style = "32"
	yellow style = "33"
)

var (
	effectStyles = map[trace.Effect]style{
		trace.Written: green, trace.Dropped: yellow, trace.Kept: yellow, trace.Rejected: red, trace.Unchanged: faint, trace.Skipped: faint,
	}
	endings = map[trace.Ending]string{
		trace.Enough:    "stopped with enough samples",
		trace.Exhausted: "no listed object is left",
		trace.TimedOut:  "stopped looking for events that pass (--search sets how long)",
		trace.Failing:   "stopped because objects keep failing",
	}
)

// A traceView prints a trace for a person.
type traceView struct {
	out    io.Writer
	colour bool
	text   bytes.Buffer
}

func (v *traceView) show(item trace.Item) error {
	switch {
	case item.Listing != nil:
		v.listing(item.Listing)
	case item.Object != nil:
		v.object(item.Object)
	case item.Sample != nil:
		v.sample(item.Sample)
	case item.Failure != nil:
		v.line(red, "")
		v.line(red, "%s would fail: %s", item.Failure.URL, item.Failure.Reason)
	case item.Summary != nil:
		v.summary(item.Summary)
	}
	_, err := v.text.WriteTo(v.out)
	return err
}

// line is the only way to the terminal, so that all text is escaped.
func (v *traceView) line(s style, format string, args ...any) {
	text := printable(strings.TrimRight(fmt.Sprintf(format, args...), " "))
	if v.colour && s != plain && text != "" {
		text = "\x1b[" + string(s) + "m" + text + "\x1b[0m"
	}
	v.text.WriteString(text + "\n")
}

func (v *traceView) listing(l *trace.Listing) {
	head := l.Source + ": " + count(l.Listed, "object") + " listed" + span(l.From, l.To)
	if !l.Complete {
		head += " before the listing was stopped"
	}
	v.line(bold, "%s", head)
	for _, group := range slices.Concat([]trace.Group{l.Chosen}, l.Skipped) {
		s, fate := plain, "chosen"
		if group.Reason != "" {
			s, fate = faint, "skipped, "+string(group.Reason)
		}
		v.line(s, "  %s %s (%s)", humanize.Comma(group.Count), fate, size(group.Bytes))
		for _, key := range group.Keys {
			v.line(s, "      %s", key)
		}
		if more := group.Count - int64(len(group.Keys)); more > 0 {
			v.line(faint, "      and %s more", humanize.Comma(more))
		}
	}
	if l.Hint != "" {
		v.line(yellow, "  %s", l.Hint)
	}
}

func (v *traceView) object(o *trace.Object) {
	v.line(plain, "")
	v.line(bold, "%s (%s)", o.URL, strings.Join(slices.Concat([]string{size(o.Size)}, o.Decoding), " > "))
	if o.Skipped != "" {
		v.line(yellow, "  a run would skip it (%s); it is traced because no object is chosen", o.Skipped)
	}
	for _, d := range o.Copies {
		v.line(green, "  copied to %s", destinationText(d))
	}
}

func (v *traceView) sample(s *trace.Sample) {
	v.line(plain, "")
	v.line(bold, "  %s: %s", s.Position, s.Fate)
	row := func(s style, label, text string) { v.line(s, "    %-12s %s", label, text) }
	shown := ""
	for i, step := range s.Steps {
		label := placeText(step.Place)
		if step.Effect != trace.Read && step.Effect != trace.Written && (step.Effect != trace.Changed || len(step.Changes) == 0) {
			row(effectStyles[step.Effect], label, effectText(step))
			label = ""
		}
		for _, change := range step.Changes {
			s, text := changeText(change)
			row(s, label, text)
			label = ""
		}
		if step.MoreChanges > 0 {
			row(faint, "", "and "+count(step.MoreChanges, "more change"))
		}
		// The whole event is shown as it comes in, and as it goes out if that differs.
		if step.Event != shown && (i == 0 || step.Effect == trace.Written) {
			row(plain, label, eventText(step))
			label, shown = "", step.Event
		}
		if i == len(s.Steps)-1 {
			for _, d := range s.Destinations {
				row(green, label, "> "+destinationText(d))
				label = ""
			}
		}
	}
}

func placeText(p trace.Place) string {
	if p.Name == "input" || p.Name == "output" {
		return p.Name
	}
	return strconv.Itoa(p.Index) + " " + p.Name
}

func effectText(step trace.Step) string {
	text := string(step.Effect)
	if step.Effect == trace.Kept {
		text = "kept as it was"
	}
	if step.Reason != "" {
		text += ": " + step.Reason
	}
	var values []string
	for _, value := range step.Values {
		values = append(values, value.Path+" is "+cmp.Or(value.JSON, "missing"))
	}
	if len(values) > 0 {
		text += " (" + strings.Join(values, ", ") + ")"
	}
	return text
}

func changeText(c trace.Change) (style, string) {
	switch c.Kind {
	case trace.Added:
		return green, "+ " + c.Path + ": " + c.After
	case trace.Removed:
		return red, "- " + c.Path + ": " + c.Before
	default:
		return yellow, "~ " + c.Path + ": " + c.Before + " > " + c.After
	}
}

func eventText(step trace.Step) string {
	if start := fmt.Sprintf("%.*s", longestShown, step.Event); start != step.Event || step.Clipped {
		return start + "…"
	}
	return step.Event
}

func destinationText(d trace.Destination) string {
	text := cmp.Or(d.URL, d.Output)
	if d.Deletes {
		text = "deletes " + text
	}
	for _, placeholder := range slices.Sorted(maps.Keys(d.Values)) {
		text += ", " + placeholder + " is " + d.Values[placeholder]
	}
	return text
}

func (v *traceView) summary(s *trace.Summary) {
	v.line(plain, "")
	v.line(bold, "%s: read %s in %s (%s); %s", s.Job, count(s.Steps[0].In, "event"), count(s.Objects, "object"), size(s.BytesRead), endings[s.Ended])
	if s.Steps[0].In > 0 {
		v.tallies(s.Steps)
	}
	for _, d := range s.Destinations {
		v.line(plain, "  %s to %s", humanize.Comma(d.Count), destinationText(d.Destination))
	}
	if s.MoreDestinations {
		v.line(faint, "  and more destinations")
	}
	v.line(faint, "Nothing was written.")
}

func (v *traceView) tallies(tallies []trace.Tally) {
	var text strings.Builder
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "STEP\tIN\tOUT\tDROPPED\tREJECTED\tCHANGED\tSKIPPED\tKEPT\t")
	for _, t := range tallies {
		fmt.Fprint(table, placeText(t.Place))
		for _, n := range []int64{t.In, t.Out, t.Dropped, t.Rejected, t.Changed, t.Skipped, t.Kept} {
			fmt.Fprint(table, "\t", humanize.Comma(n))
		}
		fmt.Fprintln(table, "\t"+printable(t.Description))
	}
	_ = table.Flush() // A strings.Builder cannot fail.
	for row := range strings.Lines(text.String()) {
		v.line(plain, "  %s", strings.TrimSuffix(row, "\n"))
	}
}
