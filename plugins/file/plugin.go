// Package file reads from and writes to a folder, in the role of a bucket.
//
// A key is a path below the folder, with / between its parts. All access goes through
// [os.Root], so neither a key nor a symbolic link leads outside.
package file

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/bucketline/bucketline/sdk"
	"github.com/bucketline/bucketline/sdk/option"
)

// Plugin describes the file input and output.
func Plugin() sdk.Plugin {
	return sdk.Plugin{
		Name:    "file",
		Summary: "Files in a folder.",
		Input:   sdk.SourceInput(openSource),
		Output:  sdk.StagedOutput(openSink),
	}
}

// Config holds the options of the input and of the output.
type Config struct {
	Path option.Path `json:"path" required:"true" doc:"The folder, in the role of a bucket. An output creates it. No key leads outside it."`
}

// A folder is the absolute path that stands for the bucket.
type folder string

// Location implements [sdk.Locator].
func (f folder) Location() sdk.Location {
	path := strings.Trim(keyOf(filepath.ToSlash(filepath.Clean(string(f)))), "/")
	if path != "" {
		path += "/"
	}
	return sdk.Location{URL: "file:///" + path, MaxSegment: maxNameBytes}
}

// open opens the folder for one call, so a long run survives its being replaced.
func (f folder) open() (*os.Root, error) {
	root, err := os.OpenRoot(string(f))
	if err == nil {
		return root, nil
	}
	if info, statErr := os.Stat(string(f)); statErr == nil && !info.IsDir() {
		return nil, sdk.ErrConfig.Errorf("path %s is a file; give its folder as path, and its name as the object's name", f)
	}
	switch {
	case missing(err):
		return nil, sdk.ErrConfig.Errorf("folder %s does not exist", f)
	case errors.Is(err, fs.ErrPermission):
		return nil, sdk.ErrConfig.Errorf("cannot open folder %s: %v", f, cause(err))
	}
	return nil, fmt.Errorf("cannot open folder %s: %w", f, cause(err))
}

// explain gives the failure of a call on the file at name its sentence and class.
func (f folder) explain(verb, name string, err error) error {
	errorf := fmt.Errorf
	err = cause(err)
	errno, fromSystem := errors.AsType[syscall.Errno](err)
	switch {
	case escapes(err):
		errorf, err = sdk.ErrDenied.Errorf, errors.New("a symbolic link is absolute or leads outside the folder")
	case missing(err):
		errorf = sdk.ErrGone.Errorf
	case errors.Is(err, fs.ErrPermission), errno == syscall.ELOOP, errno == syscall.EROFS:
		errorf = sdk.ErrDenied.Errorf
	case fromSystem && (errno == syscall.ENAMETOOLONG || errno == syscall.EILSEQ):
		errorf = sdk.ErrData.Errorf
	}
	return errorf("cannot %s %s: %w", verb, f.join(name), err)
}

func (f folder) join(name string) string { return keyOf(filepath.Join(string(f), name)) }

func missing(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR)
}

// escapes recognises the refusal of [os.Root], which package os does not export.
func escapes(err error) bool { return err.Error() == "path escapes from parent" }

// cause drops the system call and the path from an error.
func cause(err error) error {
	for errors.Unwrap(err) != nil {
		err = errors.Unwrap(err)
	}
	return err
}
