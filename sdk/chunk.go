package sdk

import (
	"io"
	"sync"

	"google.golang.org/grpc/mem"

	pluginv1 "github.com/bucketline/bucketline/proto/bucketline/plugin/v1"
)

// shortChunk is the size below which a chunk is copied, so that it holds no whole buffer while it waits.
const shortChunk = 16 << 10

// A chunkPool is a [mem.BufferPool] for chunks. Unlike gRPC's own, it does not clear them.
type chunkPool struct{ free sync.Pool }

var chunks = chunkPool{free: sync.Pool{New: func() any { return new(make([]byte, pluginv1.ChunkSize)) }}}

func (p *chunkPool) Get(length int) *[]byte {
	buffer := p.free.Get().(*[]byte)
	*buffer = (*buffer)[:length]
	return buffer
}

func (p *chunkPool) Put(buffer *[]byte) { p.free.Put(buffer) }

// sendChunks passes all of body to send, in full chunks, which send then owns. What
// was read before an error is still sent, so that a reader can resume after it.
func sendChunks(body io.Reader, send func(chunk mem.Buffer, last bool) error) error {
	for {
		chunk, last, readErr := readChunk(body)
		if err := send(chunk, last); err != nil || last {
			return err
		}
		if readErr != nil {
			return readErr
		}
	}
}

func readChunk(body io.Reader) (_ mem.Buffer, last bool, err error) {
	buffer, filled := chunks.Get(pluginv1.ChunkSize), 0
	// io.ReadFull would hide a body's own io.ErrUnexpectedEOF.
	for filled < len(*buffer) && err == nil {
		var n int
		n, err = body.Read((*buffer)[filled:])
		filled, last = filled+n, err == io.EOF
	}
	if *buffer = (*buffer)[:filled]; filled < shortChunk {
		defer chunks.Put(buffer)
		return mem.Copy(*buffer, mem.DefaultBufferPool()), last, err
	}
	return mem.NewBuffer(buffer, &chunks), last, err
}

// A chunkReader reads the data of the frames that next receives, until next fails.
type chunkReader struct {
	frame *incoming
	next  func() error
	err   error
}

func (r *chunkReader) Read(p []byte) (int, error) {
	for r.frame.data.Remaining() == 0 {
		if r.err != nil {
			return 0, r.err
		}
		r.err = r.next()
	}
	return r.frame.data.Read(p)
}
