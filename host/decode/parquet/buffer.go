package parquet

import (
	"io"
	"math/bits"
	"sync"
)

// load reads a section into buf, which it grows as needed.
func load(buf []byte, section *io.SectionReader) []byte {
	buf = resize(buf, int(section.Size()))
	if n, _ := section.ReadAt(buf, 0); n < len(buf) {
		fail(brokenf("it is shorter than its stated size"))
	}
	return buf
}

// resize returns n bytes of no particular content, in buf if they fit.
func resize(buf []byte, n int) []byte {
	if n <= cap(buf) {
		return buf[:n]
	}
	checkPieceSize(n)
	if spare, ok := spareBuffers[sizeClass(n)].Get().(*[]byte); ok && n <= cap(*spare) && cap(*spare) <= 2*n {
		return (*spare)[:n]
	}
	return make([]byte, n, n+n/16) // a column's next page is often a little larger
}

// spareBuffers carry page buffers from one file to the next, by their size class.
var spareBuffers [64]sync.Pool

func sizeClass(n int) int { return bits.Len(uint(n)) }

func recycle(buf []byte) {
	if cap(buf) > 0 && cap(buf) <= defaultBudget.page {
		// The class is that of the size that resize was asked for.
		spareBuffers[sizeClass(cap(buf)-cap(buf)/17)].Put(&buf)
	}
}

func checkPieceSize(n int) {
	if n > maxPieceSize {
		fail(unsupportedf("a page, dictionary or value over the limit of %d MiB", maxPieceSize>>20))
	}
}

// emptied returns text for reuse, unless a large value has grown it far beyond its usual size.
func emptied(text []byte, usual int) []byte {
	if cap(text) > 16*usual {
		return nil
	}
	return text[:0]
}

// shortSize is what two moves of 16 bytes copy. The compiler makes a call of any larger one.
const shortSize = 32

// appendShort is append, but copies a fixed size where both have the capacity, which needs no call.
func appendShort(dst, text []byte) []byte {
	if len(text) > shortSize || cap(text) < shortSize || cap(dst)-len(dst) < shortSize {
		return append(dst, text...)
	}
	to, from := (*[shortSize]byte)(dst[len(dst):cap(dst)]), (*[shortSize]byte)(text[:shortSize])
	*(*[16]byte)(to[:]), *(*[16]byte)(to[16:]) = [16]byte(from[:]), [16]byte(from[16:])
	return dst[:len(dst)+len(text)]
}
