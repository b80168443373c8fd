package event

import (
	"iter"
	"strconv"
)

// Kind is the JSON type of a value.
type Kind uint8

// Missing is the kind of a value that is not there.
const (
	Missing Kind = iota
	Null
	Bool
	Number
	String
	Array
	Object
)

// String names the kind as a message would: "a number".
func (k Kind) String() string {
	return [...]string{"missing", "null", "a boolean", "a number", "a string", "an array", "an object"}[k]
}

// A Value is a place in an event. It, and any bytes that it returns, are valid
// until the event is parsed again. The zero Value is Missing.
type Value struct {
	event *Event
	id    nodeID
}

func (v Value) node() *node { return &v.event.nodes[v.id] }

// Kind is the value's JSON type.
func (v Value) Kind() Kind {
	if v.id == 0 {
		return Missing
	}
	return v.node().kind
}

// Absent reports whether the value is missing or null.
func (v Value) Absent() bool { return v.Kind() <= Null }

// Bool reports whether the value is true.
func (v Value) Bool() bool { return v.Kind() == Bool && v.source()[0] == 't' }

// Int is the value of a number that is written as an integer and fits 64 bits.
func (v Value) Int() (int64, bool) {
	if v.Kind() != Number {
		return 0, false
	}
	text := v.source()
	if digitsEnd(text, 1) < len(text) {
		return 0, false
	}
	n, err := strconv.ParseInt(string(text), 10, 64)
	return n, err == nil
}

// Float is the float64 nearest to a number, unless it is out of range.
func (v Value) Float() (float64, bool) {
	if v.Kind() != Number {
		return 0, false
	}
	f, err := strconv.ParseFloat(string(v.source()), 64)
	return f, err == nil
}

func (v Value) source() []byte {
	n := v.node()
	return v.event.text[n.start:n.end:n.end]
}

// Text is what AppendText would append, without a copy where none is needed.
// The caller must not change it.
func (v Value) Text() []byte {
	if v.id == 0 {
		return nil
	}
	e, n := v.event, v.node()
	switch {
	case n.flags&(escapedText|stale) != 0:
		start := len(e.decoded)
		e.decoded = v.AppendText(e.decoded)
		return e.decoded[start:len(e.decoded):len(e.decoded)]
	case n.kind == String:
		return e.text[n.start+1 : n.end-1 : n.end-1]
	default:
		return v.source()
	}
}

// AppendText appends a string without its quotes and escapes, anything else as
// JSON, and nothing for a missing value.
func (v Value) AppendText(dst []byte) []byte {
	switch v.Kind() {
	case Missing:
		return dst
	case String:
		quoted := v.source()
		return AppendUnescaped(dst, quoted[1:len(quoted)-1])
	default:
		return v.AppendJSON(dst)
	}
}

// AppendJSON appends the value as compact JSON, and null for a missing one.
func (v Value) AppendJSON(dst []byte) []byte {
	switch {
	case v.id == 0:
		return append(dst, "null"...)
	case v.node().flags&stale == 0:
		return append(dst, v.source()...)
	case v.node().kind == Object:
		return append(v.appendChildren(append(dst, '{')), '}')
	default:
		return append(v.appendChildren(append(dst, '[')), ']')
	}
}

// appendChildren copies each run of children that still lie side by side in the
// text at once.
func (v Value) appendChildren(dst []byte) []byte {
	text, nodes := v.event.text, v.event.nodes
	named, opened := v.node().kind == Object, len(dst)
	for id := v.node().first; id != 0; {
		n := &nodes[id]
		if n.flags&removed != 0 {
			id = n.next
			continue
		}
		if len(dst) > opened {
			dst = append(dst, ',')
		}
		from := n.start
		if named && n.adjoinsName() {
			from = n.name - 1
		} else if named {
			dst = append(append(dst, text[n.name-1:n.name+n.nameLen+1]...), ':')
		}
		if n.flags&stale != 0 {
			dst = Value{v.event, id}.AppendJSON(append(dst, text[from:n.start]...))
			id = n.next
			continue
		}
		to := n.end
		for id = n.next; id != 0 && nodes[id].continues(to, named); id = nodes[id].next {
			to = nodes[id].end
		}
		dst = append(dst, text[from:to]...)
	}
	return dst
}

// adjoinsName reports whether only a colon lies between a member's name and value.
func (n *node) adjoinsName() bool { return n.name+n.nameLen+uint32(len(`":`)) == n.start }

// continues reports whether the node's text is intact and starts one byte, which can
// only be a comma, after a sibling that ends at end.
func (n *node) continues(end uint32, named bool) bool {
	if named {
		return n.flags&(stale|removed) == 0 && n.name == end+uint32(len(`,"`)) && n.adjoinsName()
	}
	return n.flags&(stale|removed) == 0 && n.start == end+1
}

// Members yields an object's names, unescaped, and values in order. A name that
// the object repeats is yielded each time. Other kinds have no members.
func (v Value) Members() iter.Seq2[[]byte, Value] {
	return func(yield func([]byte, Value) bool) {
		for id := v.firstOf(Object); id != 0; id = v.event.after(id) {
			if !yield(v.event.nameOf(id), Value{v.event, id}) {
				return
			}
		}
	}
}

// Elements yields an array's values in order. Other kinds have no elements.
func (v Value) Elements() iter.Seq[Value] {
	return func(yield func(Value) bool) {
		for id := v.firstOf(Array); id != 0; id = v.event.after(id) {
			if !yield(Value{v.event, id}) {
				return
			}
		}
	}
}

// Len counts an array's elements or an object's members, one by one.
func (v Value) Len() int {
	count := 0
	for id := v.firstOf(v.Kind()); id != 0; id = v.event.after(id) {
		count++
	}
	return count
}

// firstOf is the first child of the value, if that is of the given kind.
func (v Value) firstOf(kind Kind) nodeID {
	if v.id == 0 || v.node().kind != kind {
		return 0
	}
	return v.event.live(v.node().first)
}

func (e *Event) after(id nodeID) nodeID { return e.live(e.nodes[id].next) }

// live is the first node, from id on among its siblings, that was not removed.
func (e *Event) live(id nodeID) nodeID {
	for e.nodes[id].flags&removed != 0 {
		id = e.nodes[id].next
	}
	return id
}

func (e *Event) nameOf(id nodeID) []byte {
	n := &e.nodes[id]
	name := e.text[n.name : n.name+n.nameLen : n.name+n.nameLen]
	if n.flags&escapedName == 0 {
		return name
	}
	start := len(e.decoded)
	e.decoded = AppendUnescaped(e.decoded, name)
	return e.decoded[start:len(e.decoded):len(e.decoded)]
}
