// Package scaffold writes the project that a plugin's author starts from.
package scaffold

import (
	"bytes"
	"context"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime/debug"
	"strings"
	"text/template"
)

//go:embed all:plugin
var templates embed.FS

// A Project is a Go module to be made from the templates.
type Project struct {
	Dir string
	// Name fills {{.Name}}.
	Name string
	// Checkout is Bucketline's source. By default it is the folder
	// that this binary was built in, and none if the binary is a published version.
	Checkout string
}

// Write makes the folder, which must not exist. If that fails, nothing is left.
func (p Project) Write(ctx context.Context) error {
	if err := os.Mkdir(p.Dir, 0o777); errors.Is(err, fs.ErrExist) {
		return fmt.Errorf("%s already exists", p.Dir)
	} else if err != nil {
		return err
	}
	err := fs.WalkDir(templates, "plugin", p.render)
	if err == nil {
		build, _ := debug.ReadBuildInfo()
		err = p.makeModule(ctx, build.Main)
	}
	if err != nil {
		return errors.Join(err, os.RemoveAll(p.Dir))
	}
	return nil
}

func (p Project) render(name string, entry fs.DirEntry, err error) error {
	if err != nil {
		return err
	}
	path := filepath.Join(p.Dir, strings.TrimSuffix(strings.TrimPrefix(name, "plugin"), ".tmpl"))
	if entry.IsDir() {
		return os.MkdirAll(path, 0o777)
	}
	var text bytes.Buffer
	if err := template.Must(template.ParseFS(templates, name)).Execute(&text, p); err != nil {
		return err
	}
	return os.WriteFile(path, text.Bytes(), 0o666)
}
