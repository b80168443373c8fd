package main

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/bucketline/bucketline/internal/testbed"
)

// A command is a program and its arguments.
type command []string

// String is the command as a shell takes it.
func (c command) String() string {
	words := make([]string, len(c))
	for i, word := range c {
		if strings.ContainsAny(word, ` '"$*;`) {
			word = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
		}
		words[i] = word
	}
	return strings.Join(words, " ")
}

// run runs the command to its end. If into is not nil, it gains what that cost.
func (c command) run(ctx context.Context, stdout io.Writer, into *sample) error {
	var stderr bytes.Buffer
	cmd := testbed.Command(ctx, c[0], c[1:]...)
	cmd.Stdout, cmd.Stderr = stdout, &stderr
	start := time.Now()
	if err := cmd.Start(); err != nil {
		return err
	}
	var watcher sync.WaitGroup
	ended := make(chan struct{})
	if into != nil {
		watcher.Go(func() { into.watchMemory(cmd.Process.Pid, ended) })
	}
	err := cmd.Wait()
	wall := time.Since(start)
	close(ended)
	watcher.Wait()
	if err != nil {
		return fmt.Errorf("%s: %w\n%s", filepath.Base(c[0]), err, bytes.TrimSpace(stderr.Bytes()))
	}
	if into != nil {
		into.wall += wall
		into.cpu += cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime() // with the children that it waited for
	}
	return nil
}

// A sample is the cost and the yield of one run.
type sample struct {
	wall, cpu time.Duration
	// The peaks of a process and its descendants together. RSS counts a shared
	// page once for each process; PSS divides it among them.
	rss, pss      int64
	output, state int64 // bytes
	// bound is the least time that the codecs allow for this output.
	bound time.Duration
	// note is a figure that only this case has.
	note string
}

func (s sample) String() string {
	return fmt.Sprintf("%8s, %8s of CPU, RSS %7s, PSS %7s, wrote %s",
		seconds(s.wall), seconds(s.cpu), size(s.rss), size(s.pss), size(s.output))
}

func measure(ctx context.Context, commands []command) (sample, error) {
	var s sample
	for _, c := range commands {
		if err := c.run(ctx, nil, &s); err != nil {
			return s, err
		}
	}
	return s, nil
}

// watchMemory shares the cores with what it watches. So it looks for new children
// only now and then, and reads PSS, which walks the page tables, only at a new peak.
func (s *sample) watchMemory(root int, ended <-chan struct{}) {
	ticker := time.NewTicker(20 * time.Millisecond)
	defer ticker.Stop()
	var family []string
	var rssAtLastPSS int64
	for tick := 0; ; tick++ {
		if tick < 10 || tick%10 == 0 {
			family = withDescendants(strconv.Itoa(root))
		}
		rss := sumKilobytes(family, "status", "VmRSS:")
		s.rss = max(s.rss, rss)
		if rss > rssAtLastPSS+rssAtLastPSS/32 {
			rssAtLastPSS = rss
			s.pss = max(s.pss, sumKilobytes(family, "smaps_rollup", "Pss:"))
		}
		select {
		case <-ended:
			return
		case <-ticker.C:
		}
	}
}

func withDescendants(pid string) []string {
	family := []string{pid}
	threads, _ := os.ReadDir("/proc/" + pid + "/task") // a process that has ended has none
	for _, thread := range threads {
		children, _ := os.ReadFile("/proc/" + pid + "/task/" + thread.Name() + "/children")
		for child := range strings.FieldsSeq(string(children)) {
			family = append(family, withDescendants(child)...)
		}
	}
	return family
}

// sumKilobytes adds up one figure from a /proc file of each process, in bytes.
func sumKilobytes(pids []string, file, label string) (total int64) {
	for _, pid := range pids {
		text, _ := os.ReadFile("/proc/" + pid + "/" + file) // a process that has ended holds nothing
		_, rest, _ := strings.Cut(string(text), "\n"+label)
		figure, _, _ := strings.Cut(rest, "kB")
		kilobytes, _ := strconv.ParseInt(strings.TrimSpace(figure), 10, 64)
		total += kilobytes * 1024
	}
	return total
}
