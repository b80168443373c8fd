package decode

import (
	"bytes"
	"io"
	"slices"
)

const (
	// readSize is how much a window reads at a time, and how much of a payload decides its kind.
	readSize = 64 << 10
	// holdMargin is what a window holds beyond max-record-size. A broken record shows itself
	// some way into the next ones, and these must still be there to go back to.
	holdMargin = 1 << 20
	// maxRewinds bounds how often the same text is gone over, which keeps time linear.
	maxRewinds = 8
	// endOfText is what peek gives after the last byte.
	endOfText = -1
)

// A window slides over a payload's text. It holds the record being read, from mark to pos,
// until that grows too large. Errors go to out, and look like the end of the text.
type window struct {
	source io.Reader
	out    *output
	ended  bool

	buf       []byte
	base      int64 // the offset of buf in the text
	mark, pos int
	// dropped says that the record grew too large, and that its start is gone.
	dropped bool
	// droppedQuotes counts the quotes in what is gone, so that CSV can still find the row's end.
	droppedQuotes int

	newline        byte
	line, markLine int64
	// invalidText is the reason to reject text that is not UTF-8 by the time it is here.
	invalidText string
	transcoded  bool

	rewinds   int
	rewoundAt int64 // the furthest offset that was gone back from
}

func (o *object) openWindow(source io.Reader) *window {
	w, pooled := o.windows.Get().(*window)
	if !pooled {
		w = new(window)
	}
	w.source, w.out, w.newline, w.line = source, &o.out, '\n', 1
	return w
}

func (o *object) closeWindow(w *window) {
	if cap(w.buf) <= holdMargin {
		*w = window{buf: w.buf[:0]}
		o.windows.Put(w)
	}
}

func (w *window) offset() int64  { return w.base + int64(w.pos) }
func (w *window) unread() []byte { return w.buf[w.pos:] }
func (w *window) maxHeld() int   { return w.out.maxSize + holdMargin }

// held is the text from the mark on, or nil if it was dropped.
func (w *window) held() []byte {
	if w.dropped {
		return nil
	}
	return w.buf[w.mark:w.pos]
}

// setMark starts a record.
func (w *window) setMark() {
	w.mark, w.markLine, w.dropped, w.droppedQuotes = w.pos, w.line, false, 0
}

// drop lets go of what has been read of the record.
func (w *window) drop() {
	w.droppedQuotes += bytes.Count(w.buf[w.mark:w.pos], []byte{'"'})
	w.mark, w.dropped = w.pos, true
}

// rewind goes back to the mark, which must not have been dropped.
func (w *window) rewind() {
	if w.line > w.markLine {
		if w.base+int64(w.mark) >= w.rewoundAt {
			w.rewinds = 0
		}
		w.rewinds++
		w.rewoundAt = max(w.rewoundAt, w.offset())
	}
	w.pos, w.line = w.mark, w.markLine
}

// overworked reports whether the text here is so broken that a record had better end with its line.
func (w *window) overworked() bool {
	return w.rewinds > maxRewinds && w.offset() < w.rewoundAt
}

// fill reads on, and reports whether there was more.
func (w *window) fill() bool {
	if w.ended {
		return false
	}
	if w.dropped || w.pos-w.mark > w.maxHeld() {
		w.drop()
	}
	if w.mark > 0 {
		w.buf = w.buf[:copy(w.buf, w.buf[w.mark:])]
		w.base, w.pos, w.mark = w.base+int64(w.mark), w.pos-w.mark, 0
	}
	had := len(w.buf)
	if cap(w.buf)-had < readSize {
		w.buf = slices.Grow(w.buf, max(min(had, w.maxHeld()-had), 0)+2*readSize)
	}
	w.buf = w.appendRead(w.buf, readSize)
	return len(w.buf) > had
}

// appendRead appends n bytes of the source to text, or all that are left. Since it
// never stops short, nothing depends on the pieces in which the source gives its bytes.
func (w *window) appendRead(text []byte, n int) []byte {
	text = slices.Grow(text, n)
	for end := len(text) + n; len(text) < end && !w.ended; {
		got, err := w.source.Read(text[len(text):end])
		text = text[:len(text)+got]
		if err != nil && err != io.EOF {
			w.out.fail(err)
		}
		w.ended = err != nil || w.out.err != nil
	}
	return text
}

// peek returns the next byte, or endOfText.
func (w *window) peek() int {
	if w.pos == len(w.buf) && !w.fill() {
		return endOfText
	}
	return int(w.buf[w.pos])
}

// ahead returns the next n bytes, or all that are left.
func (w *window) ahead(n int) []byte {
	for more := true; more && len(w.unread()) < n; {
		more = w.fill()
	}
	return w.buf[w.pos:min(w.pos+n, len(w.buf))]
}

// passLine moves past the end of the line.
func (w *window) passLine() {
	for w.peek() != endOfText {
		piece := w.unread()
		end := bytes.IndexByte(piece, w.newline)
		if end >= 0 {
			piece = piece[:end+1]
		}
		if w.pos += len(piece); end >= 0 {
			w.line++
			return
		}
	}
}

// heldLines is the held text without the line breaks at its end, and whether that is within max-record-size.
func (w *window) heldLines() (text []byte, fits bool) {
	text = trimLineEnd(w.held())
	return text, !w.dropped && len(text) <= w.out.maxSize
}

func trimLineEnd(text []byte) []byte {
	end := len(text)
	for end > 0 && (text[end-1] == '\n' || text[end-1] == '\r') {
		end--
	}
	return text[:end]
}
