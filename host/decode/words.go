package decode

import "math/bits"

// The hot loops look at text a word at a time, with its first byte lowest.
const (
	wordSize = 8
	lowBits  = 0x0101010101010101
	highBits = 0x8080808080808080
)

// bytesEqual sets the high bit of each byte of word that is c.
func bytesEqual(word uint64, c byte) uint64 {
	x := word ^ lowBits*uint64(c)
	return ^((x&^highBits + lowBits*0x7f) | x) & highBits
}

// bytesBefore counts the bytes of word before the first that is stop, which is ASCII, or needs an escape in JSON.
func bytesBefore(word uint64, stop byte) int {
	// A borrow can mark a byte wrongly, but only after one that is marked rightly.
	// Flipping one bit puts the quote right above the control characters.
	found := ((word ^ lowBits*2) - lowBits*0x21) | ((word ^ lowBits*'\\') - lowBits) | ((word ^ lowBits*uint64(stop)) - lowBits)
	return bits.TrailingZeros64(found&^word&highBits) / 8
}
