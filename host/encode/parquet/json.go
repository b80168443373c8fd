package parquet

import (
	"bytes"

	"github.com/bucketline/bucketline/host/event"
)

// appendPortableJSON is AppendJSON, but with U+FFFD for half a surrogate pair, as
// in a string column. One such escape makes DuckDB refuse the whole column.
func appendPortableJSON(dst []byte, v event.Value) []byte {
	whole := v.AppendJSON(dst)
	if mayHoldSurrogate(whole[len(dst):]) {
		return appendRequoted(whole[:len(dst)], v)
	}
	return whole
}

func appendRequoted(dst []byte, v event.Value) []byte {
	switch v.Kind() {
	case event.String:
		return event.AppendString(dst, v.Text())
	case event.Object:
		dst = append(dst, '{')
		for name, member := range v.Members() {
			dst = appendRequoted(appendKey(dst, name), member)
		}
		return append(dst, '}')
	case event.Array:
		dst = append(dst, '[')
		for element := range v.Elements() {
			dst = appendRequoted(appendComma(dst), element)
		}
		return append(dst, ']')
	}
	return v.AppendJSON(dst)
}

func mayHoldSurrogate(text []byte) bool {
	return bytes.Contains(text, []byte(`\ud`)) || bytes.Contains(text, []byte(`\uD`))
}

// appendComma separates the next item of the open object or array from the last, if there was one.
func appendComma(dst []byte) []byte {
	if last := dst[len(dst)-1]; last == '{' || last == '[' {
		return dst
	}
	return append(dst, ',')
}

func appendKey(dst, key []byte) []byte {
	return append(event.AppendString(appendComma(dst), key), ':')
}
