package action

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"unicode/utf8"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zlib"
	"github.com/klauspost/compress/zstd"

	"github.com/bucketline/bucketline/host/event"
	"github.com/bucketline/bucketline/sdk/option"
)

// Decode undoes base64, and then any compression.
type Decode struct {
	InputField  event.Path  `json:"input-field" required:"true" doc:"The field that holds base64: standard or URL-safe, padded or not. gzip, zstd and zlib inside it are found by their first bytes."`
	OutputField event.Path  `json:"output-field" doc:"Where the text goes. By default it replaces the input."`
	MaxSize     option.Size `json:"max-size" default:"16MiB" min:"1" max:"128MiB" doc:"The most that the field may decompress to."`
	Common
}

const maxLayers = 4

var (
	errNotBase64 = errors.New("is not base64")
	errNotText   = errors.New("does not decode to UTF-8 text")
	errDamaged   = errors.New("holds compressed data that is damaged or cut short")
	errLayers    = fmt.Errorf("is compressed more than %d times over", maxLayers)
)

func (d *Decode) compile() (action, error) {
	return d, errors.Join(single("input-field", d.InputField), single("output-field", d.OutputField))
}

func (d *Decode) apply(e *event.Event, w *workspace) error {
	source, err := input(e, d.InputField, event.String)
	if err != nil {
		return err
	}
	if err := d.decode(bytes.TrimSpace(source.Text()), w); err != nil {
		return fmt.Errorf("%s %w", d.InputField, err)
	}
	w.json = event.AppendString(w.json[:0], w.text)
	return e.Set(orElse(d.OutputField, d.InputField), w.json)
}

// decode leaves the text in w.text.
func (d *Decode) decode(encoded []byte, w *workspace) (err error) {
	if w.text, err = event.AppendBase64Decoded(w.text[:0], encoded); err != nil {
		return errNotBase64
	}
	for layer := 0; ; layer++ {
		plain, err := w.inflater.open(w.text)
		switch {
		case err != nil:
			return errDamaged
		case plain == nil && !utf8.Valid(w.text):
			return errNotText
		case plain == nil:
			return nil
		case layer == maxLayers:
			return errLayers
		}
		out := bytes.NewBuffer(w.json[:0])
		size, err := out.ReadFrom(io.LimitReader(plain, int64(d.MaxSize)+1))
		w.text, w.json = out.Bytes(), w.text
		if size > int64(d.MaxSize) {
			return fmt.Errorf("decompresses to more than max-size, %s", d.MaxSize)
		}
		if err != nil {
			return errDamaged
		}
	}
}

// An inflater keeps its decompressors from one event to the next, since making
// one costs more than using it on a small field.
type inflater struct {
	source bytes.Reader
	gzip   gzip.Reader
	zlib   io.Reader
	zstd   *zstd.Decoder
}

// maxZstdWindow bounds what a few bytes of header can make us allocate. It covers
// every level short of zstd's --ultra and --long.
const maxZstdWindow = 16 << 20

// open returns nil if the data is not compressed.
func (f *inflater) open(data []byte) (_ io.Reader, err error) {
	f.source.Reset(data)
	switch magic := string(data[:min(len(data), 2)]); {
	case magic == "\x1f\x8b":
		return &f.gzip, f.gzip.Reset(&f.source)
	case magic == "\x78\x01" || magic == "\x78\x9c" || (magic == "\x78\x5e" || magic == "\x78\xda") && !utf8.Valid(data):
		if used, ok := f.zlib.(zlib.Resetter); ok {
			return f.zlib, used.Reset(&f.source, nil)
		}
		f.zlib, err = zlib.NewReader(&f.source)
		return f.zlib, err
	case bytes.HasPrefix(data, []byte("\x28\xb5\x2f\xfd")):
		if f.zstd != nil {
			return f.zstd, f.zstd.Reset(&f.source)
		}
		// With a concurrency of one it starts no goroutine, and so needs no Close.
		f.zstd, err = zstd.NewReader(&f.source, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(maxZstdWindow))
		return f.zstd, err
	}
	return nil, nil
}
