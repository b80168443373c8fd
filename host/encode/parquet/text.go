package parquet

import (
	"bytes"

	"github.com/bucketline/bucketline/host/event"
)

// lines are events as compact JSON that the scanner has passed. Finding where a
// value ends is then far less work than checking it.
type lines struct {
	text      []byte
	unescaped []byte
}

// stringEnd finds the end of the string at i.
func (l *lines) stringEnd(i int) (end int, escaped bool) {
	for quote := i; ; escaped = true {
		if i++; i > quote {
			quote = i + bytes.IndexByte(l.text[i:], '"')
		}
		plain := bytes.IndexByte(l.text[i:quote], '\\')
		if plain < 0 {
			return quote + 1, escaped
		}
		i += plain + 1
	}
}

// stringAt gives the string at i, which is valid until the next call, and its end.
func (l *lines) stringAt(i int) (text []byte, end int) {
	end, escaped := l.stringEnd(i)
	if text = l.text[i+1 : end-1]; !escaped {
		return text, end
	}
	l.unescaped = event.AppendUnescaped(l.unescaped[:0], text)
	return l.unescaped, end
}

// valueEnd finds the end of the value at i, and says whether any of its strings has an escape.
func (l *lines) valueEnd(i int) (end int, escaped bool) {
	for depth := 0; ; {
		switch l.text[i] {
		case '"':
			end, found := l.stringEnd(i)
			i, escaped = end, escaped || found
		case '{', '[':
			i, depth = i+1, depth+1
		case '}', ']':
			i, depth = i+1, depth-1
		case ',', ':':
			i++
		default:
			i = scalarEnd(l.text, i)
		}
		if depth == 0 {
			return i, escaped
		}
	}
}

// scalarEnd finds the end of a number or a word.
func scalarEnd(text []byte, i int) int {
	for i < len(text) && text[i] != ',' && text[i] != '}' && text[i] != ']' {
		i++
	}
	return i
}

// afterComma is where the next member or element starts, or the closing bracket stands.
func afterComma(text []byte, i int) int {
	if text[i] == ',' {
		return i + 1
	}
	return i
}

// shadowed finds the values in the object at i whose key comes again, by where they start.
func (l *lines) shadowed(i int) map[int]bool {
	latest, shadowed := map[string]int{}, map[int]bool{}
	for i++; l.text[i] != '}'; i = afterComma(l.text, i) {
		name, colon := l.stringAt(i)
		if earlier, ok := latest[string(name)]; ok {
			shadowed[earlier] = true
		}
		latest[string(name)] = colon + 1
		i, _ = l.valueEnd(colon + 1)
	}
	return shadowed
}
