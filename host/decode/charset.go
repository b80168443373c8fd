package decode

import (
	"bytes"
	"io"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/encoding/unicode/utf32"
	"golang.org/x/text/transform"
)

// A charset is an encoding of text, with its name.
type charset struct {
	name     string
	encoding encoding.Encoding
}

func charsetNamed(name string) (charset, bool) {
	e, err := htmlindex.Get(name)
	return charset{name, e}, err == nil && e != encoding.Replacement
}

var byteOrderMarks = []struct {
	mark    string
	charset charset
}{
	{"\xef\xbb\xbf", charset{"UTF-8", unicode.UTF8}},
	{"\xff\xfe\x00\x00", charset{"UTF-32", utf32.UTF32(utf32.LittleEndian, utf32.IgnoreBOM)}},
	{"\x00\x00\xfe\xff", charset{"UTF-32", utf32.UTF32(utf32.BigEndian, utf32.IgnoreBOM)}},
	{"\xff\xfe", charset{"UTF-16", unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM)}},
	{"\xfe\xff", charset{"UTF-16", unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM)}},
}

// forText returns the charset of the text that starts with head, and the length of its byte-order mark.
func (c charset) forText(head []byte) (charset, int) {
	for _, known := range byteOrderMarks {
		if bytes.HasPrefix(head, []byte(known.mark)) {
			return known.charset, len(known.mark)
		}
	}
	return c, 0
}

func (c charset) isUTF8() bool { return c.encoding == unicode.UTF8 }

// invalidText is the reason to reject a record that has bytes which the charset does not allow.
func (c charset) invalidText() string {
	return "the record is not valid " + c.name + "; set encoding to the one that the object was saved in"
}

// toUTF8 transcodes r. Bytes that are invalid in the charset come out as bytes that are invalid in UTF-8.
func (c charset) toUTF8(r io.Reader) io.Reader {
	if c.isUTF8() {
		return r
	}
	// Most encodings cannot spell it, and give an error.
	spelt, _ := c.encoding.NewEncoder().Bytes([]byte(replacement))
	return transform.NewReader(r, strictDecoder{c.encoding.NewDecoder(), spelt})
}

const (
	// replacement is what the library's decoders write, silently, for invalid bytes.
	replacement = "\uFFFD"
	notUTF8     = "\xff\xff\xff"
)

// A strictDecoder spoils each replacement character that was not in the source.
type strictDecoder struct {
	transform.Transformer
	// spelt is the replacement character in the source's encoding, if that has it.
	spelt []byte
}

func (s strictDecoder) Transform(dst, src []byte, atEOF bool) (nDst, nSrc int, err error) {
	nDst, nSrc, err = s.Transformer.Transform(dst, src, atEOF)
	for text := dst[:nDst]; ; {
		before := bytes.Index(text, []byte(replacement))
		if before < 0 {
			return nDst, nSrc, err
		}
		found, genuine := text[before:before+len(replacement)], false
		if len(s.spelt) > 0 {
			// These encodings have no state, so decoding up to here again finds the place in src.
			_, n, _ := s.Transformer.Transform(text[:before], src, atEOF)
			genuine = bytes.HasPrefix(src[n:], s.spelt)
			_, width, _ := s.Transformer.Transform(found, src[n:], atEOF)
			src = src[n+width:]
		}
		if !genuine {
			copy(found, notUTF8)
		}
		text = text[before+len(replacement):]
	}
}
