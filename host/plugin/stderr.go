package plugin

import (
	"bytes"
	"log/slog"
	"strings"
	"sync"
)

// A stderrLog passes what a plugin prints to the host's log, a line at a time.
type stderrLog struct {
	log    *slog.Logger
	redact func(string) string

	mu      sync.Mutex
	partial []byte
	// telling is the last line, unless an earlier one began a panic.
	telling string
}

const maxLine = 4 << 10

func (l *stderrLog) Write(p []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for piece := range bytes.Lines(p) {
		l.partial = append(l.partial, piece[:min(len(piece), maxLine-len(l.partial))]...)
		if !bytes.HasSuffix(piece, []byte("\n")) {
			continue
		}
		if line := l.redact(string(bytes.TrimSpace(l.partial))); line != "" {
			l.log.Info(line)
			if !strings.HasPrefix(l.telling, "panic: ") {
				l.telling = line
			}
		}
		l.partial = l.partial[:0]
	}
	return len(p), nil
}

// cause is the line most likely to say why the plugin died, ready to be appended.
func (l *stderrLog) cause() string {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.telling == "" {
		return ""
	}
	return "; " + l.telling
}
