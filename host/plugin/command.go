package plugin

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"log/slog"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/bucketline/bucketline/sdk"
)

// ExecutablePrefix starts the file name of every third-party plugin.
const ExecutablePrefix = "bucketline-plugin-"

// A Command is how a plugin is started.
type Command struct {
	Name string
	Path string
	Args []string
	// pin, when set, is the SHA-256 that the executable must have, in lower-case hex.
	pin string
}

// Executable returns the command of the third-party plugin at path.
func Executable(path string) (Command, error) {
	absolute, err := filepath.Abs(path)
	if err != nil {
		return Command{}, err
	}
	name, prefixed := strings.CutPrefix(strings.TrimSuffix(filepath.Base(path), ".exe"), ExecutablePrefix)
	info, err := os.Stat(absolute)
	switch {
	case err != nil:
		return Command{}, fmt.Errorf("there is no file %s", path)
	case info.IsDir():
		return Command{}, fmt.Errorf("%s is a folder, not an executable", path)
	case !prefixed:
		return Command{}, fmt.Errorf("%s must be named %sNAME", path, ExecutablePrefix)
	}
	if err := sdk.CheckName(name); err != nil {
		return Command{}, fmt.Errorf("%s: %w", path, err)
	}
	if _, err := exec.LookPath(absolute); err != nil {
		return Command{}, fmt.Errorf("%s is not executable", path)
	}
	return Command{Name: name, Path: absolute}, nil
}

// executablesIn finds the plugins in dir. It passes over folders, and files such as
// bucketline-plugin-NAME.tar.gz, in silence.
func executablesIn(dir string, log *slog.Logger) ([]Command, error) {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, err
	}
	var found []Command
	for _, entry := range entries {
		name := strings.TrimSuffix(entry.Name(), ".exe")
		if entry.IsDir() || !strings.HasPrefix(name, ExecutablePrefix) || strings.Contains(name, ".") {
			continue
		}
		if command, err := Executable(filepath.Join(dir, entry.Name())); err != nil {
			log.Warn("a plugin is left out: " + err.Error())
		} else {
			found = append(found, command)
		}
	}
	return found, nil
}

// SHA256 returns the digest of the file at path, as a pin is written.
func SHA256(path string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	digest := sha256.New()
	_, err = io.Copy(digest, file)
	return hex.EncodeToString(digest.Sum(nil)), err
}

// verify holds the executable to its pin.
func (c Command) verify() error {
	if c.pin == "" {
		return nil
	}
	actual, err := SHA256(c.Path)
	if err == nil && actual != c.pin {
		return sdk.ErrConfig.Errorf("its SHA-256 is %s, but it is pinned to %s", actual, c.pin)
	}
	return err
}
