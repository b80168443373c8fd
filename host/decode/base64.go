package decode

import (
	"bytes"
	"encoding/base64"
	"errors"
	"io"
)

// A base64Reader gives its source's bytes in base64, on one line.
type base64Reader struct {
	source  io.Reader
	encoder io.WriteCloser
	encoded bytes.Buffer
	err     error
}

func newBase64Reader(source io.Reader) *base64Reader {
	r := &base64Reader{source: source}
	r.encoder = base64.NewEncoder(base64.StdEncoding, &r.encoded)
	return r
}

func (r *base64Reader) Read(p []byte) (int, error) {
	for r.encoded.Len() == 0 {
		if r.err != nil {
			return 0, r.err
		}
		// Only the source can fail: the encoder writes to memory.
		if _, r.err = io.CopyN(r.encoder, r.source, inputBufferSize); errors.Is(r.err, io.EOF) {
			_ = r.encoder.Close()
		}
	}
	return r.encoded.Read(p)
}
