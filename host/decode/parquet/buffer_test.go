package parquet

import (
	"bytes"
	"testing"
)

func TestAppendShortIsAppend(t *testing.T) {
	text := []byte("abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMN")
	for capacity := range text {
		for size := range capacity + 1 {
			for room := range text {
				got := appendShort(append(make([]byte, 0, 1+room), '>'), text[:size:capacity])
				if !bytes.Equal(got, append([]byte(">"), text[:size]...)) {
					t.Fatalf("%d of %d bytes, with room for %d, give %q", size, capacity, room, got)
				}
			}
		}
	}
}
