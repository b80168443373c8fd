package parquet

import (
	"bytes"
	"encoding/binary"

	"github.com/klauspost/compress/s2"
	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/format"
)

// A codec compresses pages. It is safe for concurrent use.
type codec interface {
	CompressionCodec() format.CompressionCodec
	Encode(dst, src []byte) ([]byte, error)
	Decode(dst, src []byte) ([]byte, error)
}

var codecs = map[string]codec{
	"snappy": snappy{},
	"zstd":   &parquet.Zstd,
	"gzip":   &parquet.Gzip,
	"none":   &parquet.Uncompressed,
}

// snappy compresses at Snappy's usual effort. parquet-go's codec searches harder, at half the speed.
type snappy struct{}

func (snappy) CompressionCodec() format.CompressionCodec { return format.Snappy }

func (snappy) Encode(dst, src []byte) ([]byte, error) {
	return s2.EncodeSnappy(dst[:cap(dst)], src), nil
}

func (snappy) Decode(dst, src []byte) ([]byte, error) { return s2.Decode(dst, src) }

// appendSnappyLiteral appends a Snappy block that holds data, which is not empty, as it is.
func appendSnappyLiteral(dst, data []byte) []byte {
	const literalWithLongLength = 63 << 2
	dst = append(binary.AppendUvarint(dst, uint64(len(data))), literalWithLongLength)
	return append(binary.LittleEndian.AppendUint32(dst, uint32(len(data)-1)), data...)
}

// compress gives p a body of the levels in b.body and then the values, which are a Snappy
// block. It returns the body's size before compression. The front is valid until b's next use.
func (b *pageBuffers) compress(p *page, codec codec, values []byte) (size int, err error) {
	if codec.CompressionCodec() == format.Snappy {
		// A block is its size and then steps that refer only backwards, so two can be joined.
		b.scratch = s2.EncodeSnappy(b.scratch[:cap(b.scratch)], b.body)
		levels := b.scratch
		size = takeUvarint(&levels) + takeUvarint(&values)
		b.packed = append(binary.AppendUvarint(b.packed[:0], uint64(size)), levels...)
		p.front, p.back = b.packed, values
		return size, nil
	}
	if b.scratch, err = s2.Decode(b.scratch[:cap(b.scratch)], values); err != nil {
		return 0, err
	}
	b.body = append(b.body, b.scratch...)
	b.packed, err = codec.Encode(b.packed[:0], b.body)
	p.back = bytes.Clone(b.packed)
	return len(b.body), err
}
