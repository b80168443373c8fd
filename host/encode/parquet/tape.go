package parquet

import (
	"encoding/binary"

	"github.com/bucketline/bucketline/host/event"
)

// A tape is rows in a form that is quick to read again and has lost nothing, so
// that it can fill the columns of any schema that its own later widens to.
//
//	row    = object extra
//	extra  = tagNull | tagJSON text
//	value  = tagNull | tagFalse | tagTrue | object | array | (tagString | tagNumber | tagJSON | tagStored) text
//	object = tagObject {uvarint(index of the field + 1) value} tagEnd
//	array  = tagArray {value} tagEnd
//	text   = uvarint(length) bytes
type tape []byte

const (
	tagEnd byte = iota
	tagNull
	tagFalse
	tagTrue
	tagObject
	tagArray
	tagString // unquoted
	tagNumber // as the event wrote it
	tagJSON
	tagStored // the bytes that a declared column stores
)

func (t *tape) addTag(tag byte) { *t = append(*t, tag) }

func (t *tape) addKey(f *field) { *t = binary.AppendUvarint(*t, uint64(f.index+1)) }

func (t *tape) addText(tag byte, text []byte) {
	*t = append(binary.AppendUvarint(append(*t, tag), uint64(len(text))), text...)
}

func (t *tape) addBool(value bool) {
	if value {
		t.addTag(tagTrue)
	} else {
		t.addTag(tagFalse)
	}
}

// endRow adds the row's leftovers, a JSON object.
func (t *tape) endRow(extra []byte) {
	if len(extra) == len("{}") {
		t.addTag(tagNull)
	} else {
		t.addText(tagJSON, extra)
	}
}

// A tapeReader reads what the add methods wrote.
type tapeReader struct {
	tape tape
	at   int
}

func (r *tapeReader) tag() byte {
	r.at++
	return r.tape[r.at-1]
}

// end steps over the end of an object or an array, if that comes next.
func (r *tapeReader) end() bool {
	if r.tape[r.at] != tagEnd {
		return false
	}
	r.at++
	return true
}

func (r *tapeReader) uvarint() (n int) {
	for shift := 0; ; shift += 7 {
		b := r.tag()
		n |= int(b&0x7f) << shift
		if b < 0x80 {
			return n
		}
	}
}

func (r *tapeReader) key() int { return r.uvarint() - 1 }

func (r *tapeReader) text() []byte {
	size := r.uvarint()
	r.at += size
	return r.tape[r.at-size : r.at]
}

// appendJSON turns the value of f that begins with tag back into JSON.
func (r *tapeReader) appendJSON(dst []byte, f *field, tag byte) []byte {
	switch tag {
	case tagNull:
		return append(dst, "null"...)
	case tagFalse:
		return append(dst, "false"...)
	case tagTrue:
		return append(dst, "true"...)
	case tagString:
		return event.AppendString(dst, r.text())
	case tagObject:
		dst = append(dst, '{')
		for !r.end() {
			child := f.children[r.key()]
			dst = r.appendJSON(appendKey(dst, []byte(child.name)), child, r.tag())
		}
		return append(dst, '}')
	case tagArray:
		dst = append(dst, '[')
		for !r.end() {
			dst = r.appendJSON(appendComma(dst), f.element, r.tag())
		}
		return append(dst, ']')
	}
	return append(dst, r.text()...)
}

// appendComma separates the next item of the open object or array from the last, if there was one.
func appendComma(dst []byte) []byte {
	if last := dst[len(dst)-1]; last == '{' || last == '[' {
		return dst
	}
	return append(dst, ',')
}

func appendKey(dst, key []byte) []byte {
	return append(event.AppendString(appendComma(dst), key), ':')
}
