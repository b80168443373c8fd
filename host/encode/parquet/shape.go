package parquet

import (
	"slices"
	"strings"

	"github.com/bucketline/bucketline/host/event"
)

// A Shape gathers the fields and types of events, for track-schema. The zero Shape is empty.
type Shape struct {
	schema schema
}

// Add notes an event's fields.
func (s *Shape) Add(e *event.Event) { s.add(&s.schema.root, e.Root()) }

func (s *Shape) add(f *field, v event.Value) {
	c := classify(f, v)
	if c&^f.seen != 0 {
		s.schema.widen(f, c)
	}
	switch c {
	case classObject:
		s.addMembers(f, v)
	case classArray:
		for element := range v.Elements() {
			s.add(f.element, element)
		}
	}
}

func (s *Shape) addMembers(f *field, object event.Value) {
	expected := 0
	for name, member := range object.Members() {
		child := f.child(name, expected)
		if child == nil {
			if !s.schema.hasRoom(f) || len(name) > maxNameSize {
				f.open = true
				continue
			}
			child = s.schema.addChild(f, string(name))
		}
		expected = child.index + 1
		s.add(child, member)
	}
}

// Fields lists each type that each field has had, as "http.status:int64" or
// "tags[*]:string". A null has no type. An object with more keys than a schema
// takes is json, and its keys are not listed.
func (s *Shape) Fields() []string {
	root := &s.schema.root
	var fields []string
	for _, child := range root.children {
		fields = child.appendTypes(fields, pathStep(child.name))
	}
	if root.open {
		fields = append(fields, extraName+":json")
	}
	return fields
}

func (f *field) appendTypes(fields []string, path string) []string {
	seen := f.seen
	if f.open {
		seen = seen&^classObject | classJSON
	}
	first := len(fields)
	for c := class(1); c != 0; c <<= 1 {
		if seen&c != 0 {
			fields = append(fields, trimPath(path)+":"+c.kind().String())
		}
	}
	fields = fields[:first+len(slices.Compact(fields[first:]))] // two classes are int64
	if seen&classObject != 0 {
		for _, child := range f.children {
			fields = child.appendTypes(fields, path+pathStep(child.name))
		}
	}
	if f.element != nil {
		fields = f.element.appendTypes(fields, path+"[*]")
	}
	return fields
}

// Reset forgets all events.
func (s *Shape) Reset() { *s = Shape{} }

// pathStep spells one name of a path, as .name or ["odd.name"].
func pathStep(name string) string {
	step := event.Field(name).String()
	if strings.HasPrefix(step, "[") {
		return step
	}
	return "." + step
}

func trimPath(steps string) string { return strings.TrimPrefix(steps, ".") }
