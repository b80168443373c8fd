package option

import (
	"errors"
	"fmt"
	"math/big"
	"strings"
	"time"
	"unicode"
)

// A Duration is written 500ms, 15m, 6h30m, 1d, "1 hour" or "30 days"; a bare
// number is seconds. {seconds: 3600} and {duration: 1 hour} work too. It is never
// negative.
type Duration time.Duration

const day = 24 * time.Hour

var errDuration = errors.New(`expected a duration such as 30s, 15m, 6h30m or "30 days"`)

func (d Duration) String() string {
	if d > 0 && time.Duration(d)%day == 0 {
		return fmt.Sprintf("%dd", time.Duration(d)/day)
	}
	text := time.Duration(d).String()
	if strings.HasSuffix(text, "m0s") {
		text = strings.TrimSuffix(text, "0s")
	}
	if strings.HasSuffix(text, "h0m") {
		text = strings.TrimSuffix(text, "0m")
	}
	return text
}

// MarshalText returns a text that UnmarshalText reads back.
func (d Duration) MarshalText() ([]byte, error) { return []byte(d.String()), nil }

// UnmarshalText reads any spelling of a duration but the maps.
func (d *Duration) UnmarshalText(text []byte) error {
	const longest = 100
	rest := strings.TrimSpace(string(text))
	switch {
	case strings.HasPrefix(rest, "-"):
		return errors.New("a duration cannot be negative")
	case rest == "" || len(rest) > longest:
		return errDuration
	case !strings.ContainsFunc(rest, unicode.IsLetter):
		rest += "s"
	}
	total := new(big.Rat)
	for rest != "" {
		var digits, word string
		digits, rest = cutWhile(rest, func(r rune) bool { return r == '.' || '0' <= r && r <= '9' })
		word, rest = cutWhile(strings.TrimLeft(rest, " "), unicode.IsLetter)
		rest = strings.TrimLeft(rest, " ,")
		unit, err := durationUnit(word)
		if err != nil {
			return err
		}
		count, ok := new(big.Rat).SetString(digits)
		if !ok {
			return errDuration
		}
		total.Add(total, count.Mul(count, big.NewRat(int64(unit), 1)))
	}
	nanoseconds := new(big.Int).Quo(total.Num(), total.Denom())
	if !nanoseconds.IsInt64() {
		return errors.New("a duration can be at most 292 years")
	}
	*d = Duration(nanoseconds.Int64())
	return nil
}

func cutWhile(s string, match func(rune) bool) (head, rest string) {
	rest = strings.TrimLeftFunc(s, match)
	return s[:len(s)-len(rest)], rest
}

func durationUnit(word string) (time.Duration, error) {
	if word == "M" {
		return 0, errors.New("a capital M could be minutes or months; write m for minutes, or a number of days")
	}
	switch strings.ToLower(word) {
	case "ns", "nanosecond", "nanoseconds":
		return time.Nanosecond, nil
	case "us", "µs", "μs", "microsecond", "microseconds":
		return time.Microsecond, nil
	case "ms", "msec", "millis", "millisecond", "milliseconds":
		return time.Millisecond, nil
	case "s", "sec", "secs", "second", "seconds":
		return time.Second, nil
	case "m", "min", "mins", "minute", "minutes":
		return time.Minute, nil
	case "h", "hr", "hrs", "hour", "hours":
		return time.Hour, nil
	case "d", "day", "days":
		return day, nil
	case "w", "week", "weeks":
		return 7 * day, nil
	case "mo", "month", "months", "y", "year", "years":
		return 0, errors.New("months and years have no fixed length; write a number of days")
	}
	return 0, errDuration
}

// UnmarshalJSON reads any spelling of a duration.
func (d *Duration) UnmarshalJSON(text []byte) error {
	v, err := parseValue(text)
	if err != nil {
		return err
	}
	if len(v.members) == 1 && (v.members[0].Key == "seconds" || v.members[0].Key == "duration") {
		v = v.members[0].Value
	} else if v.kind == kindMap {
		return errors.New("expected {seconds: 3600} or {duration: 1 hour}")
	}
	return d.UnmarshalText([]byte(v.text))
}

// JSONSchema describes a duration.
func (Duration) JSONSchema() string {
	return `{"type":["string","number","object"],"format":"` + FormatDuration + `"}`
}
