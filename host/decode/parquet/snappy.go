package parquet

import (
	"io"

	"github.com/parquet-go/parquet-go/format"
)

// snappyHistory is how far back the reference encoder, and nearly every other, reaches.
const snappyHistory = 64 << 10

// A snappyStream decodes one Snappy block piece by piece. Libraries decode only whole blocks, and
// DuckDB writes pages of 100 MB.
type snappyStream struct {
	stored *io.SectionReader
	size   int // of the whole block, decoded
	in     window

	out     []byte // history, then bytes yet to be read
	unread  int    // where those start
	dropped int    // bytes that came before out
	literal int    // what is left of the current literal
}

func newSnappyStream(stored *io.SectionReader, size int) *snappyStream {
	s := &snappyStream{stored: stored, size: size, out: make([]byte, 0, 2*snappyHistory+64)}
	s.in.stream(stored, stored.Size(), streamBufferSize)
	if s.in.uvarint() != uint64(size) {
		failToDecompress(format.Snappy)
	}
	return s
}

func (s *snappyStream) Read(p []byte) (int, error) {
	if s.unread == len(s.out) {
		if s.dropped+len(s.out) >= s.size {
			return 0, io.EOF
		}
		s.decodeMore()
	}
	n := copy(p, s.out[s.unread:])
	s.unread += n
	return n, nil
}

func (s *snappyStream) decodeMore() {
	drop := max(len(s.out)-snappyHistory, 0)
	out := s.out[:copy(s.out, s.out[drop:])]
	s.dropped, s.unread = s.dropped+drop, len(out)

	for goal := min(2*snappyHistory, s.size-s.dropped); len(out) < goal; {
		if s.literal > 0 {
			n := min(s.literal, goal-len(out))
			out, s.literal = append(out, s.in.take(n)...), s.literal-n
			continue
		}
		var length, distance int
		length, distance, s.literal = s.nextElement()
		if s.literal > 0 {
			continue
		}
		if distance <= 0 || distance > len(out) {
			s.decodeWhole()
			return
		}
		out = appendCopy(out, distance, length)
	}
	s.out = out
}

// nextElement reads the head of a copy or of a literal.
func (s *snappyStream) nextElement() (length, distance, literal int) {
	head := s.in.peekWord()
	tag, operand := int(head&0xff), head>>8
	size := 0 // of the operand
	switch tag & 3 {
	case 0:
		if literal = tag>>2 + 1; literal > 60 {
			size = literal - 60
			literal = int(operand&(1<<(8*size)-1)) + 1
		}
	case 1:
		size, length, distance = 1, 4+tag>>2&7, tag>>5<<8|int(uint8(operand))
	case 2:
		size, length, distance = 2, 1+tag>>2, int(uint16(operand))
	case 3:
		size, length, distance = 4, 1+tag>>2, int(uint32(operand))
	}
	s.in.take(1 + size)
	return length, distance, literal
}

// appendCopy repeats bytes from distance back. The copy may overlap its own result.
func appendCopy(out []byte, distance, length int) []byte {
	start, end := len(out)-distance, len(out)+length
	if length <= 16 && distance >= 16 { // most are short, and a move of fixed size needs no call
		*(*[16]byte)(out[len(out) : len(out)+16]) = [16]byte(out[start:])
		return out[:end]
	}
	for len(out) < end {
		out = append(out, out[start:min(len(out), start+end-len(out))]...)
	}
	return out
}

// decodeWhole serves a block that reaches beyond the history, as Go's encoders may.
func (s *snappyStream) decodeWhole() {
	s.out, s.unread, s.dropped = resize(nil, s.size), s.dropped+s.unread, 0
	if !decodeSnappy(s.out, load(nil, s.stored)) {
		failToDecompress(format.Snappy)
	}
}
