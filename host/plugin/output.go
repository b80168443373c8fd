package plugin

import (
	"bytes"
	"log/slog"
	"strings"
	"sync"
)

const (
	// A line is cut to shownLine only after its secrets are out, so that none is cut in two.
	keptLine  = 64 << 10
	shownLine = 4 << 10
)

// A lineWriter hands on what is written to it, a bounded line at a time.
type lineWriter struct {
	emit    func(line string)
	partial []byte
}

func (w *lineWriter) Write(p []byte) (int, error) {
	for piece := range bytes.Lines(p) {
		w.partial = append(w.partial, piece[:min(len(piece), keptLine-len(w.partial))]...)
		if bytes.HasSuffix(piece, []byte("\n")) {
			w.flush()
		}
	}
	return len(p), nil
}

func (w *lineWriter) flush() {
	if line := string(bytes.TrimSpace(w.partial)); line != "" {
		w.emit(line)
	}
	w.partial = w.partial[:0]
}

// An output passes what a plugin prints to the host's log.
type output struct {
	log    *slog.Logger
	redact func(string) string

	mu sync.Mutex
	// telling is the last line, unless an earlier one began a Go program's crash report.
	telling string
}

func (o *output) print(line string) {
	line = o.redact(line)
	line = line[:min(len(line), shownLine)]
	o.log.Info(line)
	o.mu.Lock()
	defer o.mu.Unlock()
	if !strings.HasPrefix(o.telling, "panic: ") && !strings.HasPrefix(o.telling, "fatal error: ") {
		o.telling = line
	}
}

// lastWords is the line most likely to say why the plugin died.
func (o *output) lastWords() string {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.telling
}
