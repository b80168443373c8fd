package event

import (
	"bytes"
	"testing"
)

func TestIsPlainSeesEveryByteInEveryPlace(t *testing.T) {
	for size := range 26 {
		for at := range size {
			for c := range 256 {
				text := bytes.Repeat([]byte("a"), size)
				text[at] = byte(c)
				if want := c >= ' ' && c < 0x80 && c != '"' && c != '\\'; IsPlain(text) != want {
					t.Fatalf("IsPlain(%q) is not %v", text, want)
				}
			}
		}
	}
}
