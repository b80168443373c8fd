package option

import (
	"errors"
	"strings"
	"time"
)

// A Time is written in RFC 3339, as a date, or as "2019-07-10 18:45:00.000 +0200".
// It is in UTC unless it gives an offset.
type Time struct{ time.Time }

// ParseTime reads the spellings of a [Time], in zone unless text gives an offset.
func ParseTime(text string, zone *time.Location) (time.Time, error) {
	text = strings.ToUpper(strings.TrimSpace(text))
	if local, ok := strings.CutSuffix(text, " UTC"); ok {
		text, zone = local, time.UTC
	}
	text = strings.ReplaceAll(strings.Replace(text, " ", "T", 1), " ", "")
	for _, clock := range []string{"T15:04:05", "T15:04", ""} {
		for _, offset := range []string{"Z07:00", "Z0700", "Z07", ""} {
			if clock == "" && offset != "" {
				continue
			}
			if t, err := time.ParseInLocation(time.DateOnly+clock+offset, text, zone); err == nil {
				return t, nil
			}
		}
	}
	return time.Time{}, errors.New(`expected a time such as 2026-12-01, 2026-12-01T18:45:00Z or "2026-12-01 18:45:00 +0200"`)
}

// UnmarshalText reads a time.
func (t *Time) UnmarshalText(text []byte) (err error) {
	t.Time, err = ParseTime(string(text), time.UTC)
	return err
}

// UnmarshalJSON reads a time from a JSON string.
func (t *Time) UnmarshalJSON(text []byte) error {
	v, err := parseValue(text)
	if err != nil {
		return err
	}
	return t.UnmarshalText([]byte(v.text))
}

// JSONSchema describes a time.
func (Time) JSONSchema() string { return `{"type":"string","format":"` + FormatTime + `"}` }
