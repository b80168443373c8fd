package encode

import (
	"bytes"
	"io"

	"github.com/bucketline/bucketline/host/encode/parquet"
)

type parquetCodec struct{ format *parquet.Format }

func (c parquetCodec) newWriter(w io.Writer, limits Limits) Writer {
	return &parquetWriter{Writer: c.format.NewWriter(w, limits.Memory)}
}

// parquetWriter takes text that is cut anywhere, and passes on whole lines.
type parquetWriter struct {
	*parquet.Writer
	begun bytes.Buffer // a line whose end has not come
}

func (p *parquetWriter) Write(text []byte) (int, error) {
	start, end := 0, bytes.LastIndexByte(text, '\n')+1
	if end > 0 && p.begun.Len() > 0 {
		start = bytes.IndexByte(text, '\n') + 1
		p.begun.Write(text[:start])
		if _, err := p.begun.WriteTo(p.Writer); err != nil {
			return 0, err
		}
	}
	if _, err := p.Writer.Write(text[start:end]); err != nil {
		return 0, err
	}
	p.begun.Write(text[end:])
	return len(text), nil
}

func (p *parquetWriter) Close() error {
	_, _ = p.begun.WriteTo(p.Writer) // Close repeats the error.
	return p.Writer.Close()
}
