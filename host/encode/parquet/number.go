package parquet

import (
	"bytes"
	"math"
	"math/bits"
	"strconv"
)

const (
	// Any number of up to this many digits comes back from a double as it went in.
	doubleDigits = 15
	// Any number of up to this many digits fits the type.
	int32Digits, int64Digits = 9, 18
	// maxDecimalDigits is the most that 128 bits hold, and that query engines take.
	maxDecimalDigits = 38
)

// A number is a JSON number, and what it takes to hold that without rounding.
type number struct {
	size    int // of its text
	class   class
	integer int64   // unless the class is classDouble
	double  float64 // unless the class is classLongInteger
}

var powersOfTen = [doubleDigits]uint64{1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14}

// readNumber reads the number that valid JSON starts with.
func readNumber(text []byte) number {
	var digits int64
	size, point, sign := 0, 0, int64(1)
	if text[0] == '-' {
		size, sign = 1, -1
	}
	for ; size < len(text); size++ {
		if c := text[size]; c-'0' <= 9 {
			digits = digits*10 + int64(c-'0')
		} else if c == '.' {
			point = size
		} else {
			break
		}
	}
	switch {
	case size < len(text) && text[size]|0x20 == 'e':
		return readLongFraction(text[:scalarEnd(text, size)])
	case size > doubleDigits && point > 0:
		return readLongFraction(text[:size])
	case size > doubleDigits:
		return readLongInteger(text[:size])
	case point > 0:
		// Both are exact, so their quotient is the nearest double.
		return number{size: size, class: classDouble, double: float64(digits) / float64(powersOfTen[size-point-1]) * float64(sign)}
	case digits == 0 && sign < 0:
		return number{size: size, class: classDouble, double: math.Copysign(0, -1)}
	}
	return number{size, classInteger, sign * digits, float64(sign * digits)}
}

func readLongInteger(text []byte) number {
	switch n, err := strconv.ParseInt(string(text), 10, 64); {
	case err != nil:
		return number{size: len(text), class: classJSON}
	case n < -1<<53 || n > 1<<53:
		return number{size: len(text), class: classLongInteger, integer: n}
	default:
		return number{len(text), classInteger, n, float64(n)}
	}
}

// readLongFraction allows a double when that prints as the same number again.
func readLongFraction(text []byte) number {
	value, err := strconv.ParseFloat(string(text), 64)
	if err != nil {
		return number{size: len(text), class: classJSON}
	}
	var buffer [32]byte
	before, _ := parseDecimal(text)
	after, _ := parseDecimal(strconv.AppendFloat(buffer[:0], value, 'e', -1, 64))
	if before != after {
		return number{size: len(text), class: classJSON}
	}
	return number{size: len(text), class: classDouble, double: value}
}

// A decimal is exactly ±(high<<64 + low) × 10^exponent.
type decimal struct {
	negative  bool
	high, low uint64
	digits    int
	exponent  int
}

// parseDecimal reads a JSON number, with its trailing zeros moved to the
// exponent. It fails when more than maxDecimalDigits remain.
func parseDecimal(text []byte) (d decimal, ok bool) {
	text, d.negative = bytes.CutPrefix(text, []byte("-"))
	if e := bytes.IndexAny(text, "eE"); e >= 0 {
		// Out of range this gives the nearest int32, which no type can hold either.
		exponent, _ := strconv.ParseInt(string(text[e+1:]), 10, 32)
		text, d.exponent = text[:e], int(exponent)
	}
	if point := bytes.IndexByte(text, '.'); point >= 0 {
		d.exponent -= len(text) - point - 1
	}
	significant := bytes.TrimRight(text, "0.")
	if len(significant) == 0 {
		return decimal{}, true
	}
	d.exponent += bytes.Count(text[len(significant):], []byte("0"))
	for _, c := range bytes.TrimLeft(significant, "0.") {
		if c != '.' && !d.appendDigit(c-'0') {
			return d, false
		}
	}
	return d, true
}

func (d *decimal) appendDigit(digit byte) bool {
	over, low := bits.Mul64(d.low, 10)
	low, carry := bits.Add64(low, uint64(digit), 0)
	d.high, d.low = d.high*10+over+carry, low
	d.digits++
	return d.digits <= maxDecimalDigits
}

// parseScaled returns a JSON number times 10^scale in two's complement, if that
// is a whole number of at most precision digits.
func parseScaled(text []byte, precision, scale int) (high, low uint64, ok bool) {
	d, ok := parseDecimal(text)
	if d.digits == 0 {
		return 0, 0, true
	}
	zeros := d.exponent + scale
	if !ok || zeros < 0 || d.digits+zeros > precision {
		return 0, 0, false
	}
	for range zeros {
		d.appendDigit(0)
	}
	if d.negative {
		low, borrow := bits.Sub64(0, d.low, 0)
		return -d.high - borrow, low, true
	}
	return d.high, d.low, true
}
