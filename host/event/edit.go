package event

import (
	"bytes"
	"fmt"
	"hash/maphash"
	"math/bits"
	"slices"
)

// Set puts JSON at a path; see Value.Put.
func (e *Event) Set(path Path, json []byte) error { return e.Root().Set(path, json) }

// Set puts JSON at a path below v; see Put.
func (v Value) Set(path Path, json []byte) error {
	value, err := v.event.NewValue(json)
	if err != nil {
		return err
	}
	return v.Put(path, value)
}

// Replace puts JSON in the value's place.
func (v Value) Replace(json []byte) error { return v.Set(Path{}, json) }

// NewValue checks and copies one JSON value, which Put or Merge can then place.
func (e *Event) NewValue(json []byte) (Value, error) {
	// The padding stays, so that no later text seems to continue this one.
	from, to := len(e.text), len(e.text)+len(json)
	if e.outgrownBy(json) {
		return Value{}, errGrowth
	}
	e.text = append(append(e.text, json...), padding...)
	id, following, err := e.scan(from, to)
	if err == nil && following < to {
		err = syntaxError{cause: trailingText, offset: following - from}
	}
	if err != nil {
		return Value{}, err
	}
	return Value{e, id}, nil
}

func (e *Event) outgrownBy(json []byte) bool { return len(e.text)+len(json) > maxGrowth+4*e.loaded }

// Put moves a new or removed value of the same event to a path below v. A field
// that exists keeps its place, a new one goes last, and missing or null parents
// become objects. It fails if anything else is in the way.
func (v Value) Put(path Path, value Value) error { return v.put(path, value, true) }

// Add is Set for a field that is missing. One that exists stays as it is.
func (v Value) Add(path Path, json []byte) error {
	value, err := v.event.NewValue(json)
	if err != nil {
		return err
	}
	return v.put(path, value, false)
}

func (v Value) put(path Path, value Value, overwrite bool) error {
	place, err := v.makePlace(path, overwrite)
	if place != 0 {
		v.event.move(place, value.node())
	}
	return err
}

// makePlace returns the node that is to get a value, or 0 if the one there is to stay.
func (v Value) makePlace(path Path, overwrite bool) (nodeID, error) {
	e := v.event
	for i := range path.steps {
		s := &path.steps[i]
		if s.Kind == ByName && v.Absent() {
			n := e.edit(v.id)
			n.kind, n.flags = Object, n.flags|stale
			e.touch(n.parent)
		}
		switch {
		case s.Kind == EveryElement:
			return 0, fmt.Errorf("cannot set %s: [*] names no single field", path)
		case s.Kind == ByIndex:
			if v = v.element(s.Index); v.id == 0 {
				return 0, fmt.Errorf("cannot set %s: there is no %s", path, Path{path.steps[:i+1]})
			}
		case v.Kind() == Object:
			v = v.slot(s, overwrite && i == len(path.steps)-1)
		case i == 0:
			return 0, fmt.Errorf("cannot set %s in %s", path, v.Kind())
		default:
			return 0, fmt.Errorf("cannot set %s: %s is %s, not an object", path, Path{path.steps[:i]}, v.Kind())
		}
	}
	if overwrite || v.Kind() == Missing {
		return v.id, nil
	}
	return 0, nil
}

// slot is the object's last member of a name, which is added if there is none.
// When it is about to be overwritten, earlier members of that name go too.
func (v Value) slot(s *Step, overwrite bool) Value {
	e := v.event
	var found, tail nodeID
	for id := v.node().first; id != 0; id = e.nodes[id].next {
		if tail = id; e.nodes[id].mayBeNamed(s.Name) && e.isNamed(id, s.Name) {
			if overwrite {
				Value{e, found}.Remove()
			}
			found = id
		}
	}
	if found != 0 {
		return Value{e, found}
	}
	id := e.newNode()
	n := &e.nodes[id]
	n.parent, n.name, n.nameLen = v.id, uint32(len(e.text)+1), uint32(len(s.label)-len(`"":`))
	if int(n.nameLen) != len(s.Name) {
		n.flags = escapedName
	}
	e.text = append(e.text, s.label...)
	v.link(tail, id)
	return Value{e, id}
}

// tail is the container's last child, removed or not.
func (v Value) tail() nodeID {
	nodes, id := v.event.nodes, v.node().first
	for nodes[id].next != 0 {
		id = nodes[id].next
	}
	return id
}

// link puts a node, and those that follow it, after the container's tail.
func (v Value) link(tail, id nodeID) {
	if tail == 0 {
		v.event.edit(v.id).first = id
	} else {
		v.event.edit(tail).next = id
	}
	v.event.touch(v.id)
}

// move gives one node the value of another. It keeps its name and place.
func (e *Event) move(to nodeID, src *node) {
	const ofValue = escapedText | stale
	dst := e.edit(to)
	dst.kind, dst.start, dst.end, dst.first = src.kind, src.start, src.end, src.first
	dst.flags = dst.flags&^ofValue | src.flags&ofValue
	e.adopt(to, dst.first)
	e.touch(dst.parent)
}

func (e *Event) adopt(parent, first nodeID) {
	for id := first; id != 0; id = e.nodes[id].next {
		e.edit(id).parent = parent
	}
}

// Remove takes the value out of its object or array, and reports whether it was
// there. It can still be read, and Put elsewhere.
func (v Value) Remove() bool {
	if v.id == 0 || v.node().flags&removed != 0 {
		return false
	}
	n := v.event.edit(v.id)
	n.flags |= removed
	v.event.touch(n.parent)
	return true
}

// Nest makes the event an object that holds its present value at a path.
func (e *Event) Nest(path Path) error {
	payload := e.Root()
	e.root = e.newNode()
	return e.Root().Put(path, payload)
}

// Merge moves the members of a new object into v, which must be an object. Each
// replaces the member of its name, or goes last.
func (v Value) Merge(object Value) {
	first := object.node().first
	v.event.adopt(v.id, first)
	v.link(v.tail(), first)
	v.Deduplicate()
}

// Deduplicate leaves an object one member of each name, in the place of the
// first and with the value of the last. It reports whether any was repeated.
func (v Value) Deduplicate() (repeated bool) {
	e := v.event
	size := 2 << bits.Len(uint(v.Len()))
	e.table = zeroed(e.table, size)
	for name, member := range v.Members() {
		at := int(maphash.Bytes(nameSeed, name) & uint64(size-1))
		for e.table[at] != 0 && !bytes.Equal(e.nameOf(e.table[at]), name) {
			at = (at + 1) & (size - 1)
		}
		if e.table[at] == 0 {
			e.table[at] = member.id
			continue
		}
		member.Remove()
		e.move(e.table[at], member.node())
		repeated = true
	}
	return repeated
}

var nameSeed = maphash.MakeSeed()

func zeroed[T any](s []T, size int) []T {
	s = slices.Grow(s[:0], size)[:size]
	clear(s)
	return s
}

// touch notes that a container's text no longer shows its children.
func (e *Event) touch(id nodeID) {
	for ; id != 0 && e.nodes[id].flags&stale == 0; id = e.nodes[id].parent {
		e.edit(id).flags |= stale
	}
}
