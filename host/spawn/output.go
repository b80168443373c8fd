// Package spawn holds what the host's child processes have in common: they are out
// of Ctrl-C's reach, they die with the host, and what they print is read by the line.
package spawn

import (
	"bytes"
	"strings"
	"sync"
)

// keptLine bounds a line.
const keptLine = 64 << 10

// Lines hands on what is written to it, a bounded line at a time.
type Lines struct {
	Emit    func(line string)
	partial []byte
}

func (l *Lines) Write(p []byte) (int, error) {
	for piece := range bytes.Lines(p) {
		l.partial = append(l.partial, piece[:min(len(piece), keptLine-len(l.partial))]...)
		if bytes.HasSuffix(piece, []byte("\n")) {
			l.Flush()
		}
	}
	return len(p), nil
}

// Flush hands on a last line that has no end.
func (l *Lines) Flush() {
	if line := string(bytes.TrimSpace(l.partial)); line != "" {
		l.Emit(line)
	}
	l.partial = l.partial[:0]
}

// LastWords keeps the line most likely to say why a program died: the last, unless
// an earlier one began a Go program's crash report. It is safe for concurrent use.
type LastWords struct {
	mu   sync.Mutex
	line string
}

// Hear takes the program's next line.
func (w *LastWords) Hear(line string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if !strings.HasPrefix(w.line, "panic: ") && !strings.HasPrefix(w.line, "fatal error: ") {
		w.line = line
	}
}

func (w *LastWords) String() string {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.line
}
