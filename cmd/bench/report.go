package main

import (
	"cmp"
	"fmt"
	"io"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
)

// A result is a case with its checked samples, by the name of their side.
type result struct {
	benchCase
	samples map[string][]sample
}

// typical is a side's median round, with the highest memory of any round. It is
// zero for a side that did not run.
func (r result) typical(side string) sample {
	rounds := slices.SortedFunc(slices.Values(r.samples[side]), func(a, b sample) int { return cmp.Compare(a.wall, b.wall) })
	if len(rounds) == 0 {
		return sample{}
	}
	median := rounds[len(rounds)/2]
	for _, round := range rounds {
		median.rss, median.pss = max(median.rss, round.rss), max(median.pss, round.pss)
	}
	return median
}

func (r result) eventsPerSecond() float64 {
	return float64(r.data.totalEvents()+r.data.known) / r.typical(ourName).wall.Seconds()
}

func printTable(w io.Writer, s settings, results []result) {
	fmt.Fprintf(w, "\nScale %g, rounds %d, on %d cores (%s/%s).\n\n", s.scale, s.rounds, runtime.NumCPU(), runtime.GOOS, runtime.GOARCH)
	fmt.Fprintln(w, "| Case | Time | CPU | Peak RSS (PSS) | Output | Peer: time, RSS, output | Speed | Codecs alone | Target |")
	fmt.Fprintln(w, "|---|--:|--:|--:|--:|---|--:|--:|---|")
	baselines := map[string]result{}
	for _, r := range results {
		if len(r.samples) > 0 {
			fmt.Fprintf(w, "| `%s` | %s |\n", r.name, strings.Join(r.cells(baselines[r.target.baseline]), " | "))
			baselines[r.name] = r
		}
	}
}

// cells takes the baseline's result, which is zero when there is none.
func (r result) cells(baseline result) []string {
	ours, base := r.typical(ourName), baseline.typical(ourName)
	var theirs sample
	peerCell, speed := "", ours.note
	if r.peer != nil {
		theirs = r.typical(r.peer.name())
	}
	if theirs.wall > 0 {
		peerCell = fmt.Sprintf("%s: %s, %s, %s", r.peer.name(), seconds(theirs.wall), size(theirs.rss), size(theirs.output))
	}
	if ours.wall == 0 {
		return []string{"", "", "", "", peerCell, "", "", ""}
	}

	got := target{wall: ours.wall, cpu: ours.cpu, memory: ours.rss}
	output := size(ours.output)
	if theirs.wall > 0 {
		got.ratio = float64(theirs.wall) / float64(ours.wall)
		got.growth = float64(ours.output)/float64(theirs.output) - 1
		speed = fmt.Sprintf("**%.2fx**", got.ratio)
	}
	if base.wall > 0 && r.target.added > 0 {
		got.added = max(ours.wall-base.wall, 1)
		speed = fmt.Sprintf("`%s` + %d ms", r.target.baseline, got.added.Milliseconds())
	} else if base.wall > 0 {
		got.share = r.eventsPerSecond() / baseline.eventsPerSecond()
		got.heavier = float64(ours.rss)/float64(base.rss) - 1
		speed = fmt.Sprintf("%.0f%% of `%s`", 100*got.share, r.target.baseline)
	}
	if r.data.known > 0 {
		got.ledgerBytes = float64(ours.state) / float64(r.data.known+r.data.objects)
		output = fmt.Sprintf("ledger: %.1f B an object", got.ledgerBytes)
	}
	memory := fmt.Sprintf("%s (%s)", size(ours.rss), size(ours.pss))
	return []string{seconds(ours.wall), seconds(ours.cpu), memory, output, peerCell, speed, boundCell(ours.bound, theirs.wall), r.target.verdict(got)}
}

// boundCell gives the codecs' time, and the speed against the peer that no program on them can pass.
func boundCell(bound, peer time.Duration) string {
	switch {
	case bound < 10*time.Millisecond:
		return ""
	case peer == 0:
		return seconds(bound)
	}
	return fmt.Sprintf("%s (%.1fx)", seconds(bound), float64(peer)/float64(bound))
}

// verdict says which parts of the target were met, given what was reached. A zero
// in got was not measured.
func (t target) verdict(got target) string {
	groups := map[string][]string{}
	for _, part := range []struct {
		asked, measured, met bool
		text                 string
	}{
		{t.ratio > 0, got.ratio > 0, got.ratio >= t.ratio, fmt.Sprintf("%gx", t.ratio)},
		{t.share > 0, got.share > 0, got.share >= t.share, fmt.Sprintf("%.0f%%", 100*t.share)},
		{t.heavier > 0, got.share > 0, got.heavier <= t.heavier, fmt.Sprintf("memory +%.0f%%", 100*t.heavier)},
		{t.added > 0, got.added > 0, got.added < t.added, "+" + t.added.String()},
		{t.wall > 0, got.wall > 0, got.wall < t.wall, t.wall.String()},
		{t.cpu > 0, got.cpu > 0, got.cpu < t.cpu, t.cpu.String() + " of CPU"},
		{t.memory > 0, got.memory > 0, got.memory <= t.memory, size(t.memory)},
		{t.growth > 0, got.ratio > 0, got.growth <= t.growth, fmt.Sprintf("size +%.0f%%", 100*t.growth)},
		{t.ledgerBytes > 0, got.ledgerBytes > 0, got.ledgerBytes < t.ledgerBytes, fmt.Sprintf("%g B an object", t.ledgerBytes)},
	} {
		switch {
		case !part.asked:
		case !part.measured:
			groups[notMeasured] = append(groups[notMeasured], part.text)
		case part.met:
			groups[met] = append(groups[met], part.text)
		default:
			groups[missed] = append(groups[missed], part.text)
		}
	}
	var phrases []string
	for _, outcome := range []string{missed, met, notMeasured} {
		if parts := groups[outcome]; len(parts) > 0 {
			phrases = append(phrases, outcome+": "+strings.Join(parts, ", "))
		}
	}
	return strings.Join(phrases, "; ")
}

const (
	met         = "met"
	missed      = "**missed**"
	notMeasured = "not measured"
)

func seconds(d time.Duration) string { return fmt.Sprintf("%.2f s", d.Seconds()) }

func size(bytes int64) string { return humanize.Bytes(uint64(bytes)) }
