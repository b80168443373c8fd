package parquet

import (
	"bytes"
	"encoding/binary"
	"math"

	"github.com/parquet-go/parquet-go"
)

// maxBoundSize keeps long strings out of the footer's statistics.
const maxBoundSize = 256

// bounds are the least and the greatest of a chunk's values.
type bounds struct{ min, max parquet.Value }

// widenBounds takes in plain values. Each value of a chunk passes here once, in a
// segment or in the dictionary.
func (f *field) widenBounds(values []byte, count int) {
	if count == 0 || f.kind == kindJSON {
		return
	}
	var low, high parquet.Value
	b, typ := &f.values.bounds, f.parquetType()
	if widthOf(typ) == textWidth {
		low, high = textBounds(values)
	} else {
		low, high, _ = typ.NewPage(0, count, typ.NewValues(values, nil)).Bounds()
	}
	if b.min.IsNull() || typ.Compare(low, b.min) < 0 {
		b.min = low.Clone()
	}
	if b.max.IsNull() || typ.Compare(high, b.max) > 0 {
		b.max = high.Clone()
	}
}

func textBounds(values []byte) (least, greatest parquet.Value) {
	low := values[lengthSize:textWidth.first(values)]
	high, lowHead, highHead := low, head(low), head(low)
	for len(values) > 0 {
		size := textWidth.first(values)
		text := values[lengthSize:size]
		values = values[size:]
		if h := head(text); h <= lowHead && bytes.Compare(text, low) < 0 {
			low, lowHead = text, h
		} else if h >= highHead && bytes.Compare(text, high) > 0 {
			high, highHead = text, h
		}
	}
	return parquet.ByteArrayValue(low), parquet.ByteArrayValue(high)
}

// head is the start of a text as a number, which settles most comparisons.
func head(text []byte) uint64 {
	if len(text) >= 8 {
		return binary.BigEndian.Uint64(text)
	}
	var padded [8]byte
	copy(padded[:], text)
	return binary.BigEndian.Uint64(padded[:])
}

func (b bounds) encode() (low, high []byte) {
	if b.min.IsNull() {
		return nil, nil
	}
	// The format asks that a zero bound take in both zeros.
	if b.min.Kind() == parquet.Double && b.min.Double() == 0 {
		b.min = parquet.DoubleValue(math.Copysign(0, -1))
	}
	if b.max.Kind() == parquet.Double && b.max.Double() == 0 {
		b.max = parquet.DoubleValue(0)
	}
	// An empty string is a bound, and nil is none.
	low, high = b.min.AppendBytes([]byte{}), b.max.AppendBytes([]byte{})
	if max(len(low), len(high)) > maxBoundSize {
		return nil, nil
	}
	return low, high
}
