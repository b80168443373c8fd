package parquet

import (
	"encoding/binary"
	"math/bits"
)

const eachByte = 0x0101010101010101

// words reads and writes eight bytes as one number, whose lowest byte is the first.
var words = binary.LittleEndian

// ends are the first and the last eight bytes of some text. Shorter text is in both, padded with zeros.
type ends struct{ head, tail uint64 }

// endsSize is the most text that its ends hold whole.
const endsSize = 16

// hash is good in its top bits.
func (e ends) hash() uint64 {
	const goldenRatio = 0x9e3779b97f4a7c15
	return (e.head*goldenRatio + e.tail) * goldenRatio
}

// endsOf takes text that is not empty, and has the capacity of a word.
func endsOf(text []byte) ends {
	last := len(text) - 8
	short := last >> 63 // all ones if it is, since a branch would often be mispredicted
	mask := ^uint64(0) >> (-8 * last & short & 63)
	return ends{words.Uint64(text[:8]) & mask, words.Uint64(text[last&^short:][:8]) & mask}
}

// quoteOrBackslash sets the top bit of a word's first such byte. Later bytes' bits mean nothing.
func quoteOrBackslash(word uint64) uint64 {
	quote, backslash := (word^'"'*eachByte)-eachByte, (word^'\\'*eachByte)-eachByte
	return (quote | backslash) &^ word & (0x80 * eachByte)
}

// leadingDigits reads the digits that a word starts with.
func leadingDigits(word uint64) (value uint64, count int) {
	word ^= '0' * eachByte
	count = bits.TrailingZeros64(((word+(0x80-10)*eachByte)|word)&(0x80*eachByte)) >> 3
	// With the digits moved to the end, neighbours join into pairs, fours and the whole.
	word <<= uint(64 - 8*count)
	word = word * (10<<8 + 1) >> 8 & 0x00ff00ff00ff00ff
	word = word * (100<<16 + 1) >> 16 & 0x0000ffff0000ffff
	return word * (10000<<32 + 1) >> 32, count
}
