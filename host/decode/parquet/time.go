package parquet

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math"
	"time"
)

const (
	secondsPerDay = 24 * 60 * 60
	julianUnixDay = 2_440_588 // the Julian day of 1970-01-01
)

// A clock is how a column counts time. One that is not UTC has no zone, and its text gets none.
type clock struct {
	unit time.Duration
	utc  bool
}

func (c clock) appendTimestamp(dst, value []byte) []byte {
	n := signed(value)
	if n == math.MaxInt64 || n == -math.MaxInt64 { // as DuckDB writes infinite times
		return appendInfinity(dst, n < 0)
	}
	perSecond := int64(time.Second / c.unit)
	return c.appendInstant(dst, time.Unix(n/perSecond, n%perSecond*int64(c.unit)))
}

func (c clock) appendInstant(dst []byte, t time.Time) []byte {
	dst = t.UTC().AppendFormat(append(dst, '"'), time.RFC3339Nano)
	return c.appendZone(dst[:len(dst)-len("Z")])
}

func (c clock) appendZone(dst []byte) []byte {
	if c.utc {
		dst = append(dst, 'Z')
	}
	return append(dst, '"')
}

func (c clock) appendTime(dst, value []byte) []byte {
	switch n, day := signed(value), int64(24*time.Hour/c.unit); {
	case n < 0 || n > day:
		return appendFault(dst, faultTime)
	case n == day:
		return c.appendZone(append(dst, `"24:00:00`...))
	default:
		return c.appendZone(time.Unix(0, n*int64(c.unit)).UTC().AppendFormat(dst, `"15:04:05.999999999`))
	}
}

// appendInt96 lets its sum of microseconds wrap, which undoes Spark's overflow in the farthest years.
func appendInt96(dst, value []byte) []byte {
	nanos, days := signed(value[:8]), signed(value[8:])-julianUnixDay
	t := time.UnixMicro(days*secondsPerDay*1e6 + nanos/1000).Add(time.Duration(nanos % 1000))
	return clock{utc: true}.appendInstant(dst, t)
}

func appendDate(dst, value []byte) []byte {
	days := signed(value)
	if days == math.MaxInt32 || days == -math.MaxInt32 {
		return appendInfinity(dst, days < 0)
	}
	return time.Unix(days*secondsPerDay, 0).UTC().AppendFormat(dst, `"2006-01-02"`)
}

// appendInterval writes months, days and milliseconds as an ISO 8601 duration.
func appendInterval(dst, value []byte) []byte {
	months, days := binary.LittleEndian.Uint32(value), binary.LittleEndian.Uint32(value[4:])
	millis := binary.LittleEndian.Uint32(value[8:])
	dst = fmt.Appendf(dst, `"P%dM%dDT%d.%03d`, months, days, millis/1000, millis%1000)
	return append(bytes.TrimSuffix(bytes.TrimRight(dst, "0"), []byte(".")), `S"`...)
}
