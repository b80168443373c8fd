package parquet

import (
	"slices"
	"strings"
)

// A kind is the type of a field.
type kind uint8

const (
	kindNull kind = iota // inferred from nothing but nulls so far
	kindBoolean
	kindInt32
	kindInt64
	kindDouble
	kindString
	kindTimestamp
	kindDate
	kindDecimal
	kindJSON
	kindList
	kindStruct
)

var kindNames = [...]string{
	kindNull: "null", kindBoolean: "boolean", kindInt32: "int32", kindInt64: "int64", kindDouble: "double",
	kindString: "string", kindTimestamp: "timestamp", kindDate: "date", kindDecimal: "decimal",
	kindJSON: "json", kindList: "list", kindStruct: "struct",
}

func (k kind) String() string { return kindNames[k] }

// maxDepth is how many objects and arrays a column may lie in. An event is the first.
const maxDepth = 20

// extraName is the column for what has no column of its own.
const extraName = "_extra"

// A schema is a tree of fields, declared or inferred.
type schema struct {
	root     field
	fields   int // how many there are below the root
	declared bool
	extra    *field // the _extra column, if there is one
}

func newSchema() *schema { return &schema{root: field{kind: kindStruct}} }

func (s *schema) addExtra() { s.extra = &field{name: extraName, kind: kindJSON} }

// top lists the fields of a row.
func (s *schema) top() []*field {
	if s.extra == nil {
		return s.root.children
	}
	return append(slices.Clip(s.root.children), s.extra)
}

// clone copies the tree. The copy shares its cells' memory, and cannot be widened by name.
func (s *schema) clone() *schema {
	return &schema{root: *s.root.clone(), fields: s.fields, declared: s.declared, extra: s.extra.clone()}
}

func (f *field) clone() *field {
	if f == nil {
		return nil
	}
	c := *f
	c.element, c.children, c.first, c.next = f.element.clone(), slices.Clone(f.children), nil, nil
	for i, child := range c.children {
		c.children[i] = child.clone()
	}
	return &c
}

// flatten appends the fields and all beneath them to list, in the order of a file's columns.
func flatten(list []*field, fields ...*field) []*field {
	for _, f := range fields {
		switch list = append(list, f); f.kind {
		case kindStruct:
			list = flatten(list, f.children...)
		case kindList:
			list = flatten(list, f.element)
		}
	}
	return list
}

// sizeOf is the memory that the cells of the fields, and of all beneath them, take.
func sizeOf(fields []*field) (size int) {
	for _, f := range flatten(nil, fields...) {
		size += f.size()
	}
	return size
}

// A field is a place in the events: a member of an object, or the elements of an array.
type field struct {
	name  string
	key   key
	index int // its place among its siblings
	depth int

	kind             kind
	seen             class // what an inferred field has held
	open             bool  // in a Shape: it has keys that are not among its children
	precision, scale int   // of a decimal

	element  *field
	children []*field
	byName   map[string]int
	folded   map[string]bool // the children's names in lower case
	// first is the member that last began this object, and next the one that last followed this member.
	first, next *field

	cells
}

func (s *schema) newField(parent *field, name string) *field {
	s.fields++
	return &field{name: name, depth: parent.depth + 1}
}

func (s *schema) addElement(list *field) { list.element = s.newField(list, "element") }

func (s *schema) addChild(parent *field, name string) *field {
	if parent.byName == nil {
		parent.byName, parent.folded = map[string]int{}, map[string]bool{}
	}
	child := s.newField(parent, name)
	child.index, child.key = len(parent.children), newKey(name)
	parent.children = append(parent.children, child)
	parent.byName[name], parent.folded[strings.ToLower(name)] = child.index, true
	return child
}

// child finds a member. Events mostly keep their order, so it looks at the expected place first.
func (f *field) child(name []byte, expected int) *field {
	if expected < len(f.children) && f.children[expected].name == string(name) {
		return f.children[expected]
	}
	if i, ok := f.byName[string(name)]; ok {
		return f.children[i]
	}
	return nil
}

// collides reports whether a query engine, which ignores case, would take name for one of f's children.
func (f *field) collides(name string) bool { return f.folded[strings.ToLower(name)] }

// maxNameSize is the longest column name that Athena's catalogue takes.
const maxNameSize = 255

func usableName(name string) bool {
	return name != "" && len(name) <= maxNameSize && !strings.ContainsFunc(name, func(r rune) bool { return r < ' ' })
}
