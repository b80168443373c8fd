package main

import (
	"bytes"
	"context"
	"io"
	"path"
	"runtime"
	"time"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"

	"github.com/bucketline/bucketline/internal/testbed"
)

// sampleSize is how many stored bytes of a bucket are timed.
const sampleSize = 4 << 20

// A codec is a library's compressor at Bucketline's default level, and its decompressor, on one core.
type codec struct {
	packer interface {
		io.WriteCloser
		Reset(io.Writer)
	}
	unpacker interface {
		io.WriterTo
		Reset(io.Reader) error
	}
}

func codecsByEnding() map[string]codec {
	// Only an option out of range fails.
	gzipPacker, _ := gzip.NewWriterLevel(nil, 5)
	zstdPacker, _ := zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithEncoderConcurrency(1))
	zstdUnpacker, _ := zstd.NewReader(nil, zstd.WithDecoderConcurrency(1))
	return map[string]codec{".gz": {gzipPacker, new(gzip.Reader)}, ".zst": {zstdPacker, zstdUnpacker}}
}

// codecBound is the least time that decompressing the input and compressing the output
// take on this machine's cores, if nothing else costs anything.
func codecBound(ctx context.Context, input, output testbed.Bucket) (time.Duration, error) {
	in, err := samplePacked(ctx, input)
	if err != nil {
		return 0, err
	}
	out, err := samplePacked(ctx, output)
	if err != nil {
		return 0, err
	}
	unpacking := in.timeAll(func() { in.unpack(io.Discard) })

	var text bytes.Buffer
	out.unpack(&text)
	packing := out.timeAll(func() {
		out.packer.Reset(io.Discard)
		_, _ = out.packer.Write(text.Bytes())
		_ = out.packer.Close()
	})

	// One stream cannot be shared among cores.
	return max((unpacking+packing)/time.Duration(runtime.NumCPU()), unpacking/time.Duration(max(in.objects, 1))), nil
}

// A packedSample is the first bytes of a bucket's compressed objects, which share one codec.
type packedSample struct {
	codec
	heads          [][]byte
	sampled, total int64
	objects        int
}

func samplePacked(ctx context.Context, bucket testbed.Bucket) (s packedSample, _ error) {
	objects, err := bucket.List(ctx, "")
	if err != nil {
		return s, err
	}
	codecs := codecsByEnding()
	for _, object := range objects {
		codec, packed := codecs[path.Ext(object.Key)]
		if !packed {
			continue
		}
		s.codec = codec
		s.objects++
		s.total += object.Size
		if s.sampled == sampleSize {
			continue
		}
		body, err := bucket.Open(ctx, object.Key)
		if err != nil {
			return s, err
		}
		head, err := io.ReadAll(io.LimitReader(body, sampleSize-s.sampled))
		if body.Close(); err != nil {
			return s, err
		}
		s.heads, s.sampled = append(s.heads, head), s.sampled+int64(len(head))
	}
	return s, nil
}

func (s packedSample) unpack(into io.Writer) {
	for _, head := range s.heads {
		if s.unpacker.Reset(bytes.NewReader(head)) == nil {
			_, _ = s.unpacker.WriteTo(into) // the last head may be cut
		}
	}
}

// timeAll gives the time that work on the sample would take on the whole bucket, at its best of three.
func (s packedSample) timeAll(work func()) time.Duration {
	if s.sampled == 0 {
		return 0
	}
	best := time.Hour
	for range 3 {
		start := time.Now()
		work()
		best = min(best, time.Since(start))
	}
	return time.Duration(float64(best) * float64(s.total) / float64(s.sampled))
}
