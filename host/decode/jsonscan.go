package decode

import (
	"encoding/binary"
	"math/bits"
)

// A bracketScanner finds the end of a JSON object or array, a piece of text at a time.
// It follows only strings and brackets, and notices the two marks of a line that was cut
// short: a line break in a string, and a line that opens a value where none can be.
type bracketScanner struct {
	// oneLine makes any line break an error.
	oneLine bool

	depth    int
	inString uint64 // 0 or 1
	escaped  bool
	// lineOpen says that there has been only white space since a line break.
	lineOpen bool
	// last is the last byte that is not white space, as of the latest line break or piece.
	last  byte
	lines int64
}

type scanResult int

const (
	scanWantsMore scanResult = iota
	scanClosed
	scanBroken
)

// scan takes n bytes of text: all of it, or up to the value's end, or up to the byte that breaks it.
func (s *bracketScanner) scan(text []byte) (n int, result scanResult) {
	for ; n < len(text); n++ {
		if !s.escaped && !s.lineOpen {
			if n = s.skipWords(text, n); n == len(text) {
				break
			}
		}
		c := text[n]
		if s.lineOpen && !isSpace(c) {
			if (c == '{' || c == '[') && s.last != '[' && s.last != ',' && s.last != ':' {
				return n, scanBroken
			}
			s.lineOpen = false
		}
		switch {
		case c == '\n':
			if s.inString == 1 || s.oneLine {
				return n, scanBroken
			}
			s.noteLast(text[:n])
			s.lineOpen = true
			s.lines++
		case s.escaped:
			s.escaped = false
		case c == '"':
			s.inString ^= 1
		case s.inString == 1:
			s.escaped = c == '\\'
		case c == '{' || c == '[':
			s.depth++
		case c == '}' || c == ']':
			if s.depth--; s.depth == 0 {
				return n + 1, scanClosed
			}
		}
	}
	s.noteLast(text)
	return n, scanWantsMore
}

func (s *bracketScanner) noteLast(text []byte) {
	for i := len(text) - 1; i >= 0 && !s.lineOpen; i-- {
		if !isSpace(text[i]) {
			s.last = text[i]
			return
		}
	}
}

// skipWords goes eight bytes at a time from i to the next backslash, line break or
// bracket outside a string. It may stop sooner.
func (s *bracketScanner) skipWords(text []byte, i int) int {
	inString := s.inString
	for ; i+wordSize <= len(text); i += wordSize {
		word := binary.LittleEndian.Uint64(text[i:])
		// The product sums the quotes up to each byte, and an odd sum is inside a string.
		inside := (bytesEqual(word, '"')>>7 + inString) * lowBits & lowBits
		// The four brackets differ in just the bits that this mask clears.
		brackets := bytesEqual(word&(lowBits*0xd9), 0x59) &^ (inside << 7)
		if stops := brackets | bytesEqual(word, '\\') | bytesEqual(word, '\n'); stops != 0 {
			skipped := bits.TrailingZeros64(stops) / 8
			s.inString = inside >> (8 * skipped) & 1
			return i + skipped
		}
		inString = inside >> 56
	}
	s.inString = inString
	return i
}

func isSpace(c byte) bool { return c == ' ' || c == '\n' || c == '\r' || c == '\t' }

// skipSpace moves to the next token, and returns its first byte or endOfText.
func (j *jsonReader) skipSpace() int {
	for {
		c := j.peek()
		if c == endOfText || !isSpace(byte(c)) {
			return c
		}
		switch {
		case c == '\n':
			j.line++
			j.lineOpensAt, j.indent = j.offset()+1, 0
		case j.opensLine():
			j.lineOpensAt++
			j.indent++
		}
		j.pos++
	}
}

// opensLine reports whether only white space is before this place on its line.
func (j *jsonReader) opensLine() bool { return j.offset() == j.lineOpensAt }

// skipValue moves past the value that starts here, and reports whether it has an end.
func (j *jsonReader) skipValue() bool {
	switch j.peek() {
	case '{', '[':
		return j.skipBrackets()
	case '"':
		return j.skipString()
	}
	start := j.offset()
	for c := j.peek(); c > ' ' && c != ',' && c != ']' && c != '}' && c != '{' && c != '['; c = j.peek() {
		j.pos++
	}
	return j.offset() > start
}

func (j *jsonReader) skipBrackets() bool {
	scanner := bracketScanner{oneLine: j.overworked()}
	result := scanWantsMore
	for result == scanWantsMore && j.peek() != endOfText {
		var n int
		n, result = scanner.scan(j.unread())
		j.pos += n
	}
	j.line += scanner.lines
	if scanner.lineOpen {
		j.lineOpensAt, j.indent = j.offset(), 0
	}
	return result == scanClosed
}

func (j *jsonReader) skipString() bool {
	j.pos++
	for escaped := false; ; {
		c := j.peek()
		if c == endOfText || c == '\n' {
			return false
		}
		j.pos++
		if c == '"' && !escaped {
			return true
		}
		escaped = c == '\\' && !escaped
	}
}
