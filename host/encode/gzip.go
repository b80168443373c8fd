package encode

import (
	"bytes"
	"encoding/binary"
	"hash/crc32"
	"io"
	"runtime"
	"sync"
	"sync/atomic"

	"github.com/klauspost/compress/flate"
)

// Gzip holds the options of the gzip preprocessor.
type Gzip struct {
	Level int `json:"level" default:"5" min:"1" max:"9" doc:"From 1, the fastest, to 9, the smallest."`
}

// gzipBlockSize is how much text one core compresses at a time: eight of flate's
// own blocks. They share no history, which at this size adds about 1% to the output.
const gzipBlockSize = 8 * 65535

// gzipHeader says: deflate, with no name, no time and no known system.
const gzipHeader = "\x1f\x8b\x08\x00\x00\x00\x00\x00\x00\xff"

// gzipCodec is what all gzip writers of a chain share. pgzip keeps compressors and
// buffers for each writer, which makes every small object pay for megabytes of them.
type gzipCodec struct {
	// turns bounds the compressors in use by the cores that can run them.
	turns       chan struct{}
	compressors sync.Pool
	blocks      sync.Pool
}

type gzipBlock struct {
	text   []byte
	packed bytes.Buffer
}

func newGzipCodec(options Gzip) *gzipCodec {
	c := &gzipCodec{turns: make(chan struct{}, runtime.GOMAXPROCS(0))}
	c.compressors.New = func() any {
		compressor, _ := flate.NewWriter(nil, options.Level) // Only a level out of range fails.
		return compressor
	}
	c.blocks.New = func() any { return &gzipBlock{text: make([]byte, 0, gzipBlockSize)} }
	return c
}

func (c *gzipCodec) newWriter(w io.Writer, limits Limits) Writer {
	// Two blocks beyond the cores keep them busy while one is being written out.
	ahead := max(2, min(cap(c.turns)+2, int(limits.Memory/(2*gzipBlockSize))))
	z := &gzipWriter{codec: c, w: w, block: c.emptyBlock(), ahead: make(chan struct{}, ahead), written: make(chan struct{})}
	z.block.packed.WriteString(gzipHeader)
	close(z.written)
	return z
}

func (c *gzipCodec) emptyBlock() *gzipBlock {
	block := c.blocks.Get().(*gzipBlock)
	block.text = block.text[:0]
	block.packed.Reset()
	return block
}

// compress leaves the block's output ending on a whole byte, so that the next can
// follow it. Nothing can fail on the way into a bytes.Buffer.
func (c *gzipCodec) compress(block *gzipBlock, last bool) {
	c.turns <- struct{}{}
	defer func() { <-c.turns }()
	compressor := c.compressors.Get().(*flate.Writer)
	defer c.compressors.Put(compressor)

	compressor.Reset(&block.packed)
	_, _ = compressor.Write(block.text)
	if last {
		_ = compressor.Close()
	} else {
		_ = compressor.Flush()
	}
}

// gzipWriter writes one gzip member, whose blocks are compressed in parallel.
type gzipWriter struct {
	codec *gzipCodec
	w     io.Writer
	block *gzipBlock
	crc   uint32
	size  uint32
	// ahead holds a token for each block that is not yet written.
	ahead chan struct{}
	// written is closed once the latest block, and so each before it, is done.
	written chan struct{}
	failure atomic.Pointer[error]
}

func (z *gzipWriter) Write(p []byte) (int, error) {
	z.crc = crc32.Update(z.crc, crc32.IEEETable, p)
	z.size += uint32(len(p))
	for rest := p; len(rest) > 0; {
		if len(z.block.text) == gzipBlockSize {
			if err := z.failure.Load(); err != nil {
				return len(p) - len(rest), *err
			}
			z.startBlock()
		}
		n := min(len(rest), gzipBlockSize-len(z.block.text))
		z.block.text = append(z.block.text, rest[:n]...)
		rest = rest[n:]
	}
	return len(p), nil
}

// startBlock hands the full block to a goroutine of its own.
func (z *gzipWriter) startBlock() {
	z.ahead <- struct{}{}
	block, before, written := z.block, z.written, make(chan struct{})
	go func() {
		defer close(written)
		z.codec.compress(block, false)
		if err := z.writeAfter(before, block); err != nil {
			z.failure.Store(&err)
		}
		<-z.ahead
	}()
	z.block, z.written = z.codec.emptyBlock(), written
}

func (z *gzipWriter) writeAfter(before <-chan struct{}, block *gzipBlock) error {
	defer z.codec.blocks.Put(block)
	<-before
	if err := z.failure.Load(); err != nil {
		return *err
	}
	_, err := block.packed.WriteTo(z.w)
	return err
}

func (z *gzipWriter) Close() error {
	z.codec.compress(z.block, true)
	trailer := binary.LittleEndian.AppendUint32(z.block.packed.AvailableBuffer(), z.crc)
	z.block.packed.Write(binary.LittleEndian.AppendUint32(trailer, z.size))
	return z.writeAfter(z.written, z.block)
}

func (z *gzipWriter) Abort() {
	<-z.written
	z.codec.blocks.Put(z.block)
}
