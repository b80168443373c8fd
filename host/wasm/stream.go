package wasm

import (
	"cmp"
	"context"
	"encoding/json"
	"io"
	"sync"
)

var chunks = sync.Pool{New: func() any { return new([chunkSize]byte) }}

// A Stream is one call of a module, read as its output. It reads its source only
// within Read. Its errors are the source's own, the context's, a [*Failure], or
// one that holds [ErrInterrupted]. It belongs to one goroutine.
type Stream struct {
	module  *Module
	ctx     context.Context
	subject string

	source io.Reader
	buffer *[chunkSize]byte
	// chunk is the input that the module gets next.
	chunk []byte
	last  bool

	// process is set while the call is under way.
	process *process
	dog     *watchdog
	// unread is what is left of an output frame.
	unread int
	err    error
}

// Open returns what the module makes of source, which the log knows as subject.
func (m *Module) Open(ctx context.Context, subject string, source io.Reader) *Stream {
	return &Stream{module: m, ctx: ctx, subject: subject, source: source}
}

func (s *Stream) Read(p []byte) (int, error) {
	if s.process == nil && s.err == nil {
		s.err = s.begin()
	}
	for s.err == nil && s.unread == 0 {
		s.err = s.step()
	}
	if s.err != nil {
		return 0, s.err
	}
	var n int
	s.err = s.talk(func() (err error) {
		n, err = s.process.in.Read(p[:min(len(p), s.unread)])
		return err
	})
	s.unread -= n
	s.dog.moved.Add(int64(n))
	return n, s.err
}

// Close kills the module, unless it has finished.
func (s *Stream) Close() {
	if s.process != nil {
		s.dog.stop()
		s.process.end()
	}
	if s.buffer != nil {
		chunks.Put(s.buffer)
	}
	*s = Stream{err: cmp.Or(s.err, io.ErrClosedPipe)}
}

func (s *Stream) begin() error {
	if err := cmp.Or(context.Cause(s.ctx), s.readAhead()); err != nil {
		return err
	}
	// While the first chunk is in hand, another process can take the place of a dead one.
	err := persist(func() (err error) {
		if s.process = s.module.idle.take(); s.process == nil {
			if s.process, err = s.module.start(s.ctx); err != nil {
				return err
			}
		}
		s.dog = watch(s.ctx, s.process, s.module.timeout)
		return s.feed()
	})
	if err != nil {
		return err
	}
	return s.readAhead()
}

// readAhead gets the next chunk ready, which it does while the module works on the last.
func (s *Stream) readAhead() error {
	if s.last {
		return nil
	}
	if s.buffer == nil {
		s.buffer = chunks.Get().(*[chunkSize]byte)
	}
	// io.ReadFull would take a source's own io.ErrUnexpectedEOF for its end.
	for s.chunk = s.buffer[:0]; len(s.chunk) < chunkSize && !s.last; {
		n, err := s.source.Read(s.buffer[len(s.chunk):])
		if s.last = err == io.EOF; err != nil && !s.last {
			return err
		}
		s.chunk = s.buffer[:len(s.chunk)+n]
	}
	return nil
}

func (s *Stream) feed() error {
	kind := frameInput
	if s.last {
		kind = frameLastInput
	}
	s.dog.moved.Add(int64(len(s.chunk)))
	return s.talk(func() error { return s.process.send(kind, s.chunk) })
}

// step answers the child's next frame.
func (s *Stream) step() error {
	var kind frameKind
	var payload []byte
	var v verdict
	err := s.talk(func() (err error) {
		var size int
		if kind, size, err = s.process.header(); err != nil || kind == frameOutput {
			s.unread = size
			return err
		}
		if payload, err = s.process.payload(size, nil); err == nil && kind == frameVerdict {
			err = json.Unmarshal(payload, &v)
		}
		return err
	})
	switch m := s.module; {
	case err != nil:
		return err
	case kind == frameWant:
		if err := s.feed(); err != nil {
			return err
		}
		return s.readAhead()
	case kind == frameLog && m.chatter.Allow():
		m.log.Info(s.subject+": "+m.name+": "+string(payload), "object", s.subject, "module", m.name)
	case kind == frameVerdict:
		if !s.dog.stop() {
			m.idle.put(s.process)
			s.process = nil
		}
		return cmp.Or(m.ended(v), io.EOF)
	}
	return nil
}

// talk does something that waits for the process, on the module's time.
func (s *Stream) talk(exchange func() error) error {
	s.dog.waiting.Store(true)
	defer s.dog.waiting.Store(false)
	if exchange() != nil {
		return s.module.explainDeath(s.ctx, s.process, s.dog)
	}
	return nil
}
