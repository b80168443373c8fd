package decode

import (
	"bufio"
	"io"
	"sync"
)

const (
	inputBufferSize = 32 << 10
	// magicSize is as much of a stream as it takes to tell its format.
	magicSize = 1 << 10
)

// An input is the buffered bytes of one layer of an object.
type input struct {
	// buffered is handed to decompressors as it is: the inflater has code of its own for this type.
	buffered *bufio.Reader
	source   meter
}

// A meter counts what is read, stops when the context ends, and repeats its first error,
// which looking ahead would otherwise use up.
type meter struct {
	reader io.Reader
	object *object
	count  int64
	err    error
}

func (m *meter) Read(p []byte) (n int, _ error) {
	if m.err == nil {
		m.err = m.object.excuse(m.object.ctx.Err())
	}
	if m.err == nil {
		n, m.err = m.reader.Read(p)
		m.count += int64(n)
	}
	return n, m.err
}

func (o *object) openInput(r io.Reader) *input {
	in, pooled := o.inputs.Get().(*input)
	if !pooled {
		in = &input{buffered: bufio.NewReaderSize(nil, inputBufferSize)}
	}
	in.source = meter{reader: r, object: o}
	in.buffered.Reset(&in.source)
	return in
}

func (o *object) closeInput(in *input) {
	in.source = meter{}
	o.inputs.Put(in)
}

// Read goes past the buffer once that is empty, which saves a copy.
func (in *input) Read(p []byte) (int, error) {
	if in.buffered.Buffered() == 0 {
		return in.source.Read(p)
	}
	return in.buffered.Read(p)
}

// copyBuffers are large enough to pass by the buffers on the way to a sink.
var copyBuffers = sync.Pool{New: func() any { return new([256 << 10]byte) }}

func (in *input) copyTo(w io.Writer) error {
	buffer := copyBuffers.Get().(*[256 << 10]byte)
	defer copyBuffers.Put(buffer)
	_, err := io.CopyBuffer(w, in, buffer[:])
	return err
}

// peek returns the next n bytes, or all that are left.
func (in *input) peek(n int) ([]byte, error) {
	head, err := in.buffered.Peek(n)
	if err == io.EOF {
		err = nil
	}
	return head, err
}

// offset is the number of bytes consumed.
func (in *input) offset() int64 { return in.source.count - int64(in.buffered.Buffered()) }
