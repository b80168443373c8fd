package main

import (
	"bytes"
	"context"
	"io"
	"runtime"
	"strings"
	"time"

	"github.com/klauspost/compress/flate"
	"github.com/klauspost/compress/gzip"

	"github.com/bucketline/bucketline/internal/testbed"
)

const (
	// gzipLevel is the default of Bucketline's gzip preprocessor.
	gzipLevel = 5
	// sampleSize is how many stored bytes of a bucket are timed.
	sampleSize = 4 << 20
)

// codecBound is the least time that inflating the input and deflating the output
// take on this machine's cores, if nothing else costs anything.
func codecBound(ctx context.Context, input, output testbed.Bucket) (time.Duration, error) {
	in, err := sampleGzip(ctx, input)
	if err != nil {
		return 0, err
	}
	out, err := sampleGzip(ctx, output)
	if err != nil {
		return 0, err
	}
	inflating := in.timeAll(func() { in.inflate(io.Discard) })

	var text bytes.Buffer
	out.inflate(&text)
	deflater, _ := flate.NewWriter(nil, gzipLevel) // only a level out of range fails
	deflating := out.timeAll(func() {
		deflater.Reset(io.Discard)
		_, _ = deflater.Write(text.Bytes())
		_ = deflater.Close()
	})

	// One gzip stream cannot be shared among cores.
	return max((inflating+deflating)/time.Duration(runtime.NumCPU()), inflating/time.Duration(max(in.objects, 1))), nil
}

// A gzipSample is the first bytes of a bucket's gzip objects.
type gzipSample struct {
	heads          [][]byte
	sampled, total int64
	objects        int
}

func sampleGzip(ctx context.Context, bucket testbed.Bucket) (s gzipSample, _ error) {
	objects, err := bucket.List(ctx, "")
	if err != nil {
		return s, err
	}
	for _, object := range objects {
		if !strings.HasSuffix(object.Key, ".gz") {
			continue
		}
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

func (s gzipSample) inflate(into io.Writer) {
	var inflater gzip.Reader
	for _, head := range s.heads {
		if inflater.Reset(bytes.NewReader(head)) == nil {
			_, _ = inflater.WriteTo(into) // the last head may be cut
		}
	}
}

// timeAll gives the time that work on the sample would take on the whole bucket, at its best of three.
func (s gzipSample) timeAll(work func()) time.Duration {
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
