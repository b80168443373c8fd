package job

import (
	"crypto/sha256"
	"encoding/hex"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// json returns the value as this machine uses it.
func (n *node) json() []byte { return n.appendJSON(nil, asUsed) }

// A form is a way to write a node as JSON.
type form int

const (
	asUsed form = iota
	// withoutSecrets leaves ${secret|name} as it is, and a literal secret empty.
	withoutSecrets
	// canonical also leaves files' names as they are, and sorts keys.
	canonical
)

// digest identifies the value on any machine, whatever its secrets and the order of its keys.
func (n *node) digest() string {
	sum := sha256.Sum256(n.appendJSON(nil, canonical))
	return hex.EncodeToString(sum[:16])
}

func (n *node) appendJSON(dst []byte, f form) []byte {
	switch {
	case n.withoutCredential != nil && f == withoutSecrets:
		return appendQuoted(dst, *n.withoutCredential)
	case n.filled != nil && (f == asUsed || f == withoutSecrets && n.text != "" && !n.holdsSecret()):
		return appendQuoted(dst, *n.filled)
	case n.kind == kindNull:
		return append(dst, "null"...)
	case n.kind == kindText:
		return appendQuoted(dst, n.text)
	case n.kind == kindBool:
		return append(dst, strings.ToLower(n.text)...)
	case n.kind == kindNumber:
		return append(dst, n.text...)
	}
	children, brackets := n.children, "[]"
	if n.kind == kindMap {
		brackets = "{}"
		if f == canonical {
			children = slices.SortedFunc(slices.Values(children), func(a, b *node) int { return strings.Compare(a.key, b.key) })
		}
	}
	dst = append(dst, brackets[0])
	for i, child := range children {
		if i > 0 {
			dst = append(dst, ',')
		}
		if n.kind == kindMap {
			dst = append(appendQuoted(dst, child.key), ':')
		}
		dst = child.appendJSON(dst, f)
	}
	return append(dst, brackets[1])
}

func appendQuoted(dst []byte, text string) []byte {
	dst, _ = jsontext.AppendQuote(dst, text) // fails only on invalid UTF-8, which is refused where it enters
	return dst
}

func escapeForJSON(text string) []byte {
	quoted := appendQuoted(nil, text)
	return quoted[1 : len(quoted)-1]
}
