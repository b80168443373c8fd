package parquet

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"io"
	"slices"

	"github.com/andybalholm/brotli"
	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/s2"
	"github.com/klauspost/compress/zstd"
	"github.com/parquet-go/parquet-go/format"
	"github.com/pierrec/lz4/v4"
)

const (
	streamBufferSize = 32 << 10
	lightStreamSize  = 256 << 10 // about what a Snappy or gzip stream holds
	heavyStreamSize  = 8 << 20   // and a zstd or Brotli one
	maxZstdWindow    = 128 << 20 // that of zstd's highest level
)

func checkCodec(codec format.CompressionCodec) {
	switch {
	case codec == format.LZO:
		fail(unsupportedf("LZO compression"))
	case codec < format.Uncompressed || codec > format.Lz4Raw:
		fail(unsupportedf("compression codec number %d", codec))
	}
}

func failToDecompress(codec format.CompressionCodec) {
	fail(brokenf("a %s page does not decompress to its stated size", codec))
}

// codecs decompresses whole pages, never beyond the size that their headers state.
type codecs struct {
	stored []byte
	zstd   *zstd.Decoder
	gzip   gzip.Reader
}

// decompress fills page from stored.
func (c *codecs) decompress(codec format.CompressionCodec, page []byte, stored *io.SectionReader) {
	if codec == format.Uncompressed {
		load(page, stored)
		return
	}
	c.stored = load(c.stored, stored)
	if !c.decode(codec, slices.Clip(page), c.stored) {
		failToDecompress(codec)
	}
}

func (c *codecs) decode(codec format.CompressionCodec, page, stored []byte) bool {
	switch codec {
	case format.Snappy:
		return decodeSnappy(page, stored)
	case format.Zstd:
		if c.zstd == nil {
			c.zstd = newZstd(nil)
		}
		decoded, err := c.zstd.DecodeAll(stored, page[:0])
		return err == nil && len(decoded) == len(page)
	case format.Gzip:
		return c.gzip.Reset(bytes.NewReader(stored)) == nil && readExactly(page, &c.gzip)
	case format.Brotli:
		return readExactly(page, brotli.NewReader(bytes.NewReader(stored)))
	case format.Lz4: // writers never agreed on whether this one has Hadoop's frames
		return decodeHadoopLZ4(page, stored) || decodeLZ4(page, stored)
	default:
		return decodeLZ4(page, stored)
	}
}

// newZstd makes a decoder that starts no goroutine, and so needs no Close.
func newZstd(stored io.Reader) *zstd.Decoder {
	decoder, err := zstd.NewReader(stored,
		zstd.WithDecoderConcurrency(1), zstd.WithDecodeAllCapLimit(true), zstd.WithDecoderMaxWindow(maxZstdWindow))
	if err != nil {
		failToDecompress(format.Zstd)
	}
	return decoder
}

func readExactly(page []byte, stream io.Reader) bool {
	_, err := io.ReadFull(stream, page)
	return err == nil && atEnd(stream)
}

// atEnd also makes a stream verify its checksum.
func atEnd(stream io.Reader) bool {
	_, err := io.ReadFull(stream, make([]byte, 1))
	return err == io.EOF
}

func decodeSnappy(page, stored []byte) bool {
	if n, err := s2.DecodedLen(stored); err != nil || n != len(page) {
		return false
	}
	_, err := s2.Decode(page, stored)
	return err == nil
}

func decodeLZ4(page, stored []byte) bool {
	n, err := lz4.UncompressBlock(stored, page)
	return err == nil && n == len(page)
}

// decodeHadoopLZ4 reads blocks that each follow their two sizes.
func decodeHadoopLZ4(page, stored []byte) bool {
	for len(stored) >= 8 {
		size, storedSize := int64(binary.BigEndian.Uint32(stored)), int64(binary.BigEndian.Uint32(stored[4:]))
		stored = stored[8:]
		if size > int64(len(page)) || storedSize > int64(len(stored)) || !decodeLZ4(page[:size], stored[:storedSize]) {
			return false
		}
		page, stored = page[size:], stored[storedSize:]
	}
	return len(page) == 0 && len(stored) == 0
}

// streamSize is about the memory that openStream takes, or zero for a codec that has no stream.
func streamSize(codec format.CompressionCodec) int {
	switch codec {
	case format.Uncompressed, format.Snappy, format.Gzip:
		return lightStreamSize
	case format.Zstd, format.Brotli:
		return heavyStreamSize
	default:
		return 0
	}
}

// openStream decompresses a page of the given size as it is read.
func openStream(codec format.CompressionCodec, stored *io.SectionReader, size int) io.Reader {
	switch codec {
	case format.Snappy:
		return newSnappyStream(stored, size)
	case format.Zstd:
		return newZstd(bufio.NewReaderSize(stored, streamBufferSize))
	case format.Brotli:
		return brotli.NewReader(stored)
	case format.Gzip:
		stream, err := gzip.NewReader(bufio.NewReaderSize(stored, streamBufferSize))
		if err != nil {
			failToDecompress(codec)
		}
		return stream
	default:
		return stored
	}
}
