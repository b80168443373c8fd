package parquet

import (
	"encoding/base64"
	"encoding/binary"
	"encoding/hex"
	"math"
	"math/big"
	"slices"
	"strconv"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/bucketline/bucketline/host/event"
)

// A renderer appends a stored value as JSON, or a fault if it has no JSON form.
type renderer func(dst, value []byte) []byte

// A fault stands in for a value's JSON, so that it passes through dictionaries and the temporary
// file like any other, and rejects just the rows that use it. No JSON starts with its mark.
const (
	faultMark = 0

	faultTooLarge = "has a value over the limit of 64 MiB"
	faultNotUTF8  = "has text that is not valid UTF-8"
	faultNotJSON  = "is marked as JSON but holds something else"
	faultDecimal  = "has a decimal that is empty or over 512 bytes long"
	faultTime     = "has a time of day outside the day"
	faultVariant  = "has a malformed variant, or one nested over 100 levels deep"
)

func appendFault(dst []byte, fault string) []byte { return append(append(dst, faultMark), fault...) }

func appendBoolean(dst, value []byte) []byte { return strconv.AppendBool(dst, value[0] != 0) }

// signed reads a little-endian integer of one to eight bytes.
func signed(value []byte) int64 {
	switch len(value) {
	case 8:
		return int64(binary.LittleEndian.Uint64(value))
	case 4:
		return int64(int32(binary.LittleEndian.Uint32(value)))
	default:
		unused := 64 - 8*len(value)
		return int64(littleEndian(value)) << unused >> unused
	}
}

func appendSigned(dst, value []byte) []byte { return strconv.AppendInt(dst, signed(value), 10) }

func appendUnsigned(dst, value []byte) []byte {
	return strconv.AppendUint(dst, littleEndian(value), 10)
}

func appendFloat(dst, value []byte) []byte {
	if len(value) == 4 {
		return appendNumber(dst, float64(math.Float32frombits(binary.LittleEndian.Uint32(value))), 32)
	}
	return appendNumber(dst, math.Float64frombits(binary.LittleEndian.Uint64(value)), 64)
}

func appendFloat16(dst, value []byte) []byte {
	half := binary.LittleEndian.Uint16(value)
	exponent, fraction := int(half>>10&0x1f), float64(half&0x3ff)
	var f float64
	switch {
	case exponent == 0:
		f = math.Ldexp(fraction, -24)
	case exponent < 0x1f:
		f = math.Ldexp(0x400+fraction, exponent-25)
	case fraction == 0:
		f = math.Inf(1)
	default:
		f = math.NaN()
	}
	if half&0x8000 != 0 {
		f = -f
	}
	return appendNumber(dst, f, 32)
}

func appendNumber(dst []byte, f float64, bits int) []byte {
	switch {
	case math.IsNaN(f):
		return append(dst, `"NaN"`...)
	case math.IsInf(f, 0):
		return appendInfinity(dst, f < 0)
	default:
		return jsontext.AppendFloat(dst, f, bits)
	}
}

func appendInfinity(dst []byte, negative bool) []byte {
	if negative {
		return append(dst, `"-Infinity"`...)
	}
	return append(dst, `"Infinity"`...)
}

func appendText(dst, value []byte) []byte {
	switch {
	case event.IsPlain(value):
		return append(appendShort(append(dst, '"'), value), '"')
	case utf8.Valid(value):
		return event.AppendString(dst, value)
	}
	return appendFault(dst, faultNotUTF8)
}

func appendTextOrBase64(dst, value []byte) []byte {
	if text := appendText(dst, value); text[len(dst)] != faultMark {
		return text
	}
	return appendBase64(dst, value)
}

func appendBase64(dst, value []byte) []byte {
	return append(base64.StdEncoding.AppendEncode(append(dst, '"'), value), '"')
}

// appendJSON checks a document and takes out its white space.
func appendJSON(dst, value []byte) []byte {
	compact, err := jsontext.AppendFormat(dst, value, jsontext.AllowDuplicateNames(true), jsontext.PreserveRawStrings(true))
	if err != nil {
		return appendFault(dst, faultNotJSON)
	}
	return compact
}

func appendUUID(dst, value []byte) []byte {
	dst = hex.AppendEncode(append(dst, '"'), value[:4])
	for _, group := range [...][]byte{value[4:6], value[6:8], value[8:10], value[10:]} {
		dst = hex.AppendEncode(append(dst, '-'), group)
	}
	return append(dst, '"')
}

// A scale is the number of a decimal's digits after the point.
type scale int

const (
	maxDecimalScale = 1000
	maxDecimalSize  = 512 // bytes
)

func (s scale) appendInteger(dst, value []byte) []byte {
	return s.placePoint(appendSigned(dst, value), len(dst))
}

// appendBigEndian renders a two's complement number of any width.
func (s scale) appendBigEndian(dst, value []byte) []byte {
	if len(value) == 0 || len(value) > maxDecimalSize {
		return appendFault(dst, faultDecimal)
	}
	for len(value) > 1 && value[0] == byte(int8(value[1])>>7) { // a byte that only repeats the sign
		value = value[1:]
	}
	if len(value) <= 8 {
		n := int64(int8(value[0]))
		for _, digit := range value[1:] {
			n = n<<8 | int64(digit)
		}
		return s.placePoint(strconv.AppendInt(dst, n, 10), len(dst))
	}
	n := new(big.Int).SetBytes(value)
	if int8(value[0]) < 0 {
		n.Sub(n, new(big.Int).Lsh(big.NewInt(1), uint(8*len(value))))
	}
	return s.placePoint(n.Append(dst, 10), len(dst))
}

// placePoint scales the integer that is written in dst from start onwards.
func (s scale) placePoint(dst []byte, start int) []byte {
	if s == 0 {
		return dst
	}
	if dst[start] == '-' {
		start++
	}
	for len(dst)-start <= int(s) {
		dst = slices.Insert(dst, start, '0')
	}
	return slices.Insert(dst, len(dst)-int(s), '.')
}
