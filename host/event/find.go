package event

// Get is the value at a path, or a Missing one. Of members with the same name it
// takes the last, as most readers of JSON do. A path with [*] names no single
// value: use Find.
func (v Value) Get(path Path) Value {
	for i := range path.steps {
		switch s := &path.steps[i]; s.Kind {
		case ByName:
			v = v.Member(s.Name)
		case ByIndex:
			v = v.element(s.Index)
		default:
			return Value{}
		}
	}
	return v
}

// Member is an object's last member of that name, or a Missing value.
func (v Value) Member(name string) Value {
	e, last := v.event, nodeID(0)
	if v.Kind() == Object {
		for id := e.candidate(v.node().first, name); id != 0; id = e.candidate(e.nodes[id].next, name) {
			if e.isNamed(id, name) {
				last = id
			}
		}
	}
	return Value{e, last}
}

func (v Value) element(index int) Value {
	if index < 0 {
		index += v.Len()
	}
	for element := range v.Elements() {
		if index == 0 {
			return element
		}
		index--
	}
	return Value{}
}

// Find appends every value that a path names: all elements for [*], and all
// members where a name is repeated, so that none can hide behind another.
func (v Value) Find(dst []Value, path Path) []Value {
	if v.id == 0 {
		return dst
	}
	if path.IsZero() {
		return append(dst, v)
	}
	e, s, rest := v.event, &path.steps[0], Path{path.steps[1:]}
	switch s.Kind {
	case ByName:
		if v.node().kind != Object {
			break
		}
		for id := e.candidate(v.node().first, s.Name); id != 0; id = e.candidate(e.nodes[id].next, s.Name) {
			switch {
			case !e.isNamed(id, s.Name):
			case rest.IsZero():
				dst = append(dst, Value{e, id})
			default:
				dst = Value{e, id}.Find(dst, rest)
			}
		}
	case ByIndex:
		dst = v.element(s.Index).Find(dst, rest)
	case EveryElement:
		for id := v.firstOf(Array); id != 0; id = e.after(id) {
			dst = Value{e, id}.Find(dst, rest)
		}
	}
	return dst
}

// candidate is the first member, from id on, that may have the name.
func (e *Event) candidate(id nodeID, name string) nodeID {
	for nodes := e.nodes; id != 0 && !nodes[id].mayBeNamed(name); {
		// Siblings mostly lie side by side. A branch on that spares the wait for each link.
		if next := nodes[id].next; next != id+1 {
			id = next
			continue
		}
		id++
	}
	return id
}

// mayBeNamed rules out most members by the length of their names, without a call.
func (n *node) mayBeNamed(name string) bool {
	return int(n.nameLen) == len(name) || n.flags&escapedName != 0
}

// isNamed reports whether a member has the name and was not removed.
func (e *Event) isNamed(id nodeID, name string) bool {
	switch n := &e.nodes[id]; n.flags & (escapedName | removed) {
	case 0:
		return string(e.text[n.name:n.name+n.nameLen]) == name
	case escapedName:
		used := len(e.decoded)
		same := string(e.nameOf(id)) == name
		e.decoded = e.decoded[:used]
		return same
	default:
		return false
	}
}
