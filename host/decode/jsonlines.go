package decode

import (
	"bytes"

	"github.com/bucketline/bucketline/host/event"
)

// maxPlainLine bounds the search for a line's end. A longer line may be a whole
// object's values in a row, which are better cut apart.
const maxPlainLine = 32 << 10

// readPlainLines is the fast way through JSON Lines. It starts at the beginning of a
// line, only looks for line ends, and reports whether it took any line.
func (j *jsonReader) readPlainLines() bool {
	b := j.out.batch()
	unread := j.unread()[:min(len(j.unread()), event.BatchSize)]
	taken := j.recordPlainLines(b, unread)
	if taken == 0 {
		return false
	}
	b.Text = append(b.Text, unread[:taken]...)
	j.pos += taken

	// While the window has just the start of a line, read past it, straight into the batch.
	for taken > 0 && !j.ended && len(j.unread()) < maxPlainLine {
		j.out.flushIfFull()
		b = j.out.batch()
		kept := len(b.Text)
		size := max(event.BatchSize-kept-len(j.unread()), 0) + lineAllowance
		text := j.appendRead(append(b.Text, j.unread()...), size)
		taken = j.recordPlainLines(b, text[kept:])
		b.Text = text[:kept+taken]
		j.base, j.pos = j.offset()+int64(taken), 0
		j.buf = append(j.buf[:0], text[kept+taken:]...)
	}
	j.out.flushIfFull()
	j.setMark()
	j.lineOpensAt = j.offset()
	return true
}

// lineAllowance is read beyond a batch's size, so that it is full without its last, partial line.
const lineAllowance = 4 << 10

// recordPlainLines notes the plain lines that open text as records of b, placed as if text
// followed b.Text, and returns their length.
//
// A plain line starts with { and ends with }, and the next line starts with {. Inside
// a value no { can follow a }, so such a line is whole, or else broken by itself.
func (j *jsonReader) recordPlainLines(b *event.Batch, text []byte) (taken int) {
	for {
		rest := text[taken:]
		length := bytes.IndexByte(rest[:min(len(rest), maxPlainLine)], '\n') + 1
		if length == 0 || length == len(rest) || rest[0] != '{' || rest[length] != '{' {
			return taken
		}
		line := trimLineEnd(rest[:length])
		if line[len(line)-1] != '}' || len(line) > j.out.maxSize {
			return taken
		}
		b.AddRecord(len(b.Text)+taken, len(line), event.Position{Line: j.line})
		j.line++
		taken += length
	}
}
