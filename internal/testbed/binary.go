package testbed

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/gofrs/flock"
)

// Root returns the top folder of the checkout that holds the working directory.
func Root() (string, error) { return root() }

// Binary builds bin/bucketline, once for each process, and returns its path.
func Binary() (string, error) { return binary() }

var root = sync.OnceValues(func() (string, error) {
	return runGo("", "list", "-m", "-f", "{{.Dir}}", "github.com/bucketline/bucketline")
})

var binary = sync.OnceValues(func() (string, error) { return build("bucketline", "./cmd/bucketline", Racing()) })

var natsBinary = sync.OnceValues(func() (string, error) { return build("nats-server", "github.com/nats-io/nats-server/v2", false) })

// Racing reports whether this program has the race detector, which the binary under test then gets too.
func Racing() bool {
	built, ok := debug.ReadBuildInfo()
	return ok && slices.Contains(built.Settings, debug.BuildSetting{Key: "-race", Value: "true"})
}

func build(name, pkg string, race bool) (string, error) {
	top, err := Root()
	if err != nil {
		return "", err
	}
	bin := filepath.Join(top, "bin")
	if race {
		bin = filepath.Join(bin, "race")
	}
	lock, err := lockIn(bin, ".lock")
	if err != nil {
		return "", err
	}
	defer lock.Close()
	if _, err := runGo(top, "build", "-race="+strconv.FormatBool(race), "-o", bin, pkg); err != nil {
		return "", err
	}
	return exec.LookPath(filepath.Join(bin, name))
}

// lockIn makes a folder and takes a lock in it, since the tests of several packages build the same things at once.
func lockIn(dir, name string) (*flock.Flock, error) {
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return nil, err
	}
	lock := flock.New(filepath.Join(dir, name))
	return lock, lock.Lock()
}

var versityBinary = sync.OnceValues(func() (string, error) {
	top, err := Root()
	if err != nil {
		return "", err
	}
	return runGo(top, "tool", "-modfile=tools/s3server/go.mod", "-n", "versitygw")
})

func runGo(dir string, args ...string) (string, error) {
	var stderr strings.Builder
	cmd := exec.Command("go", args...)
	cmd.Dir, cmd.Stderr = dir, &stderr
	cmd.Env = append(os.Environ(), "CGO_ENABLED=0")
	if slices.Contains(args, "-race=true") {
		cmd.Env = append(cmd.Env, "CGO_ENABLED=1")
	}
	out, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("go %s: %w\n%s", strings.Join(args, " "), err, &stderr)
	}
	return strings.TrimSpace(string(out)), nil
}
