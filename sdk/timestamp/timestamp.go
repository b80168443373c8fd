// Package timestamp reads the times that events carry, so that the host and plugins agree on them.
package timestamp

import (
	"bytes"
	"errors"
	"strconv"
	"time"
)

// ErrNotTime is the error for text that has the shape of no known time.
var ErrNotTime = errors.New("not an RFC 3339 time or an epoch number")

// Parse reads RFC 3339 and its everyday spellings, the times of web server logs and
// HTTP, or what [Epoch] does. The zone applies where the text names none.
func Parse(text []byte, zone *time.Location) (time.Time, error) {
	// Fewer digits than this are more likely a year or a date than a time in 1970.
	const epochDigits = 9
	switch {
	case leadingDigits(text) >= epochDigits:
		return Epoch(text, 0)
	case len(text) < len(time.DateOnly):
		return time.Time{}, ErrNotTime
	case text[4] == '-':
		return parseISO(text, zone)
	case text[2] == '/':
		return time.Parse("02/Jan/2006:15:04:05 -0700", string(text))
	case bytes.HasSuffix(text, []byte(" GMT")):
		return time.Parse(time.RFC1123, string(text))
	default:
		return time.Parse(time.RFC1123Z, string(text))
	}
}

// parseISO respells the text as RFC 3339, for which package time has a fast path.
func parseISO(text []byte, zone *time.Location) (time.Time, error) {
	// The commonest spelling needs no change.
	var t time.Time
	if len(text) > len(time.DateTime) && text[len(time.DateOnly)] == 'T' && text[len(text)-1] == 'Z' && t.UnmarshalText(text) == nil {
		return t, nil
	}
	date, clock, offset := text[:len(time.DateOnly)], []byte("00:00"), []byte(nil)
	if rest := text[len(date):]; len(rest) > 0 {
		if rest[0] != 'T' && rest[0] != 't' && rest[0] != ' ' {
			return time.Time{}, ErrNotTime
		}
		end := 1
		for end < len(rest) && (rest[end]-'0' <= 9 || rest[end] == ':' || rest[end] == '.' || rest[end] == ',') {
			end++
		}
		clock, offset = rest[1:end], bytes.TrimSpace(rest[end:])
	}
	spelt := append(append(append(make([]byte, 0, 48), date...), 'T'), clock...)
	if len(clock) == len("15:04") {
		spelt = append(spelt, ":00"...)
	}
	switch string(offset) {
	case "":
		if zone != time.UTC {
			return time.ParseInLocation("2006-01-02T15:04:05", string(spelt), zone)
		}
		fallthrough
	case "Z", "z", "UTC", "GMT":
		return time.Parse(time.RFC3339, string(append(spelt, 'Z')))
	}
	// Go prints the zone's name after its offset.
	switch offset, _, _ = bytes.Cut(offset, []byte(" ")); len(offset) {
	case len("+07"):
		spelt = append(append(spelt, offset...), ":00"...)
	case len("+0700"):
		spelt = append(append(append(spelt, offset[:3]...), ':'), offset[3:]...)
	default:
		spelt = append(spelt, offset...)
	}
	return time.Parse(time.RFC3339, string(spelt))
}

// Epoch reads a decimal count of units since 1970. A zero unit is chosen by the
// count's size, which is right for all times from 1974 to 5138.
func Epoch(text []byte, unit time.Duration) (time.Time, error) {
	if bytes.ContainsAny(text, "eE") {
		f, err := strconv.ParseFloat(string(text), 64)
		if err != nil {
			return time.Time{}, ErrNotTime
		}
		text = strconv.AppendFloat(make([]byte, 0, 32), f, 'f', -1, 64)
	}
	whole, fraction, _ := bytes.Cut(text, []byte("."))
	count, err := strconv.ParseInt(string(whole), 10, 64)
	if err != nil || leadingDigits(fraction) < len(fraction) {
		return time.Time{}, ErrNotTime
	}
	if unit == 0 {
		unit = time.Second
		for size := count / 1e11; size != 0 && unit > time.Nanosecond; size /= 1000 {
			unit /= 1000
		}
	}
	var part time.Duration
	for i, place := 0, unit/10; i < len(fraction) && place > 0; i, place = i+1, place/10 {
		part += time.Duration(fraction[i]-'0') * place
	}
	if whole[0] == '-' {
		part = -part
	}
	perSecond := int64(time.Second / unit)
	return time.Unix(count/perSecond, count%perSecond*int64(unit)+int64(part)).UTC(), nil
}

func leadingDigits(text []byte) (count int) {
	for count < len(text) && text[count]-'0' <= 9 {
		count++
	}
	return count
}
