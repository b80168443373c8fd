package s3

import (
	"context"
	"sync/atomic"

	"github.com/aws/aws-sdk-go-v2/service/s3"
)

// checksums says how parts are protected. Every store checks Content-MD5, but that takes as
// much CPU as the rest of a copy. CRC32 takes next to none, but some stores refuse it and
// others ignore it. So it is used only once the store has been seen to catch a wrong one.
type checksums struct {
	tried, useCRC atomic.Bool
}

// worthTrying is the least part for which that is worth a request.
const worthTrying = 1 << 20

// tryCRC sends one part ahead of its time, right in all but its CRC32. Whatever the
// store makes of that, the part is then sent as usual.
func (s *sink) tryCRC(ctx context.Context, in s3.UploadPartInput, p *part) {
	if p.size < worthTrying || s.checksums.tried.Swap(true) {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, p.timeout())
	defer cancel()
	in.ChecksumCRC32 = new("AAAAAA==")
	_, err := s.putPart(ctx, in, p)
	s.checksums.useCRC.Store(refusal(err).is("BadDigest", "XAmzContentChecksumMismatch"))
}
