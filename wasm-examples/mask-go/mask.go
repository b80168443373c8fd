package main

import (
	"bytes"
	"encoding/binary"
	"math/bits"
)

// mask appends the event with cover in place of each address. It need not parse
// the JSON, in which only a string can hold an @ or three dots in a row of digits.
func mask(dst, event, cover []byte) []byte {
	// An address starts after the last escape, but an email's name may hold a \u.
	var copied, nameFloor, digitFloor int
	for at := nextMark(event, 0); at < len(event); at = nextMark(event, at+1) {
		var start, end int
		switch event[at] {
		case '\\':
			if at++; at < len(event) && event[at] == 'u' {
				digitFloor = at + len("u0000")
			} else {
				nameFloor, digitFloor = at+1, at+1
			}
		case '@':
			start, end = email(event, max(nameFloor, copied), at)
		case '.':
			start, end = ipv4(event, max(digitFloor, copied), at)
		}
		if end > 0 {
			dst = append(append(dst, event[copied:start]...), cover...)
			copied, at = end, end-1
		}
	}
	return append(dst, event[copied:]...)
}

// nextMark finds a backslash, an @ or a dot, eight bytes at a time.
func nextMark(text []byte, at int) int {
	const ones, highs = 0x0101010101010101, 0x8080808080808080
	for ; at+8 <= len(text); at += 8 {
		word := binary.LittleEndian.Uint64(text[at:])
		a, b, c := word^(ones*'\\'), word^(ones*'@'), word^(ones*'.')
		if found := ((a-ones)&^a | (b-ones)&^b | (c-ones)&^c) & highs; found != 0 {
			return at + bits.TrailingZeros64(found)/8
		}
	}
	for at < len(text) && text[at] != '\\' && text[at] != '@' && text[at] != '.' {
		at++
	}
	return at
}

// email gives the address around an @, or an end of 0.
func email(text []byte, floor, at int) (start, end int) {
	for start = at; start > floor && inName(text[start-1]); {
		start--
	}
	for end = at + 1; end < len(text) && inDomain(text[end]); {
		end++
	}
	domain := bytes.TrimRight(text[at+1:end], ".")
	if start == at || bytes.IndexByte(domain, '.') < 1 {
		return 0, 0
	}
	return start, at + 1 + len(domain)
}

// ipv4 gives the address whose first dot is at, or an end of 0.
func ipv4(text []byte, floor, at int) (start, end int) {
	for start = at; start > floor && isDigit(text[start-1]); {
		start--
	}
	end = start
	for part := range 4 {
		if part > 0 {
			if end == len(text) || text[end] != '.' {
				return 0, 0
			}
			end++
		}
		first, value := end, 0
		for ; end < len(text) && isDigit(text[end]) && value <= 255; end++ {
			value = value*10 + int(text[end]-'0')
		}
		if end == first || value > 255 {
			return 0, 0
		}
	}
	if start > 0 && text[start-1] == '/' && bytes.HasSuffix(text[:end], []byte(".0.0.0")) { // Chrome/131.0.0.0
		return 0, 0
	}
	return start, end
}

func isDigit(c byte) bool { return c-'0' < 10 }

func inDomain(c byte) bool {
	return isDigit(c) || (c|0x20)-'a' < 26 || c >= 0x80 || c == '.' || c == '-'
}

func inName(c byte) bool { return inDomain(c) || c == '_' || c == '+' || c == '%' || c == '\\' }
