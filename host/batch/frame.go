package batch

import (
	"bytes"

	"github.com/bucketline/bucketline/host/encode"
	"github.com/bucketline/bucketline/host/event"
	"github.com/bucketline/bucketline/sdk/option"
)

// A frame is what stands around each event and around each batch.
type frame struct {
	before, after string
	// length says that before is a placeholder for the event's length.
	length bool
	// array says that a batch is a JSON array. Its first event's comma is left out.
	array bool
	// lines says that a header and a footer are lines of their own.
	lines bool
	// finalNewline ends an array, so that the next one on a stream starts a line.
	finalNewline   bool
	header, footer *event.Template
	// These say which numbers the header and the footer hold.
	usesBatch, usesSchema bool
}

func (l *Layout) newFrame() (frame, error) {
	o := l.options
	f := frame{header: o.Batch.Header, footer: o.Batch.Footer}
	switch {
	case l.sink.Kind == Events || l.Deletes() || l.chain.Base64():
	case o.Batch.WrapAsJSON:
		f.before, f.array = ",", true
		f.finalNewline = l.sink.Kind == Stream && o.Framing == framingNewline
	case o.Framing == framingLength:
		f.before, f.length = "0000000000", true
	case o.Framing == framingNewline:
		f.after, f.lines = "\n", true
	}

	for i, template := range []*event.Template{f.header, f.footer} {
		if template == nil {
			continue
		}
		path, uses := []string{"batch.header", "batch.footer"}[i], template.Uses()
		if uses.Fields {
			return f, option.Errorf(path, "a batch holds many events, so this cannot take a field from one; write $${ for a literal ${")
		}
		if err := l.checkUses(path, uses); err != nil {
			return f, err
		}
		f.usesBatch, f.usesSchema = f.usesBatch || uses.Batch, f.usesSchema || uses.Schema
	}
	return f, nil
}

// close ends the event that began at start, with f.before.
func (f *frame) close(data []byte, start int) []byte {
	if f.length {
		digits := data[start:][:len(f.before)]
		putDigits(digits, len(data)-start-len(digits))
	}
	return append(data, f.after...)
}

// putDigits fills dst with n, padded with zeros.
func putDigits(dst []byte, n int) {
	for i := len(dst) - 1; i >= 0; i-- {
		dst[i] = '0' + byte(n%10)
		n /= 10
	}
}

// edges returns what goes before a batch's first event and after its last.
func (f *frame) edges(vars *event.Vars) (head, tail []byte, err error) {
	if head, err = f.appendEdge(nil, f.header, vars); err != nil {
		return nil, nil, err
	}
	if f.array {
		head, tail = append(head, '['), []byte{']'}
	}
	if tail, err = f.appendEdge(tail, f.footer, vars); err != nil {
		return nil, nil, err
	}
	if f.finalNewline {
		tail = endLine(tail)
	}
	return head, tail, nil
}

func (f *frame) appendEdge(dst []byte, edge *event.Template, vars *event.Vars) ([]byte, error) {
	if edge == nil {
		return dst, nil
	}
	dst, err := edge.Append(dst, nil, vars)
	if f.lines {
		dst = endLine(dst)
	}
	return dst, err
}

func endLine(text []byte) []byte {
	if len(text) == 0 || bytes.HasSuffix(text, []byte("\n")) {
		return text
	}
	return append(text, '\n')
}

// plainFormat describes a body before its preprocessors.
func (l *Layout) plainFormat() encode.Format {
	switch o := l.options; {
	case l.sink.Binary:
		return encode.Format{ContentType: "application/octet-stream"}
	case l.chain.Base64() || l.frame.length:
		return encode.Format{Ending: ".bin", ContentType: "application/octet-stream"}
	case o.InputField != nil && !l.frame.array:
		return encode.Format{Ending: ".txt", ContentType: "text/plain; charset=utf-8"}
	case l.frame.array || o.Framing == framingNone:
		return encode.Format{Ending: ".json", ContentType: "application/json"}
	default:
		return encode.Format{Ending: ".jsonl", ContentType: "application/x-ndjson"}
	}
}
