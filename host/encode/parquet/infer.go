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
	switch kind := v.Kind(); {
	case kind == event.String:
		return classString
	case kind == event.Number:
		return classifyNumber(v.Text())
	case kind == event.Bool:
		return classBoolean
	case kind == event.Null:
		return 0
	case f.depth >= maxDepth:
		return classJSON
	case kind == event.Array:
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

// inferredRow and the methods that it calls return false where they may not widen the schema and need to.
//
// The event itself cannot become JSON as a nested object can, so its awkward members go to _extra.
func (r *recorder) inferredRow(row event.Value) bool {
	root := &r.schema.root
	seats, ok := r.seatRow(row)
	if !ok {
		return false
	}
	r.tape.addTag(tagObject)
	for i, member := range seats {
		if member.Absent() {
			continue
		}
		r.tape.addKey(root.children[i])
		if !r.inferredValue(root.children[i], member) {
			return false
		}
	}
	r.tape.addTag(tagEnd)
	r.tape.endRow(r.extra)
	return true
}

func (r *recorder) seatRow(row event.Value) (seats []event.Value, ok bool) {
	root := &r.schema.root
	r.extra = append(r.extra[:0], '{')
	seats = r.seat(root, row)
	if r.extra = append(r.extra, '}'); len(r.extra) == len("{}") {
		return seats, true
	}
	for name := range row.Members() {
		if root.byName[string(name)] == nil && r.schema.admits(root, name) {
			if !r.mayWiden {
				return nil, false
			}
			r.schema.addChild(root, string(name))
		}
	}
	if len(root.children) > len(seats) {
		return r.seatRow(row)
	}
	if r.mayWiden {
		r.schema.extra = true
	}
	return seats, r.schema.extra
}

func (r *recorder) inferredValue(f *field, v event.Value) bool {
	c := classify(f, v)
	if c&^f.seen != 0 && f.kind != kindJSON {
		if !r.mayWiden {
			return false
		}
		r.schema.widen(f, c)
	}
	switch {
	case c == 0:
		r.tape.addTag(tagNull)
	case f.kind == kindJSON:
		r.addJSON(v)
	case c == classString:
		r.tape.addText(tagString, v.Text())
	case c == classBoolean:
		r.tape.addBool(v.Bool())
	case c == classObject:
		return r.inferredObject(f, v)
	case c == classArray:
		return r.inferredArray(f, v)
	default:
		r.tape.addText(tagNumber, v.Text())
	}
	return true
}

func (r *recorder) inferredArray(f *field, array event.Value) bool {
	r.tape.addTag(tagArray)
	for element := range array.Elements() {
		if !r.inferredValue(f.element, element) {
			return false
		}
	}
	r.tape.addTag(tagEnd)
	return true
}

// inferredObject keeps the members' order and their nulls, in case f becomes JSON later.
func (r *recorder) inferredObject(f *field, object event.Value) bool {
	mark, seats, expected := len(r.tape), r.emptySeats(f), 0
	r.tape.addTag(tagObject)
	for name, member := range object.Members() {
		child := f.child(name, expected)
		if child == nil && r.mayWiden && r.schema.admits(f, name) {
			child, seats = r.schema.addChild(f, string(name)), append(seats, event.Value{})
		}
		if child == nil || seats[child.index].Kind() != event.Missing {
			if r.mayWiden {
				r.schema.widen(f, classJSON)
				r.tape = r.tape[:mark]
				r.addJSON(object)
			}
			return r.mayWiden
		}
		seats[child.index], expected = member, child.index+1
		r.tape.addKey(child)
		if !r.inferredValue(child, member) {
			return false
		}
	}
	r.tape.addTag(tagEnd)
	return true
}

// settle makes JSON of what Parquet cannot hold, or not in few enough columns.
func (s *schema) settle() {
	for _, f := range s.root.children {
		f.settleEmptyObjects()
	}
	for s.root.columns() > maxColumns {
		s.root.widestChild().bulk().kind = kindJSON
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
