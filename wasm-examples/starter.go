// Package wasmexamples holds the example modules, and writes the start of a new one.
package wasmexamples

import (
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/bucketline/bucketline/sdk/guest"
)

//go:embed starter mask-rust/src/bucketline.rs
var files embed.FS

// A Starter is the start of a module in one language.
type Starter struct {
	// Build is the command that builds it, and Module the file that comes of that.
	Build, Module string
	parts         []part
}

// A part is a folder of files that goes into the new module's folder.
type part struct {
	files    fs.FS
	from, to string
}

// Starters are by language.
var Starters = map[string]Starter{
	"go": {
		Build:  "GOOS=wasip1 GOARCH=wasm go build -buildmode=c-shared -o module.wasm",
		Module: "module.wasm",
		parts:  []part{{files, "starter/common", "."}, {files, "starter/go", "."}, {guest.Source, ".", "guest"}},
	},
	"rust": {
		Build:  "cargo build --release --target wasm32-unknown-unknown",
		Module: "target/wasm32-unknown-unknown/release/module.wasm",
		parts:  []part{{files, "starter/common", "."}, {files, "starter/rust", "."}, {files, "mask-rust/src", "src"}},
	},
}

var validName = regexp.MustCompile(`^[a-zA-Z][a-zA-Z0-9_-]{0,63}$`)

// Write makes the folder name, with a module, a sample and a job in it.
func (s Starter) Write(name string) error {
	if !validName.MatchString(name) {
		return fmt.Errorf(`%q is no name for a module: start with a letter, and use up to 64 letters, digits, "-" and "_"`, name)
	}
	if err := os.Mkdir(name, 0o777); errors.Is(err, fs.ErrExist) {
		return fmt.Errorf("%s already exists", name)
	} else if err != nil {
		return err
	}
	fill := strings.NewReplacer("{{name}}", name, "{{module}}", s.Module, "{{build}}", s.Build)
	for _, p := range s.parts {
		if err := p.write(name, fill); err != nil {
			return err
		}
	}
	return nil
}

func (p part) write(dir string, fill *strings.Replacer) error {
	folder, err := fs.Sub(p.files, p.from)
	if err != nil {
		return err
	}
	return fs.WalkDir(folder, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		// The ending keeps Go and cargo from taking a starter for part of this project.
		path := filepath.Join(dir, p.to, strings.TrimSuffix(name, ".tmpl"))
		if entry.IsDir() {
			return os.MkdirAll(path, 0o777)
		}
		text, err := fs.ReadFile(folder, name)
		if err != nil {
			return err
		}
		return os.WriteFile(path, []byte(fill.Replace(string(text))), 0o666)
	})
}
