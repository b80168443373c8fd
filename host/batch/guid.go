package batch

import (
	"encoding/hex"
	"hash/crc32"

	"github.com/google/uuid"
)

const guidSize = 36

// guids makes version 7 UUIDs, so that a listing gives a worker's objects in the
// order of their writing. The last bytes of each are these, a mark of the job.
type guids [3]byte

func newGUIDs(job string) guids {
	sum := crc32.ChecksumIEEE([]byte(job))
	return guids{byte(sum >> 16), byte(sum >> 8), byte(sum)}
}

func (g guids) next() string {
	id := uuid.Must(uuid.NewV7()) // It reads crypto/rand, which never fails.
	copy(id[len(id)-len(g):], g[:])
	return id.String()
}

func (g guids) pattern() string {
	return `[0-9a-f]{8}-[0-9a-f]{4}-7[0-9a-f]{3}-[89ab][0-9a-f]{3}-[0-9a-f]{6}` + hex.EncodeToString(g[:])
}
