package parquet

import (
	"fmt"

	"github.com/bucketline/bucketline/host/event"
)

type kind uint8

const (
	leafKind kind = iota
	objectKind
	listKind    // the child is the element
	mapKind     // the children are the key and, usually, the value
	variantKind // the children are the metadata and a shreddedKind
	shreddedKind
)

// A node makes one JSON value from the next entries of its columns.
type node struct {
	kind     kind
	def      uint8  // it is null below this definition level; at it, a list or a map is empty
	rep      uint8  // the repetition level of a list's or a map's further items
	key      []byte // `,"name":`, for a member of an object
	columns  []*column
	children []*node

	binary, typed *node // the two forms of a shreddedKind; either may be nil
}

func (n *node) peek() entry { return n.columns[0].peek() }

func (n *node) isNull() bool { return n.def > 0 && n.peek().def < n.def }

// skip passes a null or an empty list, which takes one entry in every column.
func (n *node) skip() {
	for _, c := range n.columns {
		if len(c.take()) > 0 {
			fail(brokenf("column %q has a value inside a null", c.name))
		}
	}
}

// An assembler builds one row at a time.
type assembler struct {
	json      []byte
	rejection string
	discarded int       // bytes of a row that is over the limit
	repeated  []*column // those inside lists and maps
	key       []byte
	metadata  variantMetadata
}

// assemble returns the next row, or the reason to reject it.
func (a *assembler) assemble(root *node) (json []byte, rejection string) {
	a.rejection, a.discarded = "", 0
	a.json = a.bound(a.appendObject(a.json[:0], root))
	for _, c := range a.repeated {
		if c.peek().rep != 0 {
			fail(brokenf("column %q is out of step with the others", c.name))
		}
	}
	return a.json, a.rejection
}

func (a *assembler) reject(c *column, fault string) {
	if a.rejection == "" {
		a.rejection = fmt.Sprintf("Parquet column %q %s", c.name, fault)
	}
}

// bound drops the text of a row that has grown too large. Its entries must still be passed.
func (a *assembler) bound(dst []byte) []byte {
	if len(dst) <= maxRowSize {
		return dst
	}
	return a.discard(dst)
}

func (a *assembler) discard(dst []byte) []byte {
	if a.discarded += len(dst); a.discarded > maxSkippedRow {
		fail(unsupportedf("a row of over %d GiB as JSON", maxSkippedRow>>30))
	}
	a.rejection = fmt.Sprintf("the Parquet row is over the limit of %d MiB as JSON", maxRowSize>>20)
	return dst[:0]
}

func (a *assembler) appendNode(dst []byte, n *node) []byte {
	if n.kind == leafKind {
		c := n.columns[0]
		switch text := c.take(); {
		case len(text) == 0:
			return append(dst, "null"...)
		case text[0] == faultMark:
			a.reject(c, string(text[1:]))
			return append(dst, "null"...)
		default:
			return a.bound(append(dst, text...))
		}
	}
	if n.isNull() {
		n.skip()
		return append(dst, "null"...)
	}
	switch n.kind {
	case objectKind:
		return a.appendObject(dst, n)
	case listKind:
		return append(a.appendItems(append(dst, '['), n), ']')
	case mapKind:
		return append(a.appendItems(append(dst, '{'), n), '}')
	case variantKind:
		return a.appendVariant(dst, n)
	default:
		return a.appendShredded(dst, n)
	}
}

func (a *assembler) appendObject(dst []byte, n *node) []byte {
	dst = append(dst, '{')
	comma := 1 // the first key goes without
	for _, member := range n.children {
		dst, comma = appendShort(dst, member.key[comma:]), 0
		// Most members are leaves whose text lies ready, and need no call.
		if c := member.columns[0]; member.kind == leafKind && c.at < len(c.entries) {
			if e := c.entries[c.at]; e.end > e.start && c.text[e.start] != faultMark && len(dst)+int(e.end-e.start) <= maxRowSize {
				dst = appendShort(dst, c.text[e.start:e.end])
				c.at++
				continue
			}
		}
		dst = a.appendNode(dst, member)
	}
	return append(dst, '}')
}

func (a *assembler) appendItems(dst []byte, n *node) []byte {
	if n.peek().def == n.def {
		n.skip()
		return dst
	}
	for {
		if n.kind == mapKind {
			dst = a.appendMapEntry(dst, n)
		} else {
			dst = a.appendNode(dst, n.children[0])
		}
		if n.peek().rep < n.rep {
			return dst
		}
		dst = a.bound(append(dst, ','))
	}
}

// appendMapEntry uses the JSON of a key that is not a string as its name.
func (a *assembler) appendMapEntry(dst []byte, n *node) []byte {
	start := len(dst)
	dst = a.appendNode(dst, n.children[0])
	if a.rejection == "" && dst[start] != '"' {
		a.key = append(a.key[:0], dst[start:]...)
		dst = a.bound(event.AppendString(dst[:start], a.key))
	}
	if len(n.children) == 1 {
		return append(dst, ":null"...)
	}
	return a.appendNode(append(dst, ':'), n.children[1])
}
