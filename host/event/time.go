package event

import (
	"bytes"
	"time"

	"github.com/bucketline/bucketline/sdk/timestamp"
)

// Time reads the value as a time, which is in UTC unless it says otherwise.
func (v Value) Time() (time.Time, error) { return v.TimeIn(time.UTC) }

// TimeIn reads a string with [timestamp.Parse] and a number with [timestamp.Epoch]. The result is in UTC.
func (v Value) TimeIn(zone *time.Location) (time.Time, error) {
	var t time.Time
	err := timestamp.ErrNotTime
	switch v.Kind() {
	case Number:
		t, err = timestamp.Epoch(v.Text(), 0)
	case String:
		t, err = timestamp.Parse(bytes.TrimSpace(v.Text()), zone)
	}
	const year0, year10000 = -62167219200, 253402300800
	if err != nil || t.Unix() < year0 || t.Unix() >= year10000 {
		return time.Time{}, timestamp.ErrNotTime
	}
	return t.UTC(), nil
}
