package parquet

import (
	"bytes"
	"io"
	"math/rand/v2"
	"testing"

	"github.com/klauspost/compress/s2"
)

func TestSnappyStreamAgreesWithTheLibrary(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for _, reach := range []int{1, 10, 5000, 1 << 20} { // the last is beyond the history
		data := []byte{0}
		for len(data) < 1<<20 {
			for range random.IntN(1 << random.IntN(12)) {
				data = append(data, byte(random.Uint32()))
			}
			distance := 1 + random.IntN(min(reach, len(data)))
			for range random.IntN(300) {
				data = append(data, data[len(data)-distance])
			}
		}
		stored := s2.EncodeSnappyBetter(nil, data)
		got, err := io.ReadAll(newSnappyStream(io.NewSectionReader(bytes.NewReader(stored), 0, int64(len(stored))), len(data)))
		if err != nil || !bytes.Equal(got, data) {
			t.Errorf("copies from up to %d back: got %d of %d bytes, or others; error %v", reach, len(got), len(data), err)
		}
	}
}
