package testbed

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
)

// WASMTools names the variable with the folder of cargo and zig, as tools/wasm-toolchains prints it.
const WASMTools = "BUCKETLINE_WASM_TOOLS"

// SearchPath is the PATH entry of an environment that looks in tools first, if that is given.
func SearchPath(tools string) string {
	if tools != "" {
		tools += string(os.PathListSeparator)
	}
	return "PATH=" + tools + os.Getenv("PATH")
}

// Example has make build a module of wasm-examples, and returns its path.
func Example(name, tools string) (string, error) {
	top, err := Root()
	if err != nil {
		return "", err
	}
	out := filepath.Join(top, "bin", "wasm")
	lock, err := lockIn(out, "."+name+".lock")
	if err != nil {
		return "", err
	}
	defer lock.Close()
	cmd := exec.Command("make", "-C", filepath.Join(top, "wasm-examples"), name)
	cmd.Env = append(os.Environ(), SearchPath(tools))
	if output, err := cmd.CombinedOutput(); err != nil {
		return "", fmt.Errorf("make %s: %w\n%s", name, err, output)
	}
	return filepath.Join(out, name+".wasm"), nil
}
