package plugin

import (
	"os"
	"path/filepath"
	"strings"
	"time"
)

// socketMark is no longer than the prefix that it replaces, since a socket's path has a limit.
const socketMark = ".bl-socket"

// markSocketDir renames the folder that go-plugin has made, so that it can be told from other programs'.
func markSocketDir(dir string) (string, error) {
	marked := filepath.Join(filepath.Dir(dir), socketMark+strings.TrimPrefix(filepath.Base(dir), "plugin-dir"))
	return marked, os.Rename(dir, marked)
}

// sweepSocketDirs deletes the folders of hosts that were killed while a plugin was starting.
func sweepSocketDirs() {
	dirs, _ := filepath.Glob(filepath.Join(os.TempDir(), socketMark+"*"))
	for _, dir := range dirs {
		if info, err := os.Lstat(dir); err == nil && time.Since(info.ModTime()) > 2*defaultTiming.start {
			_ = os.RemoveAll(dir) // It may be another user's.
		}
	}
}
