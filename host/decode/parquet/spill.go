package parquet

import (
	"bufio"
	"encoding/binary"
	"fmt"
	"io"

	"github.com/bucketline/bucketline/host/scratch"
)

// A spillFile takes the columns whose pages and dictionaries do not fit in memory side by side.
// Each is rendered to the end of its row group and read back through a small buffer.
type spillFile struct {
	file *scratch.File
	out  *bufio.Writer
	size int64
}

// spilledHeaderSize covers an entry's two levels and the length of its text.
const spilledHeaderSize = 6

// write stores a batch and the rest of its chunk.
func (s *spillFile) write(first batch, rest *chunk) *spilledChunk {
	if s.file == nil {
		file, err := scratch.Create()
		checkDisk(err)
		s.file, s.out = file, bufio.NewWriterSize(nil, 256<<10)
	}
	start := s.size
	s.out.Reset(io.NewOffsetWriter(s.file, start))
	for b := first; len(b.entries) > 0; b = rest.nextBatch(b.entries[:0]) {
		rest.reader.checkCanceled()
		for _, e := range b.entries {
			s.writeEntry(e, b.text[e.start:e.end])
		}
	}
	checkDisk(s.out.Flush())

	spilled := &spilledChunk{reader: rest.reader}
	spilled.in.stream(io.NewSectionReader(s, start, s.size-start), s.size-start, 2*rest.reader.batchTextSize())
	return spilled
}

func (s *spillFile) writeEntry(e entry, text []byte) {
	if s.size += int64(spilledHeaderSize + len(text)); s.size > maxSpillSize {
		fail(unsupportedf("a row group that needs over %d GiB of temporary disk", maxSpillSize>>30))
	}
	header := binary.LittleEndian.AppendUint32(append(s.out.AvailableBuffer(), e.rep, e.def), uint32(len(text)))
	_, _ = s.out.Write(header) // the next write repeats its error
	_, err := s.out.Write(text)
	checkDisk(err)
}

func (s *spillFile) ReadAt(p []byte, offset int64) (int, error) {
	n, err := s.file.ReadAt(p, offset)
	checkDisk(err)
	return n, nil
}

// rewind lets the next row group use the same room.
func (s *spillFile) rewind() { s.size = 0 }

func (s *spillFile) close() {
	if s.file != nil {
		s.file.Close()
	}
}

func checkDisk(err error) {
	if err != nil {
		fail(fmt.Errorf("%w: %w", ErrTemporaryFile, err))
	}
}

// A spilledChunk reads back what spillFile.write stored.
type spilledChunk struct {
	reader *reader
	in     window
	text   []byte
}

func (s *spilledChunk) memory() int { return cap(s.in.data) + cap(s.text) }

func (s *spilledChunk) nextBatch(entries []entry) batch {
	textLimit := s.reader.batchTextSize()
	s.text = emptied(s.text, textLimit)
	for s.in.remaining() > 0 && len(entries) < s.reader.batchSize && len(s.text) < textLimit {
		levels := s.in.take(2)
		e := entry{rep: levels[0], def: levels[1], start: uint32(len(s.text))}
		s.text = append(s.text, s.in.byteArray()...)
		e.end = uint32(len(s.text))
		entries = append(entries, e)
	}
	return batch{entries: entries, text: s.text}
}
