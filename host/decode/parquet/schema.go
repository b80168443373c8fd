package parquet

import (
	"strings"
	"unicode/utf8"

	"github.com/parquet-go/parquet-go/deprecated"
	"github.com/parquet-go/parquet-go/format"

	"github.com/bucketline/bucketline/host/event"
)

// A field is an element of the schema, as the file lays it out.
type field struct {
	*format.SchemaElement
	parent   *field
	children []*field
	rep, def uint8
	columns  []*column // the leaves under it
}

func (f *field) repeated() bool { return f.RepetitionType.V == format.Repeated }

func (f *field) path() string {
	if f.parent == nil || f.parent.parent == nil {
		return f.Name
	}
	const longest = 200 // of the parent's part, so that long names are not copied into every leaf
	parent := f.parent.path()
	return strings.ToValidUTF8(parent[:min(len(parent), longest)], "") + "." + f.Name
}

func (f *field) child(name string) *field {
	for _, c := range f.children {
		if c.Name == name {
			return c
		}
	}
	return nil
}

// buildSchema creates the reader's columns, and returns the node that makes rows of them.
func (r *reader) buildSchema(elements []format.SchemaElement) *node {
	if len(elements) > maxSchemaFields {
		fail(unsupportedf("a schema of over %d fields", maxSchemaFields))
	}
	root, rest := r.parseField(elements, nil, 0)
	if len(rest) > 0 {
		fail(brokenf("its schema has fields that belong to no group"))
	}
	return objectNode(root, valueNode)
}

// parseField takes one field and its descendants from the schema, which lists them depth first.
func (r *reader) parseField(elements []format.SchemaElement, parent *field, depth int) (*field, []format.SchemaElement) {
	if len(elements) == 0 {
		fail(brokenf("its schema lacks fields that it announces"))
	}
	if depth > maxDepth {
		fail(unsupportedf("a schema nested over %d levels deep", maxDepth))
	}
	f, rest := &field{SchemaElement: &elements[0], parent: parent}, elements[1:]
	if parent != nil {
		f.rep, f.def = parent.rep, parent.def
		if f.RepetitionType.V != format.Required {
			f.def++
		}
		if f.repeated() {
			f.rep++
		}
	}
	first := len(r.columns)
	for range f.NumChildren.V {
		var child *field
		child, rest = r.parseField(rest, f, depth+1)
		f.children = append(f.children, child)
	}
	if parent != nil && len(f.children) == 0 {
		physical := physicalTypeOf(f)
		r.columns = append(r.columns, &column{reader: r, columnType: columnType{
			name: f.path(), physical: physical, render: rendererOf(f, physical), maxRep: f.rep, maxDef: f.def,
		}})
	}
	f.columns = r.columns[first:]
	return f, rest
}

// valueNode is the node for all that a field holds: a list, if the field is repeated.
func valueNode(f *field) *node {
	if f.repeated() {
		return repeatedNode(listKind, f, itemNode(f))
	}
	return itemNode(f)
}

// itemNode is the node for one occurrence of a field.
func itemNode(f *field) *node {
	if len(f.children) == 0 {
		return &node{kind: leafKind, def: f.def, columns: f.columns}
	}
	switch annotationOf(f).(type) {
	case *format.ListType:
		return listNode(f)
	case *format.MapType:
		return mapNode(f)
	case *format.VariantType:
		return variantNode(f)
	}
	if f.ConvertedType.Valid && f.ConvertedType.V == deprecated.MapKeyValue && !f.repeated() {
		return mapNode(f) // old writers put the annotation of the entries on the map
	}
	return objectNode(f, valueNode)
}

func objectNode(f *field, member func(*field) *node) *node {
	n := &node{kind: objectKind, def: f.def, columns: f.columns}
	for _, child := range f.children {
		if !utf8.ValidString(child.Name) {
			fail(brokenf("the name of field %q is not UTF-8", child.path()))
		}
		m := member(child)
		m.key = append(event.AppendString(append(make([]byte, 0, 1+shortSize), ','), []byte(child.Name)), ':')
		n.children = append(n.children, m)
	}
	return n
}

// repeatedNode is a list or a map with an item for each occurrence of the repeated field.
func repeatedNode(k kind, repeated *field, children ...*node) *node {
	return &node{kind: k, def: repeated.def - 1, rep: repeated.rep, columns: repeated.columns, children: children}
}

// repeatedChild returns the one field that a LIST or a MAP must have.
func repeatedChild(f *field) *field {
	if len(f.children) != 1 || !f.children[0].repeated() {
		fail(brokenf("list or map %q does not consist of one repeated field", f.path()))
	}
	return f.children[0]
}

// listNode follows the format's rules for lists from before the three-level layout.
func listNode(f *field) *node {
	r := repeatedChild(f)
	if len(r.children) != 1 || r.children[0].repeated() || r.Name == "array" || r.Name == f.Name+"_tuple" {
		return repeatedNode(listKind, r, itemNode(r))
	}
	return repeatedNode(listKind, r, itemNode(r.children[0]))
}

// mapNode finds the key and the value by position, since their names vary.
func mapNode(f *field) *node {
	r := repeatedChild(f)
	if len(r.children) < 1 || len(r.children) > 2 {
		fail(brokenf("the entries of map %q are not a key and a value", f.path()))
	}
	n := repeatedNode(mapKind, r)
	for _, child := range r.children {
		n.children = append(n.children, valueNode(child))
	}
	return n
}
