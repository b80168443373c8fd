package parquet

import (
	"bytes"
	"errors"
	"math"

	"github.com/bucketline/bucketline/host/event"
)

// A dealer puts events in the cells of an inferred schema, which it widens to take them.
//
// Of a key that an event repeats, only the last value may reach a column. That is rare,
// so the dealer looks ahead only before it widens, and for good once it has met one.
type dealer struct {
	lines
	schema *schema
	codec  codec

	wary     bool
	rowStart int
	// shadowed is nil until the dealer has looked ahead in this row.
	shadowed map[int]bool

	extra, portable []byte
	event           event.Event
	err             error
}

// errRepeat says that a row was given up halfway. The cells must be emptied before it is dealt again.
var errRepeat = errors.New("the event repeats a key")

// failed is returned in place of a value's end, once d.err is set.
const failed = -1

func (d *dealer) fail(err error) int {
	d.err = err
	return failed
}

// row deals the event at i, and returns its end. The event itself cannot become
// JSON as a nested object can, so its awkward members go to _extra.
func (d *dealer) row(i int) (end int, err error) {
	root := &d.schema.root
	d.rowStart, d.shadowed, d.extra = i, nil, append(d.extra[:0], '{')
	if d.wary {
		d.shadowed = d.lines.shadowed(i)
	}
	guess := &root.first
	for i++; d.text[i] != '}'; i = d.afterComma(i) {
		key := i
		var member *field
		switch member, i = d.member(root, guess, i); {
		case member == nil || d.wary && d.shadowed[i]:
			i = d.addExtra(key, i)
		case member.visited > root.count:
			i = d.fail(errRepeat)
		default:
			member.visited, guess = root.count+1, &member.next
			i = d.value(member, root.count, i)
		}
		if i == failed {
			d.wary = true
			d.seek(d.rowStart)
			return 0, d.err
		}
	}
	if len(d.extra) > len("{") {
		if d.schema.extra == nil {
			d.schema.addExtra()
		}
		d.extra = append(d.extra, '}')
		d.schema.extra.values.addText(d.extra)
		d.schema.extra.fill(root.count)
	}
	root.count++
	return i + 1, nil
}

func (d *dealer) addExtra(key, value int) int {
	d.seek(key)
	name, _ := d.stringAt(key)
	d.extra = appendKey(d.extra, name)
	text, end := d.jsonAt(value)
	d.extra = append(d.extra, text...)
	return end
}

// member finds or adds f's child for the key at i, and says where the value starts.
// Events mostly keep their order, so one comparison with a guess usually does.
func (d *dealer) member(f *field, guess **field, i int) (child *field, value int) {
	if child = *guess; child != nil {
		if value = i + len(child.key); value < len(d.text) && string(d.text[i:value]) == child.key {
			return child, value
		}
	}
	name, colon := d.stringAt(i)
	if child = f.child(name, len(f.children)); child == nil && d.schema.admits(f, name) {
		// Looking ahead overwrites the name.
		if name := string(name); f == &d.schema.root || d.mayWiden() {
			child = d.schema.addChild(f, name)
		}
	}
	*guess = child
	return child, colon + 1
}

// mayWiden reports whether the value at hand is sure to stay.
func (d *dealer) mayWiden() bool {
	if d.shadowed == nil {
		d.shadowed = d.lines.shadowed(d.rowStart)
	}
	return d.wary || len(d.shadowed) == 0
}

// widen makes f take the class, and reports whether it could.
func (d *dealer) widen(f *field, c class) bool {
	if !d.mayWiden() {
		d.err = errRepeat
		return false
	}
	d.err = f.recast((f.seen | c).kind(), d.codec)
	d.schema.widen(f, c)
	return d.err == nil
}

// value puts the value at i in a slot of f, and returns its end.
func (d *dealer) value(f *field, slot, i int) (end int) {
	if d.text[i] == '"' && f.kind == kindString {
		// The commonest value is a string without escapes.
		text := d.text[i+1:]
		if size := bytes.IndexByte(text, '"'); i+size < d.clear {
			f.values.addText(text[:size])
			f.fill(slot)
			return i + size + len(`""`)
		}
	}
	var n number
	c := classString
	switch first := d.text[i]; {
	case first == '"':
	case first == 'n':
		return i + len("null")
	case first <= '9':
		n = readNumber(d.text[i:])
		c = n.class
	case first == 't' || first == 'f':
		c = classBoolean
	default:
		c = f.containerClass(first == '[')
	}
	if c&^f.seen != 0 && f.kind != kindJSON && !d.widen(f, c) {
		return failed
	}

	switch f.kind {
	case kindString:
		var text []byte
		text, end = d.stringAt(i)
		f.values.addText(text)
	case kindInt64:
		end = i + n.size
		f.values.addWord(uint64(n.integer))
	case kindDouble:
		end = i + n.size
		f.addDouble(n.double, d.text[i:end])
	case kindBoolean:
		end = scalarEnd(d.text, i)
		f.values.addBool(d.text[i] == 't')
	case kindStruct:
		end = d.object(f, i)
	case kindList:
		end = d.array(f, i)
	default:
		end = d.addJSON(f, i)
	}
	if end != failed {
		f.fill(slot)
	}
	return end
}

func (c *cells) addDouble(value float64, text []byte) {
	c.values.addWord(math.Float64bits(value))
	c.note(len(text))
	c.notes = append(c.notes, text...)
}

func (d *dealer) object(f *field, start int) int {
	i, guess := start+1, &f.first
	for ; d.text[i] != '}'; i = d.afterComma(i) {
		var member *field
		if member, i = d.member(f, guess, i); member == nil || member.visited > f.count {
			if !d.widen(f, classJSON) {
				return failed
			}
			d.seek(start)
			return d.addJSON(f, start)
		}
		member.visited, guess = f.count+1, &member.next
		f.note(member.index + 1)
		if i = d.value(member, f.count, i); i == failed {
			return failed
		}
	}
	f.note(0)
	return i + 1
}

func (d *dealer) array(f *field, i int) int {
	length := 0
	for i++; d.text[i] != ']'; i = d.afterComma(i) {
		if i = d.value(f.element, f.elements+length, i); i == failed {
			return failed
		}
		length++
	}
	f.addArray(length)
	return i + 1
}

func (d *dealer) addJSON(f *field, i int) int {
	text, end := d.jsonAt(i)
	f.values.addText(text)
	return end
}

// jsonAt gives the value at i as a JSON column holds it, and its end.
func (d *dealer) jsonAt(i int) (text []byte, end int) {
	firstEscape := d.clear
	end = d.valueEnd(i)
	if text = d.text[i:end]; firstEscape >= end || !mayHoldSurrogate(text) {
		return text, end
	}
	if err := d.event.Parse(text); err != nil {
		return nil, d.fail(err)
	}
	d.portable = appendRequoted(d.portable[:0], d.event.Root())
	return d.portable, end
}
