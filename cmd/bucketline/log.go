package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"strings"
	"sync"

	"github.com/bucketline/bucketline/host/job"
)

// A logDestination is stderr, or the progress bar while one is drawn there.
type logDestination struct {
	mu  sync.Mutex
	out io.Writer
}

func (d *logDestination) Write(p []byte) (int, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.out.Write(p)
}

func (d *logDestination) redirect(out io.Writer) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.out = out
}

// A plainHandler logs for a person: the message alone, after the plugin that said it.
type plainHandler struct {
	out    io.Writer
	prefix string
}

func (plainHandler) Enabled(_ context.Context, level slog.Level) bool { return level >= slog.LevelInfo }

func (h plainHandler) Handle(_ context.Context, record slog.Record) error {
	_, err := fmt.Fprintln(h.out, printable(h.prefix+record.Message))
	return err
}

func (h plainHandler) WithAttrs(attrs []slog.Attr) slog.Handler {
	for _, attr := range attrs {
		if attr.Key == "plugin" {
			h.prefix += "plugin " + attr.Value.String() + ": "
		}
	}
	return h
}

func (h plainHandler) WithGroup(string) slog.Handler { return h }

// complain prints the error that ended the command.
func (a *app) complain(err error) {
	problems, badJob := errors.AsType[*job.Problems](err)
	if !badJob {
		for line := range strings.Lines(strings.TrimSpace(err.Error())) {
			a.log.Error(strings.TrimSuffix(strings.ReplaceAll(line, "\t", "  "), "\n"))
		}
		return
	}
	for _, p := range problems.List {
		a.log.Error(p.Error(), "file", p.File, "line", p.Line, "column", p.Column, "path", p.Path)
	}
}
