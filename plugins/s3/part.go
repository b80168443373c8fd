package s3

import (
	"encoding/base64"
	"hash"
	"io"
	"sync"
)

// The limits of a multipart upload.
const (
	minPartSize = 5 << 20
	maxPartSize = 5 << 30
	maxParts    = 10_000
)

// partSize chooses the size of the next part, after done parts that held sent bytes.
// Parts keep the least size, which some stores need to be equal, for as long as the
// expected body fits that way. They grow only with what has really been sent, so a
// high limit costs a small body nothing.
func partSize(limit, sent int64, done int) int64 {
	// The rest are kept for a body that outgrows its limit.
	const planned = maxParts - 1000
	size := sent / 1000
	if sent < limit && done < planned {
		size = min((limit-sent)/int64(planned-done)+1, sent/16)
	}
	return min(max(size, minPartSize), maxPartSize)
}

// A block is a piece of a part. Blocks let a part grow without being copied.
type block [32 << 10]byte

const blockSize = int64(len(block{}))

var blocks = sync.Pool{New: func() any { return new(block) }}

// A part is one part's bytes, held in memory so that its upload can be repeated.
type part struct {
	blocks []*block
	size   int64
}

// fill reads until the part holds size bytes, and says whether the body ended first.
func (p *part) fill(body io.Reader, size int64) (last bool, _ error) {
	for p.size < size {
		if p.size == int64(len(p.blocks))*blockSize {
			p.blocks = append(p.blocks, blocks.Get().(*block))
		}
		room := p.blocks[len(p.blocks)-1][p.size%blockSize:]
		n, err := body.Read(room[:min(int64(len(room)), size-p.size)])
		p.size += int64(n)
		if err == io.EOF {
			return true, nil
		}
		if err != nil {
			return false, err
		}
	}
	return false, nil
}

// ReadAt serves the reader below, which stays within the part's size.
func (p *part) ReadAt(dst []byte, offset int64) (n int, _ error) {
	for n < len(dst) {
		at := offset + int64(n)
		n += copy(dst[n:], p.blocks[at/blockSize][at%blockSize:])
	}
	return n, nil
}

func (p *part) reader() io.ReadSeeker { return io.NewSectionReader(p, 0, p.size) }

// digest gives the part's hash in the form of a request header.
func (p *part) digest(h hash.Hash) *string {
	for i, b := range p.blocks {
		h.Write(b[:min(blockSize, p.size-int64(i)*blockSize)])
	}
	return new(base64.StdEncoding.EncodeToString(h.Sum(nil)))
}

func (p *part) release() {
	for _, b := range p.blocks {
		blocks.Put(b)
	}
	p.blocks = nil
}
