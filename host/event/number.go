package event

import (
	"cmp"
	"math"
	"strconv"
)

// A number is a float and, for a 64-bit integer, its exact size as well.
type number struct {
	float     float64
	magnitude uint64
	integer   bool
}

func signed(n int64) number {
	return number{float: float64(n), magnitude: uint64(max(n, -n)), integer: true}
}

func (v Value) number() number {
	if n, ok := v.Int(); ok {
		return signed(n)
	}
	if text := v.source(); digitsEnd(text, 0) == len(text) {
		if n, err := strconv.ParseUint(string(text), 10, 64); err == nil {
			return number{float: float64(n), magnitude: n, integer: true}
		}
	}
	f, _ := v.Float() // out of range is an infinity, which still orders rightly
	return number{float: f}
}

func numberOf(x any) (number, bool) {
	switch x := x.(type) {
	case int:
		return signed(int64(x)), true
	case int64:
		return signed(x), true
	case uint64:
		return number{float: float64(x), magnitude: x, integer: true}, true
	case float64:
		return number{float: x}, !math.IsNaN(x)
	}
	return number{}, false
}

// order compares as floats, and settles by the integers what rounding hides.
func (a number) order(b number) int {
	switch {
	case a.float != b.float || !a.integer || !b.integer:
		return cmp.Compare(a.float, b.float)
	case a.float < 0:
		return cmp.Compare(b.magnitude, a.magnitude)
	default:
		return cmp.Compare(a.magnitude, b.magnitude)
	}
}

func (a number) within(low, high int) bool {
	return a.float == math.Trunc(a.float) && a.order(signed(int64(low))) >= 0 && a.order(signed(int64(high))) <= 0
}
