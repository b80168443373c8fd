package encode_test

import (
	"bytes"
	"compress/gzip"
	"errors"
	"io"
	"math/rand/v2"
	"testing"

	"github.com/klauspost/compress/zstd"
	"go.uber.org/goleak"

	"github.com/bucketline/bucketline/host/encode"
	"github.com/bucketline/bucketline/internal/corpus"
	"github.com/bucketline/bucketline/sdk/option"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

var limits = encode.Limits{Memory: 8 << 20}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func newChain(t testing.TB, steps string) *encode.Chain {
	t.Helper()
	options, err := option.Decode[struct {
		Steps []encode.Options `json:"steps"`
	}]([]byte(`{"steps":[` + steps + `]}`))
	must(t, err)
	chain, err := encode.New(options.Steps)
	must(t, err)
	return chain
}

// encoded writes text in pieces of any size.
func encoded(t testing.TB, chain *encode.Chain, text []byte) []byte {
	random := rand.New(rand.NewPCG(1, uint64(len(text))))
	var out bytes.Buffer
	w := chain.NewWriter(&out, limits)
	for len(text) > 0 {
		n, err := w.Write(text[:min(len(text), random.IntN(1<<random.IntN(21)))])
		must(t, err)
		text = text[n:]
	}
	must(t, w.Close())
	return out.Bytes()
}

func gunzipOneMember(t *testing.T, packed []byte) []byte {
	source := bytes.NewReader(packed)
	reader, err := gzip.NewReader(source)
	must(t, err)
	reader.Multistream(false)
	text, err := io.ReadAll(reader)
	must(t, err)
	if source.Len() > 0 {
		t.Fatalf("%d bytes follow the first member", source.Len())
	}
	return text
}

func unzstd(t *testing.T, packed []byte) []byte {
	var header zstd.Header
	must(t, header.Decode(packed))
	reader, err := zstd.NewReader(nil)
	must(t, err)
	defer reader.Close()
	text, err := reader.DecodeAll(packed, nil)
	must(t, err)
	return text
}

func TestRoundTrips(t *testing.T) {
	const block = 8 * 65535
	logs := corpus.WebLogs(1, 0, 8000)
	for steps, decode := range map[string]func(*testing.T, []byte) []byte{
		`"gzip"`:               gunzipOneMember,
		`{"gzip":{"level":1}}`: gunzipOneMember,
		`{"gzip":{"level":7}}`: gunzipOneMember,
		`"zstd"`:               unzstd,
		`"zstd","gzip"`:        func(t *testing.T, packed []byte) []byte { return unzstd(t, gunzipOneMember(t, packed)) },
	} {
		chain := newChain(t, steps)
		for _, size := range []int{0, 1, block - 1, block, block + 1, 2 * block, len(logs), 100} {
			if !bytes.Equal(decode(t, encoded(t, chain, logs[:size])), logs[:size]) {
				t.Errorf("%s changes a text of %d bytes", steps, size)
			}
		}
	}
}

func TestDefaultGzipIsNearTheUsualLevelInSize(t *testing.T) {
	logs := corpus.WebLogs(1, 0, 8000)
	var usual bytes.Buffer
	w := gzip.NewWriter(&usual)
	_, err := w.Write(logs)
	must(t, errors.Join(err, w.Close()))
	if size := len(encoded(t, newChain(t, `"gzip"`), logs)); size > usual.Len()*11/10 {
		t.Errorf("%d bytes, against %d from the standard library", size, usual.Len())
	}
}

func TestAWriteErrorComesBackAndSpoilsNoLaterBody(t *testing.T) {
	logs, full := corpus.WebLogs(1, 0, 8000), errors.New("disk full")
	for steps, decode := range map[string]func(*testing.T, []byte) []byte{`"gzip"`: gunzipOneMember, `"zstd"`: unzstd} {
		chain := newChain(t, steps)
		reader, writer := io.Pipe()
		reader.CloseWithError(full)
		w := chain.NewWriter(writer, limits)
		_, err := w.Write(logs)
		if err == nil {
			err = w.Close()
		} else {
			w.Abort()
		}
		if !errors.Is(err, full) {
			t.Errorf("%s: got %v", steps, err)
		}
		if !bytes.Equal(decode(t, encoded(t, chain, logs)), logs) {
			t.Errorf("%s: the next body is wrong", steps)
		}
	}
}

func BenchmarkChain(b *testing.B) {
	for _, steps := range []string{"gzip", "zstd"} {
		for name, events := range map[string]int{"large": 40_000, "tiny": 20} {
			chain, logs := newChain(b, `"`+steps+`"`), corpus.WebLogs(1, 0, events)
			b.Run(steps+"/"+name, func(b *testing.B) {
				b.SetBytes(int64(len(logs)))
				b.ReportAllocs()
				for b.Loop() {
					w := chain.NewWriter(io.Discard, limits)
					_, err := w.Write(logs)
					must(b, errors.Join(err, w.Close()))
				}
			})
		}
	}
}
