package parquet

import (
	"errors"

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

// row deals the event at i, and returns its end.
func (d *dealer) row(i int) (end int, err error) {
	root := &d.schema.root
	d.rowStart, d.shadowed, d.extra = i, nil, append(d.extra[:0], '{')
	if d.wary {
		d.shadowed = d.lines.shadowed(i)
	}
	if end = d.object(root, i); end == failed {
		d.wary = true
		return 0, d.err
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
	return end, nil
}

// object deals the members of the object at start to f's children, and returns its end.
// An awkward member makes JSON of a nested object. Those of the event itself go to _extra.
func (d *dealer) object(f *field, start int) int {
	text, slot, nested := d.text, f.count, f.depth > 0
	i, guess := start+1, &f.first
	for text[i] != '}' {
		key, member := i, *guess
		// Events mostly keep their order, so one comparison with a guess usually does.
		if member != nil && member.key.starts(text[i:]) {
			i += len(member.key.text)
		} else {
			member, i = d.member(f, i)
			*guess = member
		}
		switch {
		case nested && (member == nil || member.visited > slot):
			if !d.widen(f, classJSON) {
				return failed
			}
			return d.addJSON(f, start)
		case member == nil || d.wary && d.shadowed[i]:
			i = d.addExtra(key, i)
		case member.visited > slot:
			return d.fail(errRepeat)
		default:
			if member.visited, guess = slot+1, &member.next; nested {
				f.note(member.index + 1)
			}
			if size := member.addUsual(text[i:]); size > 0 {
				member.fill(slot)
				i += size
			} else {
				i = d.value(member, slot, i)
			}
		}
		if i == failed {
			return failed
		}
		i = afterComma(text, i)
	}
	if nested {
		f.note(0)
	}
	return i + 1
}

func (d *dealer) addExtra(key, value int) int {
	name, _ := d.stringAt(key)
	d.extra = appendKey(d.extra, name)
	text, end := d.jsonAt(value)
	d.extra = append(d.extra, text...)
	return end
}

// member finds or adds f's child for the key at i, and says where the value starts.
func (d *dealer) member(f *field, i int) (child *field, value int) {
	name, colon := d.stringAt(i)
	if child = f.child(name, len(f.children)); child == nil && d.schema.admits(f, name) {
		// Looking ahead overwrites the name.
		if name := string(name); f == &d.schema.root || d.mayWiden() {
			child = d.schema.addChild(f, name)
		}
	}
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

func (d *dealer) array(f *field, i int) int {
	length := 0
	for i++; d.text[i] != ']'; i = afterComma(d.text, i) {
		if size := f.element.addUsual(d.text[i:]); size > 0 {
			f.element.fill(f.elements + length)
			i += size
		} else if i = d.value(f.element, f.elements+length, i); i == failed {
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
	end, escaped := d.valueEnd(i)
	if text = d.text[i:end]; !escaped || !mayHoldSurrogate(text) {
		return text, end
	}
	if err := d.event.Parse(text); err != nil {
		return nil, d.fail(err)
	}
	d.portable = appendRequoted(d.portable[:0], d.event.Root())
	return d.portable, end
}
