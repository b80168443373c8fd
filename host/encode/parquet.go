package encode

import (
	"bytes"
	"io"
	"sync"

	"github.com/bucketline/bucketline/host/encode/parquet"
)

// linesAtOnce is enough text for the Parquet writer to spread over the cores.
const linesAtOnce = 512 << 10

type parquetCodec struct {
	format  *parquet.Format
	buffers sync.Pool
}

func newParquetCodec(format *parquet.Format) *parquetCodec {
	return &parquetCodec{format: format, buffers: sync.Pool{New: func() any { return new(bytes.Buffer) }}}
}

func (c *parquetCodec) newWriter(w io.Writer, limits Limits) Writer {
	return &parquetWriter{codec: c, file: c.format.NewWriter(w, limits.Memory), text: c.buffers.Get().(*bytes.Buffer)}
}

// parquetWriter takes text that is cut anywhere, and passes on whole lines.
type parquetWriter struct {
	codec *parquetCodec
	file  *parquet.Writer
	text  *bytes.Buffer
}

func (p *parquetWriter) Write(text []byte) (int, error) {
	end := 0
	if p.text.Len()+len(text) >= linesAtOnce {
		end = bytes.LastIndexByte(text, '\n') + 1
	}
	if end > 0 {
		p.text.Write(text[:end])
		if _, err := p.text.WriteTo(p.file); err != nil {
			return 0, err
		}
	}
	p.text.Write(text[end:])
	return len(text), nil
}

func (p *parquetWriter) Close() error {
	defer p.Abort()
	if _, err := p.text.WriteTo(p.file); err != nil {
		return err
	}
	return p.file.Close()
}

func (p *parquetWriter) Abort() {
	p.file.Abort()
	p.text.Reset()
	p.codec.buffers.Put(p.text)
}
