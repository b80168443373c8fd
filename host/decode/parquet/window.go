package parquet

import (
	"encoding/binary"
	"io"
)

// A window hands out the bytes of a page in order, whether they are in memory or still to be
// decompressed. What it returns is valid until the next call.
type window struct {
	data []byte // at hand, from at onwards
	at   int

	source   io.Reader
	pending  int64 // bytes still in source
	readSize int

	captured    []byte // copies of streamed bytes, for the windows that capture made
	capturing   bool
	captureFrom int
}

// over is a window on bytes in memory.
func over(data []byte) *window { return &window{data: data} }

// stream points the window at size bytes of source, and gives it a buffer of its own.
func (w *window) stream(source io.Reader, size int64, readSize int) {
	*w = window{source: source, pending: size, readSize: readSize}
}

func (w *window) remaining() int64 { return int64(len(w.data)-w.at) + w.pending }

func (w *window) take(n int) []byte {
	if uint(n) > uint(len(w.data)-w.at) {
		w.refill(n)
	}
	w.at += n
	return w.data[w.at-n : w.at]
}

func (w *window) refill(n int) {
	if n < 0 || int64(n) > w.remaining() {
		fail(brokenf("a page ends before its last value"))
	}
	if w.capturing {
		w.keepCaptured()
	}
	rest, size := w.data[w.at:], int(min(int64(max(n, w.readSize)), w.remaining()))
	if cap(w.data) > 4*max(size, w.readSize) {
		w.data = nil // let go of the room that one large value took
	}
	w.data, w.at = resize(w.data, size), 0
	fresh := w.data[copy(w.data, rest):]
	w.pending -= int64(len(fresh))
	if _, err := io.ReadFull(w.source, fresh); err != nil || w.pending == 0 && !atEnd(w.source) {
		fail(brokenf("a page does not decompress to its stated size"))
	}
}

// split moves the next n bytes to a window of their own.
func (w *window) split(n int) *window { return w.capture(func() { w.take(n) }) }

// capture returns a window on the bytes that pass takes from this one.
func (w *window) capture(pass func()) *window {
	start := len(w.captured)
	w.capturing, w.captureFrom = true, w.at
	pass()
	w.capturing = false
	if w.source == nil {
		return over(w.data[w.captureFrom:w.at])
	}
	w.keepCaptured()
	return over(w.captured[start:])
}

func (w *window) keepCaptured() {
	w.captured, w.captureFrom = append(w.captured, w.data[w.captureFrom:w.at]...), 0
	checkPieceSize(len(w.captured))
}

// peekWord returns the next eight bytes as a little-endian number, with zeros beyond the end.
func (w *window) peekWord() uint64 {
	if len(w.data)-w.at >= 8 {
		return binary.LittleEndian.Uint64(w.data[w.at:])
	}
	word := w.take(int(min(8, w.remaining())))
	w.at -= len(word)
	return littleEndian(word)
}

// rest takes all that is left.
func (w *window) rest() []byte { return w.take(int(w.remaining())) }

// length reads the four bytes that precede a byte array or a section of levels.
func (w *window) length() int { return int(binary.LittleEndian.Uint32(w.take(4))) }

// byteArray takes a length and then as many bytes.
func (w *window) byteArray() []byte {
	if rest := w.data[w.at:]; len(rest) >= 4 {
		if n := binary.LittleEndian.Uint32(rest); uint64(n) <= uint64(len(rest)-4) {
			w.at += 4 + int(n)
			return rest[4:][:n]
		}
	}
	return w.take(w.length())
}

func (w *window) ReadByte() (byte, error) { return w.take(1)[0], nil }

func (w *window) uvarint() uint64 {
	n, err := binary.ReadUvarint(w)
	if err != nil {
		fail(brokenf("a page has an overlong number"))
	}
	return n
}

func (w *window) varint() int64 {
	zigzag := w.uvarint()
	return int64(zigzag>>1) ^ -int64(zigzag&1)
}

// littleEndian reads an unsigned number of up to eight bytes.
func littleEndian(b []byte) (n uint64) {
	for i, digit := range b {
		n |= uint64(digit) << (8 * i & 63)
	}
	return n
}
