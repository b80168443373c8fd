// Package encode turns framed events into an object's final bytes, through an
// output's preprocessors.
package encode

import (
	"cmp"
	"context"
	"io"
	"slices"
	"strconv"

	"github.com/bucketline/bucketline/host/encode/parquet"
	"github.com/bucketline/bucketline/host/wasm"
	"github.com/bucketline/bucketline/sdk/option"
)

// Options is one preprocessor of an output.
type Options struct {
	option.OneOf
	Gzip    *Gzip            `json:"gzip" doc:"Compress with gzip, as one member."`
	Zstd    *Zstd            `json:"zstd" doc:"Compress with Zstandard, as one frame."`
	Parquet *parquet.Options `json:"parquet" doc:"Write the events as a Parquet file."`
	Base64  *struct{}        `json:"base64" doc:"Decode each event's value from base64, and write the bytes unframed."`
	WASM    *wasm.Options    `json:"wasm" doc:"Pass the bytes through a WebAssembly module."`
}

// Limits bounds what one [Writer] may use.
type Limits struct {
	Memory int64
	// Context ends a module's work, and Subject names the body in its log.
	Context context.Context
	Subject string
}

// A Writer encodes one body. It ends with one call of either Close or Abort, and
// neither closes the underlying writer.
type Writer interface {
	io.WriteCloser
	// Abort drops the body. It waits for writes that are under way, so make the
	// underlying writer fail first if it can block.
	Abort()
}

// A Chain is an output's preprocessors. It is safe for concurrent use, and its
// writers share their compressors and buffers.
type Chain struct {
	filters []filter
	base64  bool
	parquet *parquet.Format
	modules []*wasm.Module
}

// A filter is a preprocessor that works on the bytes of a whole body.
type filter struct {
	newWriter func(io.Writer, Limits) Writer
	// ending, contentType and contentEncoding describe what the filter writes.
	ending, contentType, contentEncoding string
}

// New checks the order of the steps. An error's path starts with a step's index.
func New(steps []Options) (*Chain, error) {
	c := new(Chain)
	for i, step := range steps {
		switch {
		case step.Gzip != nil:
			c.filters = append(c.filters, filter{newGzipCodec(*step.Gzip).newWriter, ".gz", "application/gzip", "gzip"})
		case step.Zstd != nil:
			c.filters = append(c.filters, filter{newZstdCodec(*step.Zstd).newWriter, ".zst", "application/zstd", "zstd"})
		case step.WASM != nil:
			if err := c.addModule(*step.WASM); err != nil {
				return nil, option.Under(strconv.Itoa(i)+".wasm", err)
			}
		case i > 0:
			return nil, option.Errorf(strconv.Itoa(i), "this preprocessor works on events, so it must be the first")
		case step.Base64 != nil:
			c.base64 = true
		case step.Parquet != nil:
			var err error
			if c.parquet, err = parquet.New(*step.Parquet); err != nil {
				return nil, option.Under("0.parquet", err)
			}
			c.filters = append(c.filters, filter{parquetCodec{c.parquet}.newWriter, ".parquet", "application/vnd.apache.parquet", ""})
		}
	}
	return c, nil
}

// Base64 reports whether each event's value must pass through event.AppendBase64Decoded
// before it is written. That is left to the caller, who can reject a bad one alone.
func (c *Chain) Base64() bool { return c.base64 }

// Parquet returns the format whose checker each event must pass, or nil.
func (c *Chain) Parquet() *parquet.Format { return c.parquet }

// A Format describes a body.
type Format struct {
	// Ending is what a file's name would end in, such as ".jsonl.gz".
	Ending      string
	ContentType string
	// ContentEncoding names the compressions, where ContentType is what lies under them.
	ContentEncoding string
}

// Stored returns the format of a file that holds the encoded form of plain.
func (c *Chain) Stored(plain Format) Format {
	if c.parquet != nil {
		plain.Ending = ""
	}
	for _, f := range c.filters {
		plain = Format{Ending: plain.Ending + f.ending, ContentType: cmp.Or(f.contentType, plain.ContentType)}
	}
	return plain
}

// Sent returns the format of a request that holds the encoded form of plain.
func (c *Chain) Sent(plain Format) Format {
	for _, f := range c.filters {
		if plain.ContentEncoding != "" && f.contentEncoding != "" {
			plain.ContentEncoding += ", "
		}
		plain.ContentEncoding += f.contentEncoding
	}
	return plain
}

// NewWriter returns a writer that encodes into w, which it may call from other
// goroutines, one at a time.
func (c *Chain) NewWriter(w io.Writer, limits Limits) Writer {
	stack := &stack{Writer: w, layers: make([]Writer, len(c.filters))}
	for i, f := range slices.Backward(c.filters) {
		stack.layers[i] = f.newWriter(stack.Writer, limits)
		stack.Writer = stack.layers[i]
	}
	return stack
}

// A stack is writers that each write into the next.
type stack struct {
	io.Writer
	layers []Writer
}

func (s *stack) Close() error {
	for i, layer := range s.layers {
		if err := layer.Close(); err != nil {
			s.layers = s.layers[i+1:]
			s.Abort()
			return err
		}
	}
	return nil
}

func (s *stack) Abort() {
	for _, layer := range s.layers {
		layer.Abort()
	}
}
