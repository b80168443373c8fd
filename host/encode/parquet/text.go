package parquet

import (
	"bytes"

	"github.com/bucketline/bucketline/host/event"
)

// lines are events as compact JSON that the scanner has passed. Finding where a
// value ends is then far less work than checking it.
type lines struct {
	text []byte
	// No backslash comes before clear, so most strings need only their quote found.
	clear     int
	unescaped []byte
}

// seek must come before reading from an earlier place.
func (l *lines) seek(i int) { l.clear = i }

// stringEnd finds the end of the string at i.
func (l *lines) stringEnd(i int) (end int, escaped bool) {
	const lookAhead = 2 << 10
	quote := i + 1 + bytes.IndexByte(l.text[i+1:], '"')
	for l.clear < quote {
		if l.text[l.clear] == '\\' {
			if escaped, l.clear = true, l.clear+2; l.clear > quote {
				quote = l.clear + bytes.IndexByte(l.text[l.clear:], '"')
			}
		}
		ahead := l.text[l.clear:min(l.clear+lookAhead, len(l.text))]
		if n := bytes.IndexByte(ahead, '\\'); n >= 0 {
			l.clear += n
		} else {
			l.clear += len(ahead)
		}
	}
	return quote + 1, escaped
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

// valueEnd finds the end of the value at i.
func (l *lines) valueEnd(i int) int {
	for depth := 0; ; {
		switch l.text[i] {
		case '"':
			i, _ = l.stringEnd(i)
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
			return i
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
func (l *lines) afterComma(i int) int {
	if l.text[i] == ',' {
		return i + 1
	}
	return i
}

// shadowed finds the values in the object at i whose key comes again, by where they start.
func (l *lines) shadowed(i int) map[int]bool {
	defer l.seek(l.clear)
	l.seek(i)
	latest, shadowed := map[string]int{}, map[int]bool{}
	for i++; l.text[i] != '}'; i = l.afterComma(l.valueEnd(i)) {
		name, colon := l.stringAt(i)
		if earlier, ok := latest[string(name)]; ok {
			shadowed[earlier] = true
		}
		i = colon + 1
		latest[string(name)] = i
	}
	return shadowed
}
