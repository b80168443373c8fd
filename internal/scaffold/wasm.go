package scaffold

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/bucketline/bucketline/sdk/guest"
	wasmexamples "github.com/bucketline/bucketline/wasm-examples"
)

// A Module is the start of a WASM module in one language.
type Module struct {
	// Build is the command that builds it, and File what comes of that.
	Build, File string
	parts       []part
}

// Modules are by language.
var Modules = map[string]Module{
	"go": {
		Build: "GOOS=wasip1 GOARCH=wasm go build -buildmode=c-shared -o module.wasm",
		File:  "module.wasm",
		parts: []part{{templates, "wasm/common", "."}, {templates, "wasm/go", "."}, {guest.Source, ".", "guest"}},
	},
	"rust": {
		Build: "cargo build --release --target wasm32-unknown-unknown",
		File:  "target/wasm32-unknown-unknown/release/module.wasm",
		parts: []part{{templates, "wasm/common", "."}, {templates, "wasm/rust", "."}, {wasmexamples.RustGuest, "mask-rust/src", "src"}},
	},
}

// Write makes the folder name, with a module, a sample and a job in it.
func (m Module) Write(name string) error {
	if !regexp.MustCompile(`^[a-zA-Z][a-zA-Z0-9_-]{0,63}$`).MatchString(name) {
		return fmt.Errorf(`%q is no name for a module: start with a letter, and use up to 64 letters, digits, "-" and "_"`, name)
	}
	blanks := strings.NewReplacer("{{name}}", name, "{{module}}", m.File, "{{build}}", m.Build)
	return create(name, func() error {
		for _, p := range m.parts {
			if err := p.write(name, blanks); err != nil {
				return err
			}
		}
		return nil
	})
}
