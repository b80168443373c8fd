package event

// A Mark is a state of an event that Undo can return to.
type Mark struct {
	text, nodes, journal, decoded int
	root                          nodeID
}

// A change is a node as it was before an edit.
type change struct {
	id     nodeID
	before node
}

// Mark notes the event's present state. It copies nothing.
func (e *Event) Mark() Mark {
	e.journaled = nodeID(len(e.nodes))
	return Mark{text: len(e.text), nodes: len(e.nodes), journal: len(e.journal), decoded: len(e.decoded), root: e.root}
}

// Undo takes back every edit since the mark. Values made and text read since then
// are no longer valid.
func (e *Event) Undo(m Mark) {
	for i := len(e.journal) - 1; i >= m.journal; i-- {
		e.nodes[e.journal[i].id] = e.journal[i].before
	}
	e.text, e.nodes, e.journal, e.decoded = e.text[:m.text], e.nodes[:m.nodes], e.journal[:m.journal], e.decoded[:m.decoded]
	e.root, e.journaled = m.root, nodeID(m.nodes)
}

// edit is the only way to change a node that is already part of the event.
func (e *Event) edit(id nodeID) *node {
	if id < e.journaled {
		e.journal = append(e.journal, change{id, e.nodes[id]})
	}
	return &e.nodes[id]
}
