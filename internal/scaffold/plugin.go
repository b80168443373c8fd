package scaffold

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
)

const ourModule = "github.com/bucketline/bucketline"

// A Plugin is the start of a plugin: a Go module.
type Plugin struct {
	Dir, Name string
	// Checkout is Bucketline's source. By default it is the folder
	// that this binary was built in, and none if the binary is a published version.
	Checkout string
}

// Write makes the plugin's folder.
func (p Plugin) Write(ctx context.Context) error {
	return create(p.Dir, func() error {
		if err := (part{templates, "plugin", "."}).write(p.Dir, strings.NewReplacer("{{name}}", p.Name)); err != nil {
			return err
		}
		build, _ := debug.ReadBuildInfo()
		return p.makeModule(ctx, build.Main)
	})
}

// makeModule writes go.mod and go.sum for the SDK of the binary that was built, so
// that the project builds as it stands.
func (p Plugin) makeModule(ctx context.Context, built debug.Module) error {
	version, _, _ := strings.Cut(built.Version, "+") // go.mod takes no "+dirty"
	if !strings.HasPrefix(version, "v") {
		version = "v0.0.0"
	}
	write := func(name, text string) error { return os.WriteFile(filepath.Join(p.Dir, name), []byte(text), 0o666) }
	head := fmt.Sprintf("module %s\n\nrequire %s %s\n", filepath.Base(p.Dir), ourModule, version)
	if published := built.Sum != ""; published && p.Checkout == "" {
		if err := write("go.mod", head); err != nil {
			return err
		}
		_, err := runGo(ctx, p.Dir, "mod", "tidy")
		return err
	}

	// A checkout knows the versions and sums already. Tidying would fetch the tests of every dependency.
	checkout, err := p.checkout()
	if err != nil {
		return err
	}
	sums, err := os.ReadFile(filepath.Join(checkout, "go.sum"))
	if err != nil {
		return err
	}
	const format = `{{with .Module}}{{if .Main}}go {{.GoVersion}}{{else}}{{"\t"}}{{.Path}} {{.Version}} // indirect{{end}}{{end}}`
	listed, err := runGo(ctx, checkout, "list", "-deps", "-f", format, "./sdk/...")
	if err != nil {
		return err
	}
	lines := slices.Compact(slices.Sorted(strings.Lines(listed)))
	needs, goLine := lines[:len(lines)-1], lines[len(lines)-1] // a tab sorts before a letter
	text := fmt.Sprintf("%s\nreplace %s => %q\n\n%s\nrequire (\n%s)\n", head, ourModule, checkout, goLine, strings.Join(needs, ""))
	return errors.Join(write("go.mod", text), write("go.sum", string(sums)))
}

func (p Plugin) checkout() (string, error) {
	dir := p.Checkout
	if dir == "" {
		_, thisFile, _, _ := runtime.Caller(0)
		dir = filepath.Join(thisFile, "..", "..", "..")
	}
	if text, _ := os.ReadFile(filepath.Join(dir, "go.mod")); !bytes.HasPrefix(text, []byte("module "+ourModule)) {
		return "", fmt.Errorf("there is no checkout of Bucketline in %s; name one with --checkout", dir)
	}
	return filepath.Abs(dir)
}

func runGo(ctx context.Context, dir string, args ...string) (string, error) {
	var stderr strings.Builder
	cmd := exec.CommandContext(ctx, "go", args...)
	cmd.Dir, cmd.Stderr = dir, &stderr
	out, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("go %s: %w\n%s", args[0], err, &stderr)
	}
	return string(out), nil
}
