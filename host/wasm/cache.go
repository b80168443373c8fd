package wasm

import (
	"os"
	"path/filepath"
	"strconv"
	"time"

	"github.com/tetratelabs/wazero"
	"github.com/zeebo/xxh3"
)

// cacheAge is how long compiled code is kept after its last use.
const cacheAge = 30 * 24 * time.Hour

// cacheFolder is empty for a user who has none.
func cacheFolder() string {
	dir, err := os.UserCacheDir()
	if err != nil {
		return ""
	}
	return filepath.Join(dir, "bucketline", "wasm")
}

// throughCache reports whether compile worked with the code's own folder in the cache.
func throughCache(root string, code []byte, compile func(wazero.CompilationCache) error) bool {
	if root == "" {
		return false
	}
	// The name only groups files. wazero's key within the folder is a SHA-256.
	dir, now := filepath.Join(root, strconv.FormatUint(xxh3.Hash(code), 16)), time.Now()
	if os.Chtimes(dir, now, now) != nil {
		prune(root)
	}
	cache, err := wazero.NewCompilationCacheWithDir(dir)
	if err != nil || compile(cache) != nil {
		_ = os.RemoveAll(dir)
		return false
	}
	return true
}

func prune(root string) {
	entries, _ := os.ReadDir(root) // There may be none yet.
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && time.Since(info.ModTime()) > cacheAge {
			_ = os.RemoveAll(filepath.Join(root, entry.Name()))
		}
	}
}
