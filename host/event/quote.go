package event

import (
	"bytes"
	"encoding/binary"
	"math/bits"
	"unicode/utf16"
	"unicode/utf8"
)

// unescaped gives the byte that a backslash and one letter stand for.
var unescaped = [256]byte{'"': '"', '\\': '\\', '/': '/', 'b': '\b', 'f': '\f', 'n': '\n', 'r': '\r', 't': '\t'}

// AppendString appends text as a JSON string. Bytes beyond ASCII are copied as
// they are, so invalid UTF-8 stays invalid, for the scanner to refuse.
func AppendString(dst, text []byte) []byte {
	const hex = "0123456789abcdef"
	dst = append(dst, '"')
	for {
		i := literalEnd(text)
		dst = append(dst, text[:i]...)
		if i == len(text) {
			return append(dst, '"')
		}
		switch c := text[i]; c {
		case '"', '\\':
			dst = append(dst, '\\', c)
		case '\n':
			dst = append(dst, '\\', 'n')
		case '\r':
			dst = append(dst, '\\', 'r')
		case '\t':
			dst = append(dst, '\\', 't')
		default:
			dst = append(dst, '\\', 'u', '0', '0', hex[c>>4], hex[c&15])
		}
		text = text[i+1:]
	}
}

// literalEnd is the offset of the first byte that needs an escape, or len(text).
func literalEnd(text []byte) int {
	i := 0
	for ; i+8 <= len(text); i += 8 {
		word := binary.LittleEndian.Uint64(text[i:])
		if found := special(word) &^ word; found != 0 {
			return i + bits.TrailingZeros64(found)>>3
		}
	}
	for i < len(text) && text[i] >= ' ' && text[i] != '"' && text[i] != '\\' {
		i++
	}
	return i
}

// AppendUnescaped decodes the inside of a string that the scanner has passed.
// Half a surrogate pair becomes U+FFFD.
func AppendUnescaped(dst, text []byte) []byte {
	for {
		i := bytes.IndexByte(text, '\\')
		if i < 0 {
			return append(dst, text...)
		}
		dst, text = append(dst, text[:i]...), text[i:]
		if text[1] != 'u' {
			dst, text = append(dst, unescaped[text[1]]), text[2:]
			continue
		}
		r := hexRune(text[2:])
		text = text[6:]
		if utf16.IsSurrogate(r) && bytes.HasPrefix(text, []byte(`\u`)) {
			if pair := utf16.DecodeRune(r, hexRune(text[2:])); pair != utf8.RuneError {
				r, text = pair, text[6:]
			}
		}
		dst = utf8.AppendRune(dst, r)
	}
}

// hexRune reads four hexadecimal digits, or returns -1.
func hexRune(text []byte) rune {
	var r rune
	for _, c := range text[:4] {
		switch lower := c | 0x20; {
		case c-'0' <= 9:
			r = r<<4 | rune(c-'0')
		case lower-'a' <= 5:
			r = r<<4 | rune(lower-'a'+10)
		default:
			return -1
		}
	}
	return r
}

// IsPlain reports whether text is ASCII that a JSON string holds without escapes.
func IsPlain(text []byte) bool {
	if len(text) < 8 {
		word := uint64(' ' * eachByte)
		for _, c := range text {
			word = word<<8 | uint64(c)
		}
		return special(word) == 0
	}
	found := special(binary.LittleEndian.Uint64(text[len(text)-8:]))
	for ; len(text) > 8 && found == 0; text = text[8:] {
		found = special(binary.LittleEndian.Uint64(text))
	}
	return found == 0
}
