package sdk

import (
	"errors"
	"io"
	"sync"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	pluginv1 "github.com/bucketline/bucketline/proto/bucketline/plugin/v1"
)

var classCodes = map[Class]codes.Code{
	ErrConfig:      codes.InvalidArgument,
	ErrData:        codes.DataLoss,
	ErrGone:        codes.NotFound,
	ErrDenied:      codes.PermissionDenied,
	ErrExists:      codes.AlreadyExists,
	ErrUnsupported: codes.Unimplemented,
}

func errorToWire(err error) error {
	if err == nil {
		return nil
	}
	code := codes.Unavailable
	if class, _ := errors.AsType[Class](err); classCodes[class] != codes.OK {
		code = classCodes[class]
	}
	return status.Error(code, err.Error())
}

func errorFromWire(err error) error {
	wire, ok := status.FromError(err)
	if err == nil || !ok {
		return err
	}
	for class, code := range classCodes {
		if code == wire.Code() {
			return class.Errorf("%s", wire.Message())
		}
	}
	return errors.New(wire.Message())
}

func (o Object) toWire() *pluginv1.Object {
	wire := &pluginv1.Object{
		Key: o.Key, Size: o.Size, Etag: o.ETag, Version: o.Version, Folder: o.Folder,
		ContentType: o.ContentType, Metadata: o.Metadata, Tags: o.Tags,
	}
	if !o.Modified.IsZero() {
		wire.ModifiedUnixNano = o.Modified.UnixNano()
	}
	return wire
}

func objectFromWire(wire *pluginv1.Object) Object {
	o := Object{
		Key: wire.GetKey(), Size: wire.GetSize(), ETag: wire.GetEtag(), Version: wire.GetVersion(), Folder: wire.GetFolder(),
		ContentType: wire.GetContentType(), Metadata: wire.GetMetadata(), Tags: wire.GetTags(),
	}
	if nanos := wire.GetModifiedUnixNano(); nanos != 0 {
		o.Modified = time.Unix(0, nanos).UTC()
	}
	return o
}

func (t Target) toWire() *pluginv1.Target {
	return &pluginv1.Target{
		Key: t.Key, WriteId: t.WriteID, Unique: t.Unique, Overwrite: t.Overwrite, SizeLimit: t.SizeLimit,
		ContentType: t.ContentType, ContentEncoding: t.ContentEncoding, Metadata: t.Metadata, Values: t.Values,
	}
}

func targetFromWire(wire *pluginv1.Target) Target {
	return Target{
		Key: wire.GetKey(), WriteID: wire.GetWriteId(), Unique: wire.GetUnique(), Overwrite: wire.GetOverwrite(),
		SizeLimit: wire.GetSizeLimit(), ContentType: wire.GetContentType(), ContentEncoding: wire.GetContentEncoding(),
		Metadata: wire.GetMetadata(), Values: wire.GetValues(),
	}
}

func (l Location) toWire() *pluginv1.Location {
	return &pluginv1.Location{Url: l.URL, Server: l.Server, Name: l.Name, Exact: l.Exact, Version: l.Version}
}

func locationFromWire(wire *pluginv1.Location) Location {
	return Location{URL: wire.GetUrl(), Server: wire.GetServer(), Name: wire.GetName(), Exact: wire.GetExact(), Version: wire.GetVersion()}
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
