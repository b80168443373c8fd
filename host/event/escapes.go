package event

import "encoding/binary"

// AppendUnescaped decodes the inside of a string that [Event.AppendJSON] wrote.
func AppendUnescaped(dst, text []byte) []byte { return appendUnescaped(dst, text) }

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
