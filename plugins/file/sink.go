package file

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/bucketline/bucketline/sdk"
)

// maxNameBytes is the longest name of one file or folder on the common file systems.
const maxNameBytes = 255

// A sink stages a body as a hidden file, and publishes it by giving it its name.
type sink struct{ folder }

func openSink(_ context.Context, c Config) (sink, error) { return sink{folder(c.Path)}, nil }

// create opens the folder, making it if need be.
func (s sink) create() (*os.Root, error) {
	if err := os.MkdirAll(string(s.folder), 0o777); err != nil {
		return nil, sdk.ErrConfig.Errorf("cannot create folder %s: %v", s.folder, cause(err))
	}
	return s.open()
}

// Stage implements [sdk.Stager].
func (s sink) Stage(_ context.Context, target sdk.Target, body io.Reader) (sdk.Receipt, error) {
	root, err := s.create()
	if err != nil {
		return nil, err
	}
	defer root.Close()
	if err := s.checkFree(root, target); err != nil {
		return nil, err
	}
	staged := stagedName(target.WriteID)
	receipt, err := write(root, staged, body)
	if err == nil {
		return receipt, nil
	}
	_ = root.Remove(staged) // If this fails too, the host's Discard is the next chance.
	if _, ours := errors.AsType[*fs.PathError](err); ours {
		return nil, s.explain("write", nameOf(target.Key), err)
	}
	return nil, err
}

// checkFree finds before the commit whatever would keep the target from being published.
func (s sink) checkFree(root *os.Root, target sdk.Target) error {
	name := nameOf(target.Key)
	if !isPath(name) || isStaged(name) {
		return sdk.ErrData.Errorf("%q cannot be a file in %s: a key must not start or end with / or hold an empty, . or .. part", target.Key, s.folder)
	}
	if slices.ContainsFunc(strings.Split(name, "/"), func(part string) bool { return len(part) > maxNameBytes }) {
		return sdk.ErrData.Errorf("cannot write %s: a part of its name has over %d bytes", s.join(name), maxNameBytes)
	}
	info, err := root.Lstat(name)
	switch {
	case errors.Is(err, syscall.ENOTDIR):
		return sdk.ErrData.Errorf("cannot write %s: a file has the name of one of its folders", s.join(name))
	case missing(err):
		return nil
	case err != nil:
		return s.explain("write", name, err)
	case info.IsDir():
		return sdk.ErrData.Errorf("cannot write %s: a folder has that name", s.join(name))
	case !target.Overwrite:
		return s.taken(name)
	}
	return nil
}

// write stores a body so that it outlasts a power cut.
func write(root *os.Root, name string, body io.Reader) (sdk.Receipt, error) {
	file, err := root.Create(name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	if _, err := io.Copy(file, body); err != nil {
		return nil, err
	}
	// The kernel's own stamps are too coarse to tell two writes apart. Where the
	// time cannot be set, they have to do.
	_ = root.Chtimes(name, time.Time{}, time.Now())
	if err := file.Sync(); err != nil {
		return nil, err
	}
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	return receiptOf(info), syncFolders(root, name)
}

// receiptOf identifies a body under any name: its size and time outlast the publishing.
func receiptOf(info fs.FileInfo) sdk.Receipt {
	return fmt.Appendf(nil, "%d %d", info.Size(), info.ModTime().UnixNano())
}

// syncFolders makes a file's name durable, and those of the folders above it.
func syncFolders(root *os.Root, name string) error {
	// Windows cannot sync a folder.
	for name != "." && runtime.GOOS != "windows" {
		name = path.Dir(name)
		dir, err := root.Open(name)
		if err != nil {
			return err
		}
		err = dir.Sync()
		dir.Close()
		if err != nil {
			return err
		}
	}
	return nil
}

// Publish implements [sdk.Stager].
func (s sink) Publish(_ context.Context, target sdk.Target, receipt sdk.Receipt) error {
	root, err := s.create()
	if err != nil {
		return err
	}
	defer root.Close()
	name, staged := nameOf(target.Key), stagedName(target.WriteID)
	if err := place(root, staged, name, target.Unique || target.Overwrite); err != nil {
		info, statErr := root.Lstat(name)
		switch {
		case statErr == nil && (target.Unique || slices.Equal(receiptOf(info), receipt)):
			// An earlier try of this very write got there.
		case statErr == nil && !target.Overwrite:
			return s.taken(name)
		case errors.Is(err, syscall.ENOTDIR), errors.Is(err, fs.ErrExist), errors.Is(err, syscall.EISDIR):
			return sdk.ErrExists.Errorf("cannot write %s: a file or folder is in its way", s.join(name))
		case missing(err):
			return sdk.ErrGone.Errorf("the file staged for %s is gone", s.join(name))
		case errors.Is(err, syscall.EXDEV):
			return sdk.ErrConfig.Errorf("cannot write %s: it is on another file system than %s", s.join(name), s.folder)
		default:
			return s.explain("write", name, err)
		}
	}
	if err := syncFolders(root, name); err != nil {
		return s.explain("write", name, err)
	}
	return s.remove(root, staged)
}

// place gives a staged file its name. Unlike renaming, linking fails if the name is taken.
func place(root *os.Root, staged, name string, replace bool) error {
	if _, err := root.Lstat(staged); err != nil {
		return err
	}
	if err := root.MkdirAll(path.Dir(name), 0o777); err != nil {
		return err
	}
	if replace {
		return root.Rename(staged, name)
	}
	return root.Link(staged, name)
}

// Discard implements [sdk.Stager]. The write's id names its file, so it needs no receipt.
func (s sink) Discard(_ context.Context, target sdk.Target, _ sdk.Receipt) error {
	if _, err := os.Stat(string(s.folder)); missing(err) {
		return nil
	}
	root, err := s.open()
	if err != nil {
		return err
	}
	defer root.Close()
	return s.remove(root, stagedName(target.WriteID))
}

// Delete implements [sdk.Deleter]. Folders are no objects, so they stay.
func (s sink) Delete(_ context.Context, keys []string) error {
	root, err := s.open()
	if err != nil {
		return err
	}
	defer root.Close()
	var first error
	// removed holds one name for each folder that lost a file.
	removed := map[string]string{}
	for _, key := range keys {
		name := nameOf(key)
		if !isPath(name) || isStaged(name) {
			continue
		}
		if info, err := root.Lstat(name); missing(err) || err == nil && info.IsDir() {
			continue
		}
		if err := s.remove(root, name); err == nil {
			removed[path.Dir(name)] = name
		} else if first == nil {
			first = err
		}
	}
	for _, name := range removed {
		if err := syncFolders(root, name); err != nil {
			return s.explain("delete", name, err)
		}
	}
	return first
}

func (s sink) remove(root *os.Root, name string) error {
	if err := root.Remove(name); err != nil && !missing(err) {
		return s.explain("delete", name, err)
	}
	return nil
}

func (s sink) taken(name string) error {
	return sdk.ErrExists.Errorf("%s already exists; set overwrite: true to replace it", s.join(name))
}
