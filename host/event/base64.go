package event

import (
	"bytes"
	"encoding/base64"
)

// AppendBase64Decoded appends the bytes that text stands for. It takes the standard
// and the URL alphabet, with or without padding and line breaks.
func AppendBase64Decoded(dst, text []byte) ([]byte, error) {
	text = bytes.TrimRight(text, "=\r\n")
	if bytes.IndexByte(text, '-') >= 0 || bytes.IndexByte(text, '_') >= 0 {
		return base64.RawURLEncoding.AppendDecode(dst, text)
	}
	return base64.RawStdEncoding.AppendDecode(dst, text)
}
