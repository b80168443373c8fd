// Package event holds events as JSON text with an index of their values, and
// the paths, templates and expressions that read them.
//
// One scan checks the text and notes where each value lies. An edit changes only
// the index and appends its new text, so whatever is left alone is written out
// byte for byte.
package event

import (
	"errors"
	"math"
	"slices"

	"github.com/expr-lang/expr/vm"
)

// Limits of one event.
const (
	MaxDepth  = 512
	MaxValues = 4_000_000
	maxText   = math.MaxInt32
	// maxGrowth bounds the text of edits, beyond a few rewrites of the whole record.
	maxGrowth = 256 << 20
)

var (
	errTooLarge = errors.New("the event is larger than 2 GiB")
	errGrowth   = errors.New("the event would grow by more than 256 MiB")
)

// An Event is one parsed JSON value. Its zero value is ready for Parse. It is
// meant to be reused, and belongs to one goroutine.
type Event struct {
	// text is the record, some padding, and then the text of edits.
	text []byte
	// nodes indexes text. Node 0 stands for "none".
	nodes []node
	root  nodeID

	// The record is text[:loaded]. This event is text[start:end] of it, and the
	// one after it starts at following.
	loaded, start, end, following int

	origin   *Origin
	position Position

	spaces  int // runs of white space that the scanner has passed
	failure syntaxError

	journal   []change
	journaled nodeID // nodes below this one are restored by Undo

	// Memory that outlives an event only so that the next need not allocate.
	decoded []byte
	table   []nodeID
	kept    []retention
	machine vm.VM
	message message
}

type nodeID uint32

// A node is one value, with its name if it is a member of an object.
type node struct {
	name, nameLen       uint32 // without the quotes
	start, end          uint32
	parent, first, next nodeID
	kind                Kind
	flags               flags
}

type flags uint8

const (
	escapedName flags = 1 << iota
	escapedText
	// stale marks a container that must be written child by child, because it was
	// edited or holds white space. The ancestors of a stale node are stale.
	stale
	removed
)

// Parse makes the event from exactly one JSON value, of any kind. It copies text.
func (e *Event) Parse(text []byte) error {
	e.Load(text)
	if err := e.Next(); err != nil {
		return err
	}
	if e.More() {
		return syntaxError{cause: trailingText, offset: e.following - e.start}
	}
	return nil
}

// Load copies a record, whose values Next then parses one at a time.
func (e *Event) Load(record []byte) {
	e.shed(len(record))
	e.text = append(append(slices.Grow(e.text[:0], len(record)+len(window{})), record...), padding...)
	e.loaded, e.root = len(record), 0
	e.following = e.skipSpace(0)
}

// shed lets go of the memory that one huge event needed, once events are small again.
func (e *Event) shed(size int) {
	const huge = 1 << 20
	if cap(e.text) > huge && size < cap(e.text)/64 {
		*e = Event{origin: e.origin, position: e.position}
	}
}

// More reports whether the record holds anything that Next has not parsed.
func (e *Event) More() bool { return e.following < e.loaded }

// Next parses the record's next value. After an error, Record is all that was
// left of the record.
func (e *Event) Next() error {
	e.start, e.end, e.following = e.following, e.loaded, e.loaded
	e.text = e.text[:e.loaded+len(padding)]
	e.nodes = append(e.nodes[:0], node{})
	e.journal, e.journaled, e.decoded, e.root = e.journal[:0], 0, e.decoded[:0], 0

	root, following, err := e.scan(e.start, e.loaded)
	if err != nil {
		return err
	}
	// A value followed by anything but another event is the start of a broken
	// line, not an event.
	if c := e.text[following]; following < e.loaded && c != '{' && c != '[' {
		return syntaxError{cause: trailingText, offset: following - e.start}
	}
	e.root, e.end, e.following = root, int(e.nodes[root].end), following
	return nil
}

// Locate says where this event, and those parsed after it, come from.
func (e *Event) Locate(origin *Origin, position Position) {
	e.origin, e.position = origin, position
}

// Origin is the object that the event came from.
func (e *Event) Origin() *Origin { return e.origin }

// Position is the event's place in its object.
func (e *Event) Position() Position { return e.position }

// Record is the event's text as it was read, before any edit. It is valid until
// the next Parse or Load.
func (e *Event) Record() []byte { return e.text[e.start:e.end:e.end] }

// Rejection describes the event as rejected for a reason, in memory of its own.
func (e *Event) Rejection(reason error) Rejection {
	return Rejection{Position: e.position, Reason: reason.Error(), Text: append([]byte(nil), e.Record()...)}
}

// Root is the whole event.
func (e *Event) Root() Value { return Value{e, e.root} }

// Get is the value at a path; see Value.Get.
func (e *Event) Get(path Path) Value { return e.Root().Get(path) }

// AppendJSON appends the event as compact JSON, which never holds a newline.
func (e *Event) AppendJSON(dst []byte) []byte { return e.Root().AppendJSON(dst) }
