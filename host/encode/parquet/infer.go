package parquet

import (
	"cmp"
	"slices"

	"github.com/bucketline/bucketline/host/event"
)

// Limits of an inferred schema. What is beyond them is kept as JSON.
const (
	maxTopKeys    = 1000
	maxNestedKeys = 256
	maxColumns    = 2000
	// maxFields bounds the tree while it grows, before it is cut to maxColumns.
	maxFields = 10_000
)

// A class is a set of the sorts of value that inference tells apart. Null is the empty set.
type class uint8

const (
	classBoolean     class = 1 << iota
	classInteger           // fits an int64 and a double
	classLongInteger       // fits only an int64
	classDouble            // fits only a double
	classString
	classArray
	classObject
	classJSON // fits nothing else
)

// classify gives the class of a value of f.
func classify(f *field, v event.Value) class {
	switch kind := v.Kind(); kind {
	case event.String:
		return classString
	case event.Number:
		return readNumber(v.Text()).class
	case event.Bool:
		return classBoolean
	case event.Null:
		return 0
	default:
		return f.containerClass(kind == event.Array)
	}
}

func (f *field) containerClass(array bool) class {
	switch {
	case f.depth >= maxDepth:
		return classJSON
	case array:
		return classArray
	}
	return classObject
}

// kind is the narrowest that holds all of the class exactly.
func (c class) kind() kind {
	switch c {
	case 0:
		return kindNull
	case classBoolean:
		return kindBoolean
	case classInteger, classLongInteger, classInteger | classLongInteger:
		return kindInt64
	case classDouble, classInteger | classDouble:
		return kindDouble
	case classString:
		return kindString
	case classArray:
		return kindList
	case classObject:
		return kindStruct
	}
	return kindJSON
}

func (s *schema) widen(f *field, c class) {
	f.seen |= c
	f.kind = f.seen.kind()
	if c == classArray && f.element == nil {
		s.addElement(f)
	}
}

// hasRoom reports whether the limits let f have another child.
func (s *schema) hasRoom(f *field) bool {
	if f == &s.root {
		return len(f.children) < maxTopKeys
	}
	return len(f.children) < maxNestedKeys && s.fields < maxFields
}

// admits reports whether a name that f lacks can become a column.
func (s *schema) admits(f *field, name []byte) bool {
	return s.hasRoom(f) && usableName(string(name)) && !f.collides(string(name))
}

// settle makes JSON of what Parquet cannot hold, or not in few enough columns.
func (s *schema) settle() {
	for _, f := range s.root.children {
		f.settleEmptyObjects()
	}
	for s.root.columns() > maxColumns {
		s.root.widestChild().bulk().kind = kindJSON
	}
	// Readers refuse a file without columns.
	if len(s.root.children) == 0 && s.extra == nil {
		s.addExtra()
	}
	for s.extra != nil && s.root.collides(s.extra.name) {
		s.extra.name += "_"
	}
}

// settleEmptyObjects is needed because a Parquet group must have a field.
func (f *field) settleEmptyObjects() {
	switch {
	case f.kind == kindList:
		f.element.settleEmptyObjects()
	case f.kind == kindStruct && len(f.children) == 0:
		f.kind = kindJSON
	case f.kind == kindStruct:
		for _, child := range f.children {
			child.settleEmptyObjects()
		}
	}
}

func (f *field) columns() int {
	switch f.kind {
	case kindList:
		return f.element.columns()
	case kindStruct:
		count := 0
		for _, child := range f.children {
			count += child.columns()
		}
		return count
	}
	return 1
}

func (f *field) widestChild() *field {
	return slices.MaxFunc(f.children, func(a, b *field) int { return cmp.Compare(a.columns(), b.columns()) })
}

// bulk is the innermost object that holds most of f's columns, which must be several.
func (f *field) bulk() *field {
	if f.kind == kindList {
		return f.element.bulk()
	}
	if child := f.widestChild(); 2*child.columns() > f.columns() {
		return child.bulk()
	}
	return f
}
