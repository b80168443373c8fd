package option

import (
	"errors"
	"math"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize"
)

// A Size is a number of bytes, written 4096, 256MB (powers of 1000) or "16 MiB"
// (powers of 1024).
type Size int64

func (s Size) String() string {
	for _, text := range []string{humanize.IBytes(uint64(s)), humanize.Bytes(uint64(s))} {
		if exact, err := humanize.ParseBytes(text); err == nil && exact == uint64(s) {
			return strings.Replace(text, ".0 ", " ", 1)
		}
	}
	return strconv.FormatInt(int64(s), 10) + " B"
}

// MarshalText gives the size as [Size.String] does.
func (s Size) MarshalText() ([]byte, error) { return []byte(s.String()), nil }

// UnmarshalText reads a size.
func (s *Size) UnmarshalText(text []byte) error {
	n, err := humanize.ParseBytes(strings.TrimSpace(string(text)))
	// The library drops commas, which would make 15 MB of "1,5 MB".
	if err != nil || n > math.MaxInt64 || strings.Contains(string(text), ",") {
		return errors.New(`expected a size such as 4096, 256MB or "16 MiB"`)
	}
	*s = Size(n)
	return nil
}

// JSONSchema describes a size.
func (Size) JSONSchema() string {
	return `{"type":["string","integer"],"format":"` + FormatSize + `"}`
}
