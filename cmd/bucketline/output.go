package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"strconv"
	"strings"
	"sync"
	"text/tabwriter"
	"unicode"

	"github.com/dustin/go-humanize"

	"github.com/bucketline/bucketline/host/job"
)

// A terminal is stderr, or the progress bar while one is drawn there.
type terminal struct {
	mu  sync.Mutex
	out io.Writer
}

func (t *terminal) Write(p []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.out.Write(p)
}

func (t *terminal) redirect(out io.Writer) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.out = out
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

// printable escapes what could move the cursor or forge a line, since keys and
// events are other people's text.
func printable(text string) string {
	var out strings.Builder
	for _, r := range text {
		if steers(r) {
			out.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		} else {
			out.WriteRune(r)
		}
	}
	return out.String()
}

func steers(r rune) bool { return unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r) }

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

func printJSON[T any](out io.Writer, value T) error {
	var text, escaped strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(value); err != nil {
		return err
	}
	// JSON lets control characters above the space stand, and a terminal obeys them.
	for _, r := range text.String() {
		if r > ' ' && steers(r) {
			fmt.Fprintf(&escaped, `\u%04x`, r)
		} else {
			escaped.WriteRune(r)
		}
	}
	_, err := io.WriteString(out, escaped.String())
	return err
}

// printList prints items on stdout: as JSON Lines with --json, and else as a table.
func printList[T any](a *app, items []T, header []string, row func(T) []string) error {
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	if len(items) > 0 && !a.json {
		fmt.Fprintln(table, strings.Join(header, "\t"))
	}
	for _, item := range items {
		if a.json {
			if err := printJSON(os.Stdout, item); err != nil {
				return err
			}
			continue
		}
		cells := row(item)
		for i, cell := range cells {
			cells[i] = printable(cell)
		}
		fmt.Fprintln(table, strings.Join(cells, "\t"))
	}
	return table.Flush()
}

// count gives "1 object" or "1,200 objects".
func count[N int | int64](n N, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return humanize.Comma(int64(n)) + " " + noun
}
