package sdk

import (
	"io"
	"sync"

	"google.golang.org/grpc/experimental"
	"google.golang.org/grpc/mem"

	pluginv1 "github.com/bucketline/bucketline/proto/bucketline/plugin/v1"
)

// gRPC has no buffer between 32 KiB and 1 MiB, so it would hold and clear a whole
// megabyte for each chunk. It takes another pool only during initialisation.
func init() {
	experimental.SetDefaultBufferPool(mem.NewTieredBufferPool(256, 4<<10, 16<<10, 64<<10, 256<<10, 1<<20))
}

var chunks = sync.Pool{New: func() any { return new([pluginv1.ChunkSize]byte) }}

// sendChunks passes all of body to send, in full chunks. What was read before an
// error is still sent, so that a reader can resume after it.
func sendChunks(body io.Reader, send func(chunk []byte, last bool) error) error {
	buffer := chunks.Get().(*[pluginv1.ChunkSize]byte)
	defer chunks.Put(buffer)
	for {
		// io.ReadFull would hide a body's own io.ErrUnexpectedEOF.
		var filled int
		var readErr error
		for filled < len(buffer) && readErr == nil {
			var n int
			n, readErr = body.Read(buffer[filled:])
			filled += n
		}
		last := readErr == io.EOF
		if err := send(buffer[:filled], last); err != nil || last {
			return err
		}
		if readErr != nil {
			return readErr
		}
	}
}

// A chunkReader reads the chunks that next returns, until next fails.
type chunkReader struct {
	next  func() ([]byte, error)
	chunk []byte
	err   error
}

func (r *chunkReader) Read(p []byte) (int, error) {
	for len(r.chunk) == 0 {
		if r.err != nil {
			return 0, r.err
		}
		r.chunk, r.err = r.next()
	}
	n := copy(p, r.chunk)
	r.chunk = r.chunk[n:]
	return n, nil
}
