package decode

import (
	"compress/bzip2"
	"errors"
	"io"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
)

// maxZstdWindow is the most that the zstd command accepts by default, and what its --long writes.
const maxZstdWindow = 128 << 20

func (o *object) readGzip(in *input, l layer) error {
	z, pooled := o.gzips.Get().(*gzip.Reader)
	if !pooled {
		z = new(gzip.Reader)
	}
	defer o.gzips.Put(z)
	return o.preprocess(decompressor{&gzipMembers{z: z, in: in}, formatGzip, in}, l)
}

// gzipMembers reads one member after another. The library can too, but it
// cannot tell bytes after the last member from a member that is cut short.
type gzipMembers struct {
	z    *gzip.Reader
	in   *input
	open bool
}

func (g *gzipMembers) Read(p []byte) (int, error) {
	for {
		if !g.open {
			if err := g.openMember(); err != nil {
				return 0, err
			}
		}
		n, err := g.z.Read(p)
		if !errors.Is(err, io.EOF) {
			return n, err
		}
		if g.open = false; n > 0 {
			return n, nil
		}
	}
}

func (g *gzipMembers) openMember() error {
	switch magic, err := g.in.peek(2); {
	case err != nil:
		return err
	case len(magic) == 0:
		return io.EOF
	case formatByMagic(".gz", magic) != formatGzip:
		return broken("the gzip stream is followed by other data at byte %d", g.in.offset())
	}
	err := g.z.Reset(g.in.buffered)
	if errors.Is(err, io.EOF) {
		return io.ErrUnexpectedEOF
	}
	g.z.Multistream(false)
	g.open = true
	return err
}

func (o *object) readZstd(in *input, l layer) error {
	z, pooled := o.zstds.Get().(*zstd.Decoder)
	if !pooled {
		var err error
		// With a concurrency of 1 it starts no goroutine, and so needs no Close.
		if z, err = zstd.NewReader(nil, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(maxZstdWindow)); err != nil {
			return err
		}
	}
	defer o.zstds.Put(z)
	if err := z.Reset(in.buffered); err != nil {
		return err
	}
	return o.preprocess(decompressor{z, formatZstd, in}, l)
}

func (o *object) readBzip2(in *input, l layer) error {
	return o.preprocess(decompressor{bzip2.NewReader(in.buffered), formatBzip2, in}, l)
}

// A decompressor adds the format and the place to a library's errors.
type decompressor struct {
	io.Reader
	format format
	in     *input
}

func (d decompressor) Read(p []byte) (int, error) {
	n, err := d.Reader.Read(p)
	if err == nil || err == io.EOF {
		return n, err
	}
	if explained, ok := errors.AsType[*Error](err); ok {
		return n, explained
	}
	switch at := d.in.offset(); {
	case errors.Is(err, io.ErrUnexpectedEOF):
		return n, broken("the %s stream ends early at byte %d", d.format, at)
	case errors.Is(err, gzip.ErrChecksum), errors.Is(err, zstd.ErrCRCMismatch):
		return n, broken("the %s stream does not match its checksum at byte %d", d.format, at)
	case errors.Is(err, zstd.ErrMagicMismatch):
		return n, broken("the zstd stream is followed by other data at byte %d", at-4) // it has read a frame's magic
	case errors.Is(err, zstd.ErrWindowSizeExceeded), errors.Is(err, zstd.ErrDecoderSizeExceeded):
		return n, broken("the zstd stream is corrupt at byte %d, or needs a window of more than %d MiB", at, maxZstdWindow>>20)
	default:
		return n, broken("the %s stream is corrupt before byte %d (%v)", d.format, at, err)
	}
}
