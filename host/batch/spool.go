package batch

import (
	"bufio"
	"encoding/binary"
	"fmt"
	"io"
	"slices"

	"github.com/bucketline/bucketline/host/scratch"
)

// A spool keeps the bytes of many queues in one bounded buffer. When that is full,
// it moves them to one temporary file, where each queue gains an extent. However
// much a queue holds, it takes the same few words of memory.
type spool struct {
	limit int
	// buffer holds segments: a size, where the queue's next segment starts, and data.
	buffer []byte
	// buffered lists the queues that have, or had, segments in the buffer.
	buffered []*queue
	// live counts the bytes in the buffer that are still to be taken.
	live int

	// file holds extents: the place and size of the queue's previous extent, and data.
	file     *scratch.File
	out      *bufio.Writer
	fileSize int64
}

const (
	segmentHeader = 8
	extentHeader  = 16
	maxSpareRoom  = 16 << 10
	// spoolChunk is how much is written to the file, or read from it, at a time.
	spoolChunk = 128 << 10
)

// A queue is bytes in a spool. The zero value is empty.
type queue struct {
	// size counts the bytes in the buffer, in the segments from head to tail.
	size, head, tail int
	// room is what the tail may still grow by. It keeps a long queue's bytes together.
	room int
	last extent
}

// An extent is a header at offset, and size bytes after it. Size 0 means none.
type extent struct{ offset, size int64 }

func (s *spool) append(q *queue, data []byte) error {
	if q.size > 0 && len(data) <= q.room {
		s.extendTail(q, data)
		return nil
	}
	for len(data) > 0 {
		if len(s.buffer)+segmentHeader >= s.limit {
			if err := s.spill(); err != nil {
				return fmt.Errorf("cannot keep events in a temporary file: %w", err)
			}
		}
		n := min(len(data), s.limit-len(s.buffer)-segmentHeader)
		s.appendSegment(q, data[:n])
		data = data[n:]
	}
	return nil
}

func (s *spool) appendSegment(q *queue, data []byte) {
	at := len(s.buffer)
	q.room = min(len(data)+min(q.size/4, maxSpareRoom), s.limit-at-segmentHeader)
	end := at + segmentHeader + q.room
	if end > cap(s.buffer) {
		s.buffer = append(make([]byte, 0, min(4*end, s.limit)), s.buffer...)
	}
	s.buffer = s.buffer[:end]
	clear(s.buffer[at:][:segmentHeader])

	if q.size == 0 {
		q.head = at
		s.buffered = append(s.buffered, q)
	} else {
		binary.LittleEndian.PutUint32(s.buffer[q.tail+4:], uint32(at))
	}
	q.tail = at
	s.extendTail(q, data)
}

func (s *spool) extendTail(q *queue, data []byte) {
	tail := s.buffer[q.tail:]
	size := int(binary.LittleEndian.Uint32(tail))
	binary.LittleEndian.PutUint32(tail, uint32(size+copy(tail[segmentHeader+size:], data)))
	q.room -= len(data)
	q.size += len(data)
	s.live += len(data)
}

// drain calls use with each of the queue's segments, and forgets them.
func (s *spool) drain(q *queue, use func([]byte)) {
	s.live -= q.size
	for at := q.head; q.size > 0; at = int(binary.LittleEndian.Uint32(s.buffer[at+4:])) {
		size := int(binary.LittleEndian.Uint32(s.buffer[at:]))
		use(s.buffer[at+segmentHeader:][:size])
		q.size -= size
	}
}

func (s *spool) spill() error {
	if s.file == nil {
		file, err := scratch.Create()
		if err != nil {
			return err
		}
		s.file, s.out = file, bufio.NewWriterSize(file, spoolChunk)
	}
	write := func(data []byte) { _, _ = s.out.Write(data) } // Flush reports the error.
	for _, q := range s.buffered {
		if q.size == 0 {
			continue
		}
		header := binary.LittleEndian.AppendUint64(s.out.AvailableBuffer(), uint64(q.last.offset))
		write(binary.LittleEndian.AppendUint64(header, uint64(q.last.size)))
		q.last = extent{offset: s.fileSize, size: int64(q.size)}
		s.fileSize += extentHeader + q.last.size
		s.drain(q, write)
	}
	s.empty()
	return s.out.Flush()
}

func (s *spool) empty() {
	clear(s.buffered)
	s.buffer, s.buffered = s.buffer[:0], s.buffered[:0]
}

// take empties the queue. Another goroutine may read the result while the spool goes on.
func (s *spool) take(q *queue) backlog {
	b := backlog{file: s.file, last: q.last, rest: make([]byte, 0, q.size)}
	s.drain(q, func(data []byte) { b.rest = append(b.rest, data...) })
	q.last = extent{}
	if s.live == 0 {
		s.empty()
	}
	return b
}

func (s *spool) close() {
	if s.file != nil {
		_ = s.file.Close()
	}
	*s = spool{}
}

// A backlog is what a queue held: extents in the file, and then the rest.
type backlog struct {
	file *scratch.File
	last extent
	rest []byte
}

func (b backlog) writeTo(w io.Writer) error {
	var extents []extent
	var header [extentHeader]byte
	var largest int64
	for e := b.last; e.size > 0; {
		extents, largest = append(extents, e), max(largest, e.size)
		if err := b.read(header[:], e.offset); err != nil {
			return err
		}
		e = extent{offset: int64(binary.LittleEndian.Uint64(header[:])), size: int64(binary.LittleEndian.Uint64(header[8:]))}
	}

	buffer := make([]byte, min(largest, spoolChunk))
	for _, e := range slices.Backward(extents) {
		for done := int64(0); done < e.size; done += spoolChunk {
			chunk := buffer[:min(e.size-done, spoolChunk)]
			if err := b.read(chunk, e.offset+extentHeader+done); err != nil {
				return err
			}
			if _, err := w.Write(chunk); err != nil {
				return err
			}
		}
	}
	_, err := w.Write(b.rest)
	return err
}

func (b backlog) read(into []byte, offset int64) error {
	if _, err := b.file.ReadAt(into, offset); err != nil {
		return fmt.Errorf("cannot read events back from a temporary file: %w", err)
	}
	return nil
}
