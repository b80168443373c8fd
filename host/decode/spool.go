package decode

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"sync"

	"github.com/bucketline/bucketline/host/scratch"
)

// maxSpoolInMemory is the size past which a spool goes to disk. It leaves the room
// that a bytes.Buffer wants for its last read, so that 4 MiB are not doubled.
const maxSpoolInMemory = 4<<20 - bytes.MinRead

var spoolBuffers = sync.Pool{New: func() any { return new(bytes.Buffer) }}

// withSpool gives use all of in at once, for formats that are read from their end.
func (o *object) withSpool(in *input, use func(file io.ReaderAt, size int64) error) error {
	buffer := spoolBuffers.Get().(*bytes.Buffer)
	defer spoolBuffers.Put(buffer)
	buffer.Reset()
	if _, err := io.Copy(buffer, io.LimitReader(in, maxSpoolInMemory)); err != nil {
		return err
	}
	head := buffer.Bytes()
	if len(head) < maxSpoolInMemory {
		return use(bytes.NewReader(head), int64(len(head)))
	}
	file, err := scratch.Create()
	if err != nil {
		return o.diskFault(err)
	}
	defer file.Close()
	spool := spoolFile{file, o}
	size, err := io.Copy(spool, io.MultiReader(bytes.NewReader(head), in))
	if err != nil {
		return err
	}
	return use(spool, size)
}

// A spoolFile is a file whose errors are not the object's doing.
type spoolFile struct {
	file   *scratch.File
	object *object
}

func (s spoolFile) Write(p []byte) (int, error) {
	n, err := s.file.Write(p)
	return n, s.object.diskFault(err)
}

func (s spoolFile) ReadAt(p []byte, offset int64) (int, error) {
	// The system refuses an offset far out of range, which would look like a fault of the disk.
	const beyondAnyFile = 1 << 60
	if offset < 0 || offset > beyondAnyFile {
		return 0, io.EOF
	}
	n, err := s.file.ReadAt(p, offset)
	return n, s.object.diskFault(err)
}

func (o *object) diskFault(err error) error {
	if err == nil || errors.Is(err, io.EOF) {
		return err
	}
	return o.excuse(fmt.Errorf("cannot keep the object in a temporary file: %w", err))
}
