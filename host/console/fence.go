package console

import (
	"fmt"
	"path/filepath"
	"strings"

	"github.com/bucketline/bucketline/host/job"
	"github.com/bucketline/bucketline/host/run"
	"github.com/bucketline/bucketline/sdk/option"
)

// A draft that read a secret from its file could cut it up or encode it, and no veil
// would know it. So drafts are kept from the places that hold secrets.

// guarded gives the place with secrets that a path is, lies in or holds, or "".
func (c *console) guarded(path string) string {
	for _, place := range []string{c.Machine.Secrets.Dir, c.access.TokenFile, "/proc"} {
		if place == "" {
			continue
		}
		a, b := realFolder(path), realFolder(place)
		if strings.HasPrefix(a, b) || strings.HasPrefix(b, a) {
			return place
		}
	}
	return ""
}

// realFolder follows links, and ends in a separator so that prefixes can be compared.
func realFolder(path string) string {
	path, _ = filepath.Abs(path)
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	return strings.TrimSuffix(path, string(filepath.Separator)) + string(filepath.Separator)
}

// fence covers the files that a draft names, such as a lookup file.
func (c *console) fence(source job.Source) job.Source {
	find := source.FindFile
	source.File = func(written string) (string, error) {
		path, err := find(written)
		if err != nil {
			return "", err
		}
		if place := c.guarded(path); place != "" {
			return "", fmt.Errorf("the console reads nothing from %s, which holds secrets", place)
		}
		return path, nil
	}
	return source
}

// checkInput covers a draft's input, if that is a folder.
func (c *console) checkInput(opened *run.OpenJob) error {
	folder, local := strings.CutPrefix(opened.Pipeline.Input.Source.Location.URL, "file://")
	if !local {
		return nil
	}
	if place := c.guarded(filepath.FromSlash(folder)); place != "" {
		return opened.Locate(opened.Input.Path, option.Errorf("path", "the console traces no folder that overlaps %s, which holds secrets", place))
	}
	return nil
}
