// Package scaffold writes the projects that authors of plugins and WASM modules start from.
package scaffold

import (
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

//go:embed all:plugin wasm
var templates embed.FS

// A part is a folder of files that goes into a project.
type part struct {
	files    fs.FS
	from, to string
}

// create makes dir, which must not exist, and has it filled. If that fails, nothing is left.
func create(dir string, fill func() error) error {
	if err := os.Mkdir(dir, 0o777); errors.Is(err, fs.ErrExist) {
		return fmt.Errorf("%s already exists", dir)
	} else if err != nil {
		return err
	}
	if err := fill(); err != nil {
		return errors.Join(err, os.RemoveAll(dir))
	}
	return nil
}

// write copies the part into dir, with its blanks filled in.
func (p part) write(dir string, blanks *strings.Replacer) error {
	folder, err := fs.Sub(p.files, p.from)
	if err != nil {
		return err
	}
	return fs.WalkDir(folder, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		// The ending keeps Go and cargo from taking a template for part of this project.
		path := filepath.Join(dir, p.to, strings.TrimSuffix(name, ".tmpl"))
		if entry.IsDir() {
			return os.MkdirAll(path, 0o777)
		}
		text, err := fs.ReadFile(folder, name)
		if err != nil {
			return err
		}
		return os.WriteFile(path, []byte(blanks.Replace(string(text))), 0o666)
	})
}
