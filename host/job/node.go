package job

import (
	"iter"
	"slices"
	"strconv"
	"strings"
)

type kind int

const (
	kindNull kind = iota
	kindBool
	kindNumber
	kindText
	kindList
	kindMap
)

type position struct {
	line, column int
	// file is empty for the job's own.
	file string
}

// A node is one value of the job. Aliases and context values are copied into
// place, so a node has one parent and can be changed alone.
type node struct {
	// position is that of the key, for a member of a map.
	position
	parent *node
	// key is the node's name in a map, or its index in a list.
	key      string
	kind     kind
	children []*node

	// text is a scalar as written, with the context filled in.
	text string
	// pieces is text, cut at its secrets and at values that came from outside the job.
	pieces []piece
	// filled, when set, is text as this machine uses it: secrets and files resolved.
	filled *string
	// withoutCredential, when set, is text less a credential that is written out in it.
	withoutCredential *string
	// excused is set once no further problem with the node is worth reporting.
	excused bool
}

func (n *node) scalar() bool { return n.kind == kindBool || n.kind == kindNumber || n.kind == kindText }

func (n *node) holdsSecret() bool {
	return slices.ContainsFunc(n.pieces, func(p piece) bool { return p.secret != "" })
}

// adopt adds child to a map under key, or to the end of a list.
func (n *node) adopt(key string, child *node) {
	if n.kind == kindList {
		key = strconv.Itoa(len(n.children))
	}
	child.parent, child.key = n, key
	n.children = append(n.children, child)
}

// become gives n a copy of other's value, and leaves it in its place.
func (n *node) become(other *node) {
	n.kind, n.text, n.pieces, n.excused, n.children = other.kind, other.text, other.pieces, other.excused, nil
	for _, child := range other.children {
		copied := &node{position: child.position}
		copied.become(child)
		n.adopt(child.key, copied)
	}
}

// child returns nil if there is none of that key.
func (n *node) child(key string) *node {
	for _, child := range n.children {
		if child.key == key {
			return child
		}
	}
	return nil
}

// only returns a view of a map with just the members of these keys.
func (n *node) only(keys ...string) *node {
	return n.hiding(func(child *node) bool { return !slices.Contains(keys, child.key) })
}

// without returns a view of a map that lacks the members of these keys.
func (n *node) without(keys ...string) *node {
	return n.hiding(func(child *node) bool { return slices.Contains(keys, child.key) })
}

func (n *node) hiding(hidden func(*node) bool) *node {
	view := *n
	view.children = slices.DeleteFunc(slices.Clone(n.children), hidden)
	return &view
}

// find follows path as far as the job goes, and returns what is left of it. A key
// with dots in it may have been split into several steps.
func (n *node) find(path []string) (*node, []string) {
	for steps := 1; steps <= len(path); steps++ {
		if child := n.child(strings.Join(path[:steps], ".")); child != nil {
			return child.find(path[steps:])
		}
	}
	return n, path
}

func (n *node) path() []string {
	if n.parent == nil {
		return nil
	}
	return append(n.parent.path(), n.key)
}

// all yields n and everything in it.
func (n *node) all() iter.Seq[*node] {
	return func(yield func(*node) bool) { n.visit(yield) }
}

func (n *node) visit(yield func(*node) bool) bool {
	return yield(n) && !slices.ContainsFunc(n.children, func(child *node) bool { return !child.visit(yield) })
}

// weight is roughly the bytes that a copy of n takes.
func (n *node) weight() int {
	const perNode, perPiece = 160, 40
	total := 0
	for part := range n.all() {
		total += perNode + perPiece*len(part.pieces) + len(part.key) + len(part.text)
	}
	return total
}

func (n *node) height() int {
	height := 0
	for _, child := range n.children {
		height = max(height, child.height()+1)
	}
	return height
}
