package decode

import (
	"io"
)

// maxLayers bounds compression and archives inside each other. Firehose gets to two.
const maxLayers = 8

// A layer is an object, or what is inside it, with the preprocessors that it has yet to pass.
type layer struct {
	name  string
	steps []Preprocessor
	depth int
}

// preprocess takes r through the layer's steps and reads the payload that comes out.
func (o *object) preprocess(r io.Reader, l layer) error {
	in := o.openInput(r)
	defer o.closeInput(in)
	head, err := in.peek(magicSize)
	if err != nil || len(head) == 0 {
		return err
	}
	for ; len(l.steps) > 0; l.steps = l.steps[1:] {
		step, rest := l.steps[0], layer{l.name, l.steps[1:], l.depth}
		var found format
		switch {
		case step.Base64 != nil: // a filter from bytes to bytes
			rest.name = "" // its ending no longer tells what the bytes are
			o.explain("base64")
			return o.preprocess(newBase64Reader(in), rest)
		case step.WASM != nil:
			o.explain("wasm")
			return o.readModule(step.module, in, rest)
		case step.Auto != nil:
			found = formatByMagic(l.name, head)
		case step.Extension != nil:
			found = formatByEnding(l.name)
		default:
			return o.peel(step.format(), in, rest)
		}
		// Parquet gives events, so it is left whole for whatever wants bytes.
		wantsBytes := o.copyTo != nil || len(rest.steps) > 0
		if found.readable() && (found != formatParquet || !wantsBytes) {
			return o.peel(found, in, l) // the same step looks again at what is inside
		}
	}
	if o.copyTo != nil {
		return in.copyTo(o.copyTo)
	}
	return o.readPayload(in, l.name)
}

// format is what a preprocessor that names a format undoes.
func (p Preprocessor) format() format {
	switch {
	case p.Gzip != nil:
		return formatGzip
	case p.Zstd != nil:
		return formatZstd
	case p.Bzip2 != nil:
		return formatBzip2
	case p.Zip != nil:
		return formatZip
	default:
		return formatParquet
	}
}

// peel undoes format f, and goes on with what is inside.
func (o *object) peel(f format, in *input, l layer) error {
	head, err := in.peek(magicSize)
	if err != nil {
		return err
	}
	switch actual := formatByMagic(l.name, head); {
	case actual == f:
	case actual == "":
		return broken("the object is not %s data, as its preprocessor expects; the auto preprocessor goes by the bytes", f)
	case actual.readable():
		return broken("the object is %s data, not %s as its preprocessor expects; the auto preprocessor goes by the bytes", actual, f)
	default:
		return unreadable(actual)
	}
	o.explain(string(f))
	if f == formatParquet {
		return o.readParquet(in)
	}
	if l.depth == maxLayers {
		return broken("the object has more than %d layers of compression", maxLayers)
	}
	inner := layer{innerName(l.name, f), l.steps, l.depth + 1}
	switch f {
	case formatGzip:
		return o.readGzip(in, inner)
	case formatZstd:
		return o.readZstd(in, inner)
	case formatBzip2:
		return o.readBzip2(in, inner)
	default:
		return o.readZip(in, inner)
	}
}
