package parquet

import (
	"math/bits"

	"github.com/parquet-go/bitpack"
)

// unpack fills dst with the next numbers of the given width. Some writers leave out the padding of
// a page's last group, so it returns how many numbers were really there.
func unpack[T uint32 | int64](dst []T, in *window, width int, scratch *unpackBuffer) int {
	if width == 0 {
		clear(dst)
		return len(dst)
	}
	size := int(min(int64(len(dst)*width/8), max(in.remaining(), int64(width+7)/8)))
	copy(scratch[:], in.take(size))
	bitpack.Unpack(dst, scratch[:], uint(width))
	return size * 8 / width
}

// An unpackBuffer has the padding that bitpack reads beyond its input.
type unpackBuffer [32*8 + bitpack.PaddingInt64]byte

// runs decodes the hybrid of run lengths and bit packing that holds levels and dictionary indexes.
// Its zero value gives zeros for ever: the levels of a column that stores none.
type runs struct {
	in    *window
	width int

	repeats uint64 // of value, before anything else
	value   uint32
	groups  uint64 // of eight packed numbers, yet to be unpacked
	at, end int
	numbers [64]uint32
	scratch unpackBuffer
}

func (r *runs) reset(in *window, width int) {
	if width > 32 {
		fail(brokenf("a page has numbers of %d bits", width))
	}
	*r = runs{in: in, width: width}
}

func (r *runs) memory() int {
	if r.in == nil {
		return 0
	}
	return len(r.in.data)
}

func (r *runs) next() uint32 {
	if r.repeats > 0 {
		r.repeats--
		return r.value
	}
	return r.nextPacked()
}

// take gives at least one number and at most limit, which are valid until the next call.
func (r *runs) take(limit int) []uint32 {
	first := r.next()
	if r.at < r.end {
		numbers := r.numbers[r.at-1 : min(r.at-1+limit, r.end)]
		r.at += len(numbers) - 1
		return numbers
	}
	more := min(r.repeats, uint64(min(limit, len(r.numbers))-1))
	r.repeats -= more
	for i := range 1 + more {
		r.numbers[i] = first
	}
	return r.numbers[:1+more]
}

func (r *runs) nextPacked() uint32 {
	for r.at == r.end {
		if r.groups > 0 {
			n := min(r.groups, uint64(len(r.numbers)/8))
			r.groups -= n
			r.at, r.end = 0, unpack(r.numbers[:8*n], r.in, r.width, &r.scratch)
			break
		}
		if r.in == nil {
			r.repeats = 1 << 63
			return 0
		}
		header := r.in.uvarint()
		if header&1 == 1 {
			r.groups = header >> 1
			continue
		}
		r.value = uint32(littleEndian(r.in.take((r.width + 7) / 8)))
		if header > 0 {
			r.repeats = header>>1 - 1
			return r.value
		}
	}
	r.at++
	return r.numbers[r.at-1]
}

// bitPackedAsRuns rewrites levels in the deprecated BIT_PACKED encoding, whose bits run the other
// way, as one packed run.
func bitPackedAsRuns(in *window, count, width int) *window {
	packed := in.take((count*width + 7) / 8)
	run := append(make([]byte, 0, len(packed)+5), 0xff, 0xff, 0xff, 0xff, 0x0f) // more groups than a page can have
	levels := run[len(run):cap(run)]
	for bit := range count * width {
		mirrored := bit - bit%width + width - 1 - bit%width
		levels[mirrored/8] |= bits.Reverse8(packed[bit/8]) >> (bit % 8) & 1 << (mirrored % 8)
	}
	return over(run[:cap(run)])
}

// deltas decodes DELTA_BINARY_PACKED.
type deltas struct {
	in            *window
	left          uint64 // numbers not yet unpacked
	miniblocks    int    // in a block
	miniblockSize int

	minDelta    int64
	widths      []byte // of this block's miniblocks
	miniblock   int
	inMiniblock int // numbers not yet unpacked
	last        int64
	at, end     int
	numbers     [32]int64
	scratch     unpackBuffer
}

const maxDeltaBlock = 1 << 20

func newDeltas(in *window) *deltas {
	blockSize, miniblocks, count := in.uvarint(), in.uvarint(), in.uvarint()
	if blockSize > maxDeltaBlock || miniblocks == 0 || miniblocks > blockSize || blockSize%(miniblocks*32) != 0 {
		fail(brokenf("a delta-encoded page has an impossible block size"))
	}
	d := &deltas{in: in, miniblocks: int(miniblocks), miniblockSize: int(blockSize / miniblocks)}
	d.numbers[0] = in.varint() // the first number, as a step from zero
	if count > 0 {
		d.left, d.end = count-1, 1
	}
	return d
}

func (d *deltas) next() int64 {
	if d.at == d.end {
		if d.left == 0 {
			fail(brokenf("a page ends before its last value"))
		}
		if d.inMiniblock == 0 {
			d.startMiniblock()
		}
		n := unpack(d.numbers[:], d.in, int(d.widths[d.miniblock]), &d.scratch)
		d.at, d.end = 0, int(min(uint64(n), d.left))
		d.left -= uint64(d.end)
		d.inMiniblock -= len(d.numbers)
	}
	d.last += d.minDelta + d.numbers[d.at]
	d.at++
	return d.last
}

func (d *deltas) startMiniblock() {
	if d.miniblock++; d.miniblock >= len(d.widths) {
		d.minDelta = d.in.varint()
		d.widths, d.miniblock = append(d.widths[:0], d.in.take(d.miniblocks)...), 0
	}
	if width := d.widths[d.miniblock]; width > 64 {
		fail(brokenf("a page has numbers of %d bits", width))
	}
	d.inMiniblock = d.miniblockSize
}

// splitDeltas returns the numbers at the start of in, and moves in to what follows them.
func splitDeltas(in *window) *deltas {
	return newDeltas(in.capture(func() {
		for d := newDeltas(in); d.left > 0; d.left -= min(d.left, uint64(d.miniblockSize)) {
			d.startMiniblock()
			in.take(int(min(int64(d.miniblockSize/8*int(d.widths[d.miniblock])), in.remaining())))
		}
	}))
}
