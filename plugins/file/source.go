package file

import (
	"context"
	"io"
	"io/fs"
	"mime"
	"os"
	"path"
	"strconv"
	"syscall"

	"github.com/bucketline/bucketline/sdk"
)

// A source lists and reads the files below a folder.
type source struct{ folder }

func openSource(_ context.Context, c Config) (source, error) { return source{folder(c.Path)}, nil }

func describe(key string, info fs.FileInfo) sdk.Object {
	return sdk.Object{Key: key, Size: info.Size(), ETag: strconv.FormatInt(info.ModTime().UnixNano(), 10), Modified: info.ModTime()}
}

// openFile opens the regular file at a key.
func (s source) openFile(key string) (*os.File, fs.FileInfo, error) {
	root, err := s.open()
	if err != nil {
		return nil, nil, err
	}
	defer root.Close()
	name := nameOf(key)
	if !isPath(name) || isStaged(name) {
		return nil, nil, sdk.ErrGone.Errorf("%q is not the name of a file in %s", key, s.folder)
	}
	// Without O_NONBLOCK, opening a named pipe would wait for a writer.
	file, err := root.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, nil, s.explain("read", name, err)
	}
	info, err := file.Stat()
	switch {
	case err != nil:
		err = s.explain("read", name, err)
	case !info.Mode().IsRegular():
		err = sdk.ErrGone.Errorf("%s is not a regular file", s.join(name))
	default:
		return file, info, nil
	}
	file.Close()
	return nil, nil, err
}

// Stat implements [sdk.Stater].
func (s source) Stat(_ context.Context, query sdk.StatQuery) (sdk.Object, error) {
	file, info, err := s.openFile(query.Key)
	if err != nil {
		return sdk.Object{}, err
	}
	object := describe(query.Key, info)
	object.ContentType = mime.TypeByExtension(path.Ext(query.Key))
	return object, file.Close()
}

// Read implements [sdk.Source].
func (s source) Read(_ context.Context, object sdk.Object, offset int64) (io.ReadCloser, error) {
	file, _, err := s.openFile(object.Key)
	if err != nil {
		return nil, err
	}
	r := &pinnedFile{s.folder, object, file, io.NewSectionReader(file, offset, max(object.Size-offset, 0))}
	if err := r.unchanged(); err != nil {
		file.Close()
		return nil, err
	}
	return r, nil
}

// A pinnedFile gives only bytes of the file as it was listed.
type pinnedFile struct {
	folder folder
	listed sdk.Object
	file   *os.File
	rest   io.Reader
}

// Read checks after each piece, so that a rewritten file is never taken for a corrupt one.
func (p *pinnedFile) Read(dst []byte) (int, error) {
	n, err := p.rest.Read(dst)
	if err != nil && err != io.EOF {
		return 0, p.folder.explain("read", nameOf(p.listed.Key), err)
	}
	if err := p.unchanged(); err != nil {
		return 0, err
	}
	return n, err
}

func (p *pinnedFile) unchanged() error {
	info, err := p.file.Stat()
	if err != nil {
		return p.folder.explain("read", nameOf(p.listed.Key), err)
	}
	if now := describe(p.listed.Key, info); now.ETag != p.listed.ETag || now.Size != p.listed.Size {
		return sdk.ErrGone.Errorf("%s changed after it was listed", p.folder.join(nameOf(p.listed.Key)))
	}
	return nil
}

func (p *pinnedFile) Close() error { return p.file.Close() }
