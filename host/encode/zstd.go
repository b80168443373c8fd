package encode

import (
	"io"
	"runtime"
	"sync"

	"github.com/klauspost/compress/zstd"
)

// Zstd holds the options of the zstd preprocessor.
type Zstd struct {
	Level int `json:"level" default:"1" min:"1" max:"22" doc:"As for the zstd command, in four steps: 1 to 2, 3 to 5, 6 to 9, and 10 or more."`
}

const (
	// zstdWindow also sets how much each core takes at a time: four windows.
	zstdWindow = 256 << 10
	// zstdCores bounds an encoder's memory, which grows by megabytes with each.
	zstdCores = 4
)

type zstdCodec struct {
	encoders sync.Pool
}

func newZstdCodec(options Zstd) *zstdCodec {
	c := new(zstdCodec)
	c.encoders.New = func() any {
		encoder, _ := zstd.NewWriter(nil, // Only an option out of range fails.
			zstd.WithEncoderLevel(zstd.EncoderLevelFromZstd(options.Level)),
			zstd.WithWindowSize(zstdWindow),
			zstd.WithEncoderConcurrency(min(runtime.GOMAXPROCS(0), zstdCores)),
			zstd.WithConcurrentBlocks(true),
			zstd.WithZeroFrames(true))
		return encoder
	}
	return c
}

func (c *zstdCodec) newWriter(w io.Writer, _ Limits) Writer {
	encoder := c.encoders.Get().(*zstd.Encoder)
	encoder.Reset(w)
	return zstdWriter{Encoder: encoder, codec: c}
}

// zstdWriter writes one frame.
type zstdWriter struct {
	*zstd.Encoder
	codec *zstdCodec
}

func (z zstdWriter) Close() error {
	defer z.Abort()
	return z.Encoder.Close()
}

func (z zstdWriter) Abort() {
	z.Reset(nil) // This waits for the encoder's goroutines.
	z.codec.encoders.Put(z.Encoder)
}
