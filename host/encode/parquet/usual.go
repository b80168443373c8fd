package parquet

import (
	"math/bits"

	"github.com/bucketline/bucketline/host/event"
)

// Most of any event is known keys, short strings and whole numbers. This file reads those a word
// at a time, since a call or a mispredicted branch costs more than such a value's bytes do.

// A key is a field's name as JSON has it, with the colon.
type key struct {
	text string
	ends ends
	mask uint64 // the bits of the ends that are no padding
}

func newKey(name string) key {
	text := append(event.AppendString(make([]byte, 0, 8), []byte(name)), ':')
	return key{string(text), endsOf(text), ^uint64(0) >> max(64-8*len(text), 0)}
}

// starts reports whether text starts with the key. It may miss one in the last few bytes.
func (k *key) starts(text []byte) bool {
	size := max(len(k.text), 8)
	if len(text) < size {
		return false
	}
	head, tail := words.Uint64(text)^k.ends.head, words.Uint64(text[size-8:])^k.ends.tail
	return (head|tail)&k.mask == 0 && (size <= endsSize || string(text[:size]) == k.text)
}

// usualSize bounds a usual value, so that one check of the text and one of the vector cover all of it.
const usualSize = 256

// addUsual adds the value that text starts with, if it is a short string without escapes or a
// small whole number, and f holds such values already. It returns the size of its text, or else 0.
func (f *field) addUsual(text []byte) int {
	fresh := f.values.fresh
	if len(text) <= usualSize || cap(fresh)-len(fresh) < lengthSize+usualSize {
		return 0
	}
	text, room := text[:1+usualSize], fresh[len(fresh):][:lengthSize+usualSize]
	switch {
	case f.kind == kindString && text[0] == '"':
		for i := 0; i <= usualSize-8; i += 8 {
			word := words.Uint64(text[1+i : 9+i])
			words.PutUint64(room[lengthSize+i:lengthSize+i+8], word)
			if found := quoteOrBackslash(word); found != 0 {
				if i += bits.TrailingZeros64(found) >> 3; text[1+i] != '"' {
					return 0
				}
				words.PutUint32(room, uint32(i))
				f.values.fresh = f.values.fresh[:len(fresh)+lengthSize+i]
				return i + len(`""`)
			}
		}
	case f.kind == kindInt64 && f.seen&classInteger != 0:
		value, size := leadingDigits(words.Uint64(text))
		if size == 8 {
			low, more := leadingDigits(words.Uint64(text[8:]))
			value, size = value*powersOfTen[more]+low, size+more
		}
		if next := text[size]; size > 0 && size <= doubleDigits && next != '.' && next|0x20 != 'e' {
			words.PutUint64(room, value)
			f.values.fresh = f.values.fresh[:len(fresh)+8]
			return size
		}
	}
	return 0
}
