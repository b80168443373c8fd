package parquet

import (
	"encoding/binary"

	"github.com/parquet-go/parquet-go/format"
)

// values gives a page's next value as PLAIN would store it, but a boolean as one byte and a byte
// array without its length. The bytes are valid until the next call.
type values func() []byte

// newValues decodes every encoding but the dictionary's indexes.
func newValues(encoding format.Encoding, t physicalType, in *window) values {
	switch {
	case encoding == format.Plain && t.kind == format.Boolean:
		return plainBooleans(in)
	case encoding == format.Plain && t.kind == format.ByteArray:
		return in.byteArray
	case encoding == format.Plain:
		return func() []byte { return in.take(t.size) }
	case encoding == format.RLE && t.kind == format.Boolean:
		return runBooleans(in)
	case encoding == format.DeltaBinaryPacked && t.isInteger():
		return deltaIntegers(in, t.size)
	case encoding == format.DeltaLengthByteArray && t.kind == format.ByteArray:
		return deltaLengths(in)
	case encoding == format.DeltaByteArray && t.isBytes():
		return sharedPrefixes(in, t.size)
	case encoding == format.ByteStreamSplit && t.size > 0:
		return splitStreams(in.rest(), t.size)
	}
	fail(unsupportedf("encoding number %d for %s values", encoding, t.kind))
	return nil
}

func plainBooleans(in *window) values {
	var value [1]byte
	var bits, count byte
	return func() []byte {
		if count%8 == 0 {
			bits = in.take(1)[0]
		}
		value[0] = bits >> (count % 8) & 1
		count++
		return value[:]
	}
}

func runBooleans(in *window) values {
	var value [1]byte
	var bits runs
	bits.reset(in.split(in.length()), 1)
	return func() []byte {
		value[0] = byte(bits.next())
		return value[:]
	}
}

func deltaIntegers(in *window, size int) values {
	var value [8]byte
	numbers := newDeltas(in)
	return func() []byte {
		binary.LittleEndian.PutUint64(value[:], uint64(numbers.next()))
		return value[:size]
	}
}

func deltaLengths(in *window) values {
	lengths := splitDeltas(in)
	return func() []byte { return in.take(int(int32(lengths.next()))) }
}

// sharedPrefixes decodes DELTA_BYTE_ARRAY. A size of zero allows values of any length.
func sharedPrefixes(in *window, size int) values {
	prefixes := splitDeltas(in)
	suffixes := deltaLengths(in)
	var value []byte
	return func() []byte {
		shared := int(int32(prefixes.next()))
		if shared < 0 || shared > len(value) {
			fail(brokenf("a value shares more bytes than the one before it has"))
		}
		value = append(value[:shared], suffixes()...)
		checkPieceSize(len(value))
		if size > 0 && len(value) != size {
			fail(brokenf("a value of fixed length has another length"))
		}
		return value
	}
}

func splitStreams(page []byte, size int) values {
	if len(page) == 0 || len(page)%size != 0 {
		fail(brokenf("a page's byte streams differ in length"))
	}
	value, count, at := make([]byte, size), len(page)/size, 0
	return func() []byte {
		if at == count {
			fail(brokenf("a page ends before its last value"))
		}
		for i := range value {
			value[i] = page[i*count+at]
		}
		at++
		return value
	}
}
