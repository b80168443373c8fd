package main

import (
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/vbauerster/mpb/v8"
	"github.com/vbauerster/mpb/v8/decor"
	"golang.org/x/term"

	"github.com/bucketline/bucketline/host/job"
	"github.com/bucketline/bucketline/host/run"
)

const (
	barEvery  = 100 * time.Millisecond
	lineEvery = 5 * time.Second
)

// showProgress draws a bar on a terminal, and logs a line now and then elsewhere.
func (a *app) showProgress(j *job.Job, summary func() run.Summary) (hide func()) {
	// Events that are printed to the same terminal would tear the bar.
	prints := slices.ContainsFunc(j.Outputs, func(o job.Output) bool { return o.Plugin == "print" })
	if a.json || !isTerminal(os.Stderr) || prints && isTerminal(os.Stdout) {
		return every(lineEvery, func() { a.log.Info(j.Name + ": " + progressText(summary())) })
	}

	progress := mpb.New(mpb.WithOutput(os.Stderr), mpb.WithWidth(30), mpb.WithRefreshRate(barEvery))
	bar := progress.AddBar(0, mpb.BarRemoveOnComplete(),
		mpb.PrependDecorators(decor.Name(j.Name)),
		mpb.AppendDecorators(decor.Any(func(decor.Statistics) string { return progressText(summary()) })))
	a.stderr.redirect(progress)
	stop := every(barEvery, func() {
		s := summary()
		bar.SetTotal(s.BytesPlanned, false)
		bar.SetCurrent(min(s.BytesRead, s.BytesPlanned))
	})
	return func() {
		stop()
		a.stderr.redirect(os.Stderr)
		bar.SetTotal(-1, true)
		progress.Wait()
	}
}

func isTerminal(file *os.File) bool { return term.IsTerminal(int(file.Fd())) }

func progressText(s run.Summary) string {
	return fmt.Sprintf("%s of %s, %s of %s", size(min(s.BytesRead, s.BytesPlanned)), size(s.BytesPlanned),
		humanize.Comma(s.Objects.Listed-s.Objects.Pending), count(s.Objects.Listed, "object"))
}

// every calls do at an interval. Stop returns when the last call has.
func every(interval time.Duration, do func()) (stop func()) {
	done := make(chan struct{})
	go func() {
		for {
			select {
			case <-time.After(interval):
				do()
			case <-done:
				return
			}
		}
	}()
	return func() { done <- struct{}{} }
}
