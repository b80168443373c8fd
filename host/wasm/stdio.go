package wasm

import (
	"errors"
	"io"
	"strings"

	"github.com/bucketline/bucketline/host/spawn"
)

const (
	// freeOutput is what a module may write whatever it has read.
	freeOutput = 16 << 20
	// Of one call's stderr, the log gets this many lines of this many bytes.
	loggedLines, loggedLine = 20, 500
)

var errFlood = errors.New("too much output")

// A stdio is a guest's stdin, stdout and stderr, carried over the link to the host.
type stdio struct {
	host      link
	expansion int64

	chunk []byte
	// unread is the end of chunk.
	unread []byte
	last   bool
	output []byte

	read, written int64
	flooded       bool

	stderr spawn.Lines
	lines  int
	words  *spawn.LastWords
}

// begin waits for the next call.
func (s *stdio) begin() error {
	if cap(s.chunk) > 8*chunkSize {
		s.chunk = nil
	}
	*s = stdio{host: s.host, chunk: s.chunk, output: s.output[:0], stderr: spawn.Lines{Emit: s.log}, words: new(spawn.LastWords)}
	return s.receive()
}

func (s *stdio) receive() error {
	kind, chunk, err := s.host.receive(s.chunk)
	s.chunk, s.unread, s.last = chunk, chunk, kind == frameLastInput
	return err
}

// drained reports whether the input is at its end. It asks the host if it must.
func (s *stdio) drained() bool {
	for len(s.unread) == 0 && !s.last {
		must(s.host.send(frameWant, nil))
		must(s.receive())
	}
	return len(s.unread) == 0
}

func (s *stdio) Read(p []byte) (int, error) {
	if s.drained() {
		return 0, io.EOF
	}
	n := copy(p, s.unread)
	s.unread = s.unread[n:]
	s.read += int64(n)
	return n, nil
}

func (s *stdio) Write(p []byte) (int, error) {
	if s.written += int64(len(p)); (s.written-freeOutput)/s.expansion > s.read {
		s.flooded = true
		panic(errFlood) // A guest may ignore an error, but this unwinds it.
	}
	if len(s.output)+len(p) > chunkSize {
		must(s.flush())
	}
	if len(p) < chunkSize/4 {
		s.output = append(s.output, p...)
		return len(p), nil
	}
	must(s.flush())
	must(s.host.send(frameOutput, p))
	return len(p), nil
}

func (s *stdio) flush() error {
	if len(s.output) == 0 {
		return nil
	}
	output := s.output
	s.output = s.output[:0]
	return s.host.send(frameOutput, output)
}

func (s *stdio) log(line string) {
	line = strings.ToValidUTF8(line[:min(len(line), loggedLine)], "\uFFFD")
	s.words.Hear(line)
	if s.lines++; s.lines <= loggedLines {
		must(s.host.send(frameLog, []byte(line)))
	} else if s.lines == loggedLines+1 {
		must(s.host.send(frameLog, []byte("(further lines are left out)")))
	}
}

// lastWords is the line most likely to say why the call failed, ready to be appended.
func (s *stdio) lastWords() string {
	s.stderr.Flush()
	if words := s.words.String(); words != "" {
		return ": " + words
	}
	return ""
}

func (s *stdio) end(v verdict) error {
	if v.Fault == "" {
		if err := s.flush(); err != nil {
			return err
		}
	}
	return sendJSON(s.host, frameVerdict, v)
}

// must unwinds the guest when the host is gone.
func must(err error) {
	if err != nil {
		panic(err)
	}
}
