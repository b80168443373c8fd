package parquet

import (
	"github.com/klauspost/compress/s2"
	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/format"
)

// A codec compresses pages. It is safe for concurrent use.
type codec interface {
	CompressionCodec() format.CompressionCodec
	Encode(dst, src []byte) ([]byte, error)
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

func (snappy) Encode(dst, src []byte) ([]byte, error) { return s2.EncodeSnappy(dst, src), nil }
