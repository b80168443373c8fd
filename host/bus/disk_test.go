package bus_test

import (
	"fmt"
	"io/fs"
	"path/filepath"
	"testing"
	"time"

	"github.com/bucketline/bucketline/host/bus"
)

func sizeOf(dir string) (size int64) {
	_ = filepath.WalkDir(dir, func(_ string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			if info, err := entry.Info(); err == nil { // The server may have deleted it.
				size += info.Size()
			}
		}
		return nil
	})
	return size
}

// The server compacts every block of a bucket but the last, which holds at most 4 MiB.
func TestWhatIsReplacedOrPurgedLeavesTheDisk(t *testing.T) {
	const lastBlock, kept = 4 << 20, 256 << 10
	ctx, state := t.Context(), t.TempDir()
	_, bucket := open(t, bus.Options{State: state})
	value := make([]byte, 64<<10)
	for n := range 250 { // 33 MB in all, with something that stays in each block
		must(t, bucket.Put(ctx, fmt.Sprint("stays.", n), nil))
		must(t, bucket.Put(ctx, "replaced", value))
		must(t, bucket.Put(ctx, fmt.Sprint("purged.", n), value))
		must(t, bucket.Purge(ctx, "purged.*", 0))
	}
	for deadline := time.Now().Add(time.Minute); sizeOf(state) > lastBlock+kept; time.Sleep(100 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("the state takes %d bytes", sizeOf(state))
		}
	}
}
