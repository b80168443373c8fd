package testbed

import (
	"context"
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
	if err := os.MkdirAll(bin, 0o755); err != nil {
		return "", err
	}
	// The tests of several packages run at once, and each asks for the binary.
	lock := flock.New(filepath.Join(bin, ".lock"))
	if err := lock.Lock(); err != nil {
		return "", err
	}
	defer lock.Close()
	if _, err := runGo(top, "build", "-race="+strconv.FormatBool(race), "-o", bin, pkg); err != nil {
		return "", err
	}
	return exec.LookPath(filepath.Join(bin, name))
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

// Command prepares a program to run under [Environment]. On Linux it dies with
// this process, however that ends.
func Command(ctx context.Context, program string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Env = Environment()
	cmd.SysProcAttr = dieWithParent()
	return cmd
}

// Environment is this process's environment with [Variables] in place of the
// user's settings for AWS, Bucketline, the servers and proxies.
func Environment() []string {
	kept := slices.DeleteFunc(os.Environ(), func(variable string) bool {
		name, _, _ := strings.Cut(strings.ToUpper(variable), "=")
		family, _, _ := strings.Cut(name, "_")
		return slices.Contains([]string{"AWS", "BUCKETLINE", "MINIO", "VGW", "ROOT", "S3"}, family) ||
			strings.HasSuffix(name, "_PROXY")
	})
	return append(kept, Variables()...)
}

// Variables give a program the test credentials and keep it from looking for
// others. Jobs can also name them as ${secret|s3-access} and ${secret|s3-secret}.
func Variables() []string {
	return []string{
		"AWS_EC2_METADATA_DISABLED=true",
		"AWS_CONFIG_FILE=" + os.DevNull,
		"AWS_SHARED_CREDENTIALS_FILE=" + os.DevNull,
		"AWS_REGION=" + Region,
		"AWS_ACCESS_KEY_ID=" + AccessKey,
		"AWS_SECRET_ACCESS_KEY=" + SecretKey,
		"BUCKETLINE_SECRET_S3_ACCESS=" + AccessKey,
		"BUCKETLINE_SECRET_S3_SECRET=" + SecretKey,
	}
}
