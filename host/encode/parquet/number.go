package parquet

import (
	"bytes"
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

// classifyNumber says what it takes to hold a JSON number without rounding it.
func classifyNumber(text []byte) class {
	whole := true
	for _, c := range text {
		if c == '.' {
			whole = false
		} else if c > '9' {
			return classifyLongFraction(text) // it has an exponent
		}
	}
	switch {
	case whole && string(text) == "-0", !whole && len(text) <= doubleDigits:
		return classDouble
	case !whole:
		return classifyLongFraction(text)
	case len(text) <= doubleDigits:
		return classInteger
	}
	n, err := strconv.ParseInt(string(text), 10, 64)
	switch {
	case err != nil:
		return classJSON
	case n < -1<<53 || n > 1<<53:
		return classLongInteger
	}
	return classInteger
}

// classifyLongFraction allows a double when that prints as the same number again.
func classifyLongFraction(text []byte) class {
	value, err := strconv.ParseFloat(string(text), 64)
	if err != nil {
		return classJSON
	}
	var buffer [32]byte
	before, _ := parseDecimal(text)
	after, _ := parseDecimal(strconv.AppendFloat(buffer[:0], value, 'e', -1, 64))
	if before != after {
		return classJSON
	}
	return classDouble
}

// parseInteger reads a number that is known to be an int64, without fraction or exponent.
func parseInteger(text []byte) int64 {
	if text[0] == '-' {
		return -parseInteger(text[1:])
	}
	var n int64
	for _, c := range text {
		n = n*10 + int64(c-'0')
	}
	return n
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
