package event

import "slices"

type retention uint8

const (
	keptAsShell retention = iota + 1
	keptWhole
)

// Retain removes everything but the whole values, the shells, and the objects and
// arrays that lead to either. A shell is a container that stays even when empty.
func (e *Event) Retain(whole, shells []Value) {
	e.kept = zeroed(e.kept, len(e.nodes))
	for _, values := range [...][]Value{whole, shells} {
		for _, v := range values {
			for id := v.id; id != 0 && e.kept[id] == 0; id = e.nodes[id].parent {
				e.kept[id] = keptAsShell
			}
		}
	}
	for _, v := range whole {
		e.kept[v.id] = keptWhole
	}
	e.prune(e.root)
}

func (e *Event) prune(container nodeID) {
	for id := e.live(e.nodes[container].first); id != 0; id = e.after(id) {
		switch e.kept[id] {
		case keptWhole:
		case keptAsShell:
			e.prune(id)
		default:
			Value{e, id}.Remove()
		}
	}
}

// Outermost filters values of one event, in place, to one of each that lies inside
// none of the others.
func Outermost(values []Value) []Value {
	if len(values) < 2 {
		return values
	}
	e := values[0].event
	e.kept = zeroed(e.kept, len(e.nodes))
	values = slices.DeleteFunc(values, func(v Value) bool {
		seen := e.kept[v.id] != 0
		e.kept[v.id] = keptWhole
		return seen
	})
	return slices.DeleteFunc(values, func(v Value) bool {
		id := v.node().parent
		for id != 0 && e.kept[id] == 0 {
			id = e.nodes[id].parent
		}
		return id != 0
	})
}
