package parquet

import (
	"encoding/binary"
	"math/bits"

	"github.com/parquet-go/parquet-go/encoding/rle"
)

// A vector holds values end to end, the way parquet-go's encoders take them.
type vector struct {
	data    []byte
	offsets []uint32 // one more than there are values
}

func (v *vector) reset()          { v.data, v.offsets = v.data[:0], append(v.offsets[:0], 0) }
func (v *vector) len() int        { return len(v.offsets) - 1 }
func (v *vector) at(i int) []byte { return v.data[v.offsets[i]:v.offsets[i+1]] }

// endValue makes a value of what has been appended to data since the last one.
func (v *vector) endValue() { v.offsets = append(v.offsets, uint32(len(v.data))) }

// levels are a page's repetition or definition levels.
type levels struct {
	highest uint8 // if 0, pages hold none
	fresh   []uint8
	runs    []byte // those before the fresh ones, encoded
	count   int    // how many are in runs
	// The fresh levels are followed by repeats times the latest. Most columns never change level.
	latest  uint8
	repeats int
}

func (l *levels) add(level uint8) {
	if level != l.latest {
		l.switchTo(level)
	}
	l.repeats++
}

func (l *levels) switchTo(level uint8) {
	for range l.repeats {
		l.fresh = append(l.fresh, l.latest)
	}
	l.latest, l.repeats = level, 0
}

// pack moves the fresh levels to the runs. The encoder pads nothing, so its outputs can be joined.
func (l *levels) pack(b *pageBuffers) (err error) {
	if l.switchTo(l.latest); len(l.fresh) == 0 {
		return nil
	}
	encoder := rle.Encoding{BitWidth: bits.Len8(l.highest)}
	b.part, err = encoder.EncodeLevels(b.part, l.fresh)
	l.runs, l.count, l.fresh = append(l.runs, b.part...), l.count+len(l.fresh), l.fresh[:0]
	return err
}

func (l *levels) appendTo(page []byte) []byte {
	if l.highest == 0 {
		return page
	}
	return append(binary.LittleEndian.AppendUint32(page, uint32(len(l.runs))), l.runs...)
}

func (l *levels) reset() { l.runs, l.count = l.runs[:0], 0 }
