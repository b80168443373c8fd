package event

import (
	"encoding/binary"
	"fmt"
	"math/bits"
	"unicode/utf8"
)

// padding follows any text that is scanned. A zero byte is valid nowhere in JSON,
// so it stops every loop, and a whole word can be read at any offset.
const padding = "\x00\x00\x00\x00\x00\x00\x00\x00"

// failed is what the scanning methods return in place of the next offset, once
// they have set e.failure.
const failed = -1

const (
	endsEarly    = "the text ends early"
	trailingText = "unexpected text after the value"
	invalidUTF8  = "invalid UTF-8"
)

var (
	tooDeep       = fmt.Sprintf("nested more than %d deep", MaxDepth)
	tooManyValues = fmt.Sprintf("more than %d values in one event", MaxValues)
)

// A syntaxError never quotes the text, which may be private.
type syntaxError struct {
	cause  string
	offset int
}

func (s syntaxError) Error() string {
	return fmt.Sprintf("invalid JSON at byte %d: %s", s.offset, s.cause)
}

func (e *Event) fail(offset int, cause string) int {
	e.failure = syntaxError{cause: cause, offset: offset}
	return failed
}

// scan checks and indexes the first value of text[from:to], which padding must
// follow. It also returns the offset of whatever comes after the value.
func (e *Event) scan(from, to int) (nodeID, int, error) {
	if to > maxText {
		return 0, 0, errTooLarge
	}
	id := e.newNode()
	end := e.scanValue(id, e.skipSpace(from), 0)
	if end == failed {
		if e.failure.offset >= to {
			e.failure = syntaxError{cause: endsEarly, offset: to}
		}
		e.failure.offset -= from
		return 0, 0, e.failure
	}
	return id, e.skipSpace(end), nil
}

func (e *Event) newNode() nodeID {
	e.nodes = append(e.nodes, node{})
	return nodeID(len(e.nodes) - 1)
}

func (e *Event) scanValue(id nodeID, start, depth int) int {
	var kind Kind
	var end int
	switch e.text[start] {
	case '"':
		kind, end = String, e.scanString(id, start+1, escapedText)
	case '{':
		kind, end = Object, e.scanObject(id, start, depth+1)
	case '[':
		kind, end = Array, e.scanArray(id, start, depth+1)
	case 't':
		kind, end = Bool, e.scanWord(start, "true")
	case 'f':
		kind, end = Bool, e.scanWord(start, "false")
	case 'n':
		kind, end = Null, e.scanWord(start, "null")
	case '-', '0', '1', '2', '3', '4', '5', '6', '7', '8', '9':
		var ok bool
		if end, ok = numberEnd(e.text, start); !ok {
			return e.fail(end, "malformed number")
		}
		kind = Number
	default:
		return e.fail(start, "expected a value")
	}
	n := &e.nodes[id]
	n.kind, n.start, n.end = kind, uint32(start), uint32(end)
	return end
}

func (e *Event) scanObject(object nodeID, i, depth int) int {
	if depth > MaxDepth {
		return e.fail(i, tooDeep)
	}
	text, spaces := e.text, e.spaces
	if i = e.skipSpace(i + 1); text[i] == '}' {
		return e.endContainer(object, i, spaces)
	}
	e.nodes[object].first = nodeID(len(e.nodes))
	for {
		var reached place
		if i, reached = e.scanPlainMembers(object, i); reached == beforeName {
			if i = e.scanName(object, i); i == failed {
				return failed
			}
		}
		id := nodeID(len(e.nodes) - 1)
		switch reached {
		case beforeName, beforeValue:
			i = e.scanValue(id, e.skipSpace(i), depth)
		case inString:
			i = e.scanString(id, i, escapedText)
			e.nodes[id].end = uint32(i)
		case afterValue:
		}
		if i == failed {
			return failed
		}

		switch i = e.skipSpace(i); text[i] {
		case ',':
			e.nodes[id].next = nodeID(len(e.nodes))
			i++
		case '}':
			return e.endContainer(object, i, spaces)
		default:
			return e.fail(i, "expected a comma or a closing brace")
		}
	}
}

// scanName adds a member, and scans to just past its colon.
func (e *Event) scanName(object nodeID, i int) int {
	if i = e.skipSpace(i); e.text[i] != '"' {
		return e.fail(i, "expected a quoted name")
	}
	id, name := e.newNode(), i+1
	if id > MaxValues {
		return e.fail(i, tooManyValues)
	}
	if i = e.scanString(id, name, escapedName); i == failed {
		return failed
	}
	n := &e.nodes[id]
	n.parent, n.name, n.nameLen = object, uint32(name), uint32(i-1-name)
	if i = e.skipSpace(i); e.text[i] != ':' {
		return e.fail(i, "expected a colon")
	}
	return i + 1
}

func (e *Event) scanArray(array nodeID, i, depth int) int {
	if depth > MaxDepth {
		return e.fail(i, tooDeep)
	}
	text, spaces := e.text, e.spaces
	if i = e.skipSpace(i + 1); text[i] == ']' {
		return e.endContainer(array, i, spaces)
	}
	e.nodes[array].first = nodeID(len(e.nodes))
	for {
		id := e.newNode()
		if id > MaxValues {
			return e.fail(i, tooManyValues)
		}
		e.nodes[id].parent = array
		if i = e.scanValue(id, i, depth); i == failed {
			return failed
		}
		switch i = e.skipSpace(i); text[i] {
		case ',':
			e.nodes[id].next = nodeID(len(e.nodes))
			i = e.skipSpace(i + 1)
		case ']':
			return e.endContainer(array, i, spaces)
		default:
			return e.fail(i, "expected a comma or a closing bracket")
		}
	}
}

func (e *Event) endContainer(id nodeID, closer, spacesBefore int) int {
	if e.spaces != spacesBefore {
		e.nodes[id].flags |= stale
	}
	return closer + 1
}

func (e *Event) skipSpace(i int) int {
	for c := e.text[i]; c <= ' ' && (c == ' ' || c == '\n' || c == '\t' || c == '\r'); c = e.text[i] {
		e.spaces++
		i++
	}
	return i
}

const eachByte = 0x0101010101010101

// special sets the top bit of the first byte of a word that is a quote, a
// backslash, a control character or not ASCII. Later bytes' bits mean nothing.
// Flipping bit 1 moves the quote next to the control characters, so that one
// subtraction finds them all.
func special(word uint64) uint64 {
	quoteOrControl := (word ^ 0x02*eachByte) - 0x21*eachByte
	backslash := (word ^ '\\'*eachByte) - eachByte
	return (quoteOrControl | backslash | word) & (0x80 * eachByte)
}

// plainEnd is the offset of the first special byte from i on, in padded text.
func plainEnd(text []byte, i int) int {
	for ; ; i += 8 {
		if found := special(binary.LittleEndian.Uint64(text[i : i+8])); found != 0 {
			return i + bits.TrailingZeros64(found)>>3
		}
	}
}

// scanString scans from inside a string to just past its closing quote. It sets
// the flag on the node if it meets an escape.
func (e *Event) scanString(id nodeID, i int, escaped flags) int {
	text := e.text
	for {
		switch c := text[i]; {
		case c == '"':
			return i + 1
		case c == '\\':
			e.nodes[id].flags |= escaped
			switch {
			case unescaped[text[i+1]] != 0:
				i += 2
			case text[i+1] == 'u' && hexRune(text[i+2:]) >= 0:
				i += 6
			default:
				return e.fail(i, "malformed escape in a string")
			}
		case c >= utf8.RuneSelf:
			_, size := utf8.DecodeRune(text[i:])
			if size == 1 {
				return e.fail(i, invalidUTF8)
			}
			i += size
		case c < ' ':
			return e.fail(i, "unescaped control character in a string")
		default:
			i = plainEnd(text, i)
		}
	}
}

func (e *Event) scanWord(i int, word string) int {
	if string(e.text[i:i+len(word)]) != word {
		return e.fail(i, "expected a value")
	}
	return i + len(word)
}

// IsNumber reports whether text is a number as JSON writes them.
func IsNumber(text []byte) bool {
	end, ok := numberEnd(append(append(make([]byte, 0, 32), text...), 0), 0)
	return ok && end == len(text)
}

// numberEnd is the end of the JSON number at i, or where it goes wrong. Something
// that is no part of a number must follow it.
func numberEnd(text []byte, i int) (int, bool) {
	if text[i] == '-' {
		i++
	}
	end := digitsEnd(text, i)
	if end == i || text[i] == '0' && end > i+1 {
		return i, false
	}
	if text[end] == '.' {
		i = end + 1
		if end = digitsEnd(text, i); end == i {
			return i, false
		}
	}
	if text[end] == 'e' || text[end] == 'E' {
		if i = end + 1; text[i] == '+' || text[i] == '-' {
			i++
		}
		if end = digitsEnd(text, i); end == i {
			return i, false
		}
	}
	return end, true
}

func digitsEnd(text []byte, i int) int {
	for i < len(text) && text[i]-'0' <= 9 {
		i++
	}
	return i
}
