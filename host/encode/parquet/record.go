package parquet

import (
	"bytes"
	"errors"
	"fmt"

	"github.com/bucketline/bucketline/host/event"
)

// A recorder puts lines on a tape. Several may share a schema while none widens it.
type recorder struct {
	schema   *schema
	lines    []byte // those not yet on the tape
	tape     tape
	mayWiden bool

	event   event.Event
	extra   []byte                  // the row's _extra, as far as it is known
	scratch []byte                  // one value on its way to the tape
	seats   [maxDepth][]event.Value // by depth, the open object's members in the order of its fields
}

func (r *recorder) start(s *schema, lines []byte) {
	r.schema, r.lines, r.tape = s, lines, r.tape[:0]
}

// record records the lines. Without mayWiden it stops before the first that needs a wider schema.
func (r *recorder) record(mayWiden bool) error {
	r.mayWiden = mayWiden
	for len(r.lines) > 0 {
		line, rest, _ := bytes.Cut(r.lines, []byte("\n"))
		mark := len(r.tape)
		switch err := r.row(line); {
		case err == nil:
			r.lines = rest
		case errors.Is(err, errNarrow):
			r.tape = r.tape[:mark]
			return nil
		default:
			return fmt.Errorf("cannot write an event as Parquet: %w", err)
		}
	}
	r.lines = nil
	return nil
}

var errNarrow = errors.New("the schema is too narrow")

func (r *recorder) row(line []byte) error {
	if err := r.event.Parse(line); err != nil {
		return err
	}
	row := r.event.Root()
	switch err := checkRow(row); {
	case err != nil:
		return err
	case r.schema.declared:
		return r.declaredRow(row)
	case !r.inferredRow(row):
		return errNarrow
	}
	return nil
}

func checkRow(row event.Value) error {
	if row.Kind() != event.Object {
		return fmt.Errorf("a Parquet row needs an object, and the event is %s", row.Kind())
	}
	return nil
}

// emptySeats returns a Missing value for each of f's children.
func (r *recorder) emptySeats(f *field) []event.Value {
	seats := &r.seats[f.depth]
	*seats = append((*seats)[:0], make([]event.Value, len(f.children))...)
	return *seats
}

// seat gives each of f's children its member of the object, and adds the other
// members to r.extra. Of a repeated key the last is seated, as in every action.
func (r *recorder) seat(f *field, object event.Value) []event.Value {
	seats, expected := r.emptySeats(f), 0
	for name, member := range object.Members() {
		if child := f.child(name, expected); child != nil {
			member, seats[child.index], expected = seats[child.index], member, child.index+1
		}
		if member.Kind() != event.Missing {
			r.extra = appendPortableJSON(appendKey(r.extra, name), member)
		}
	}
	return seats
}

func (r *recorder) addJSON(v event.Value) {
	r.scratch = appendPortableJSON(r.scratch[:0], v)
	r.tape.addText(tagJSON, r.scratch)
}

// appendPortableJSON is AppendJSON, but with U+FFFD for half a surrogate pair, as
// in a string column. One such escape makes DuckDB refuse the whole column.
func appendPortableJSON(dst []byte, v event.Value) []byte {
	whole := v.AppendJSON(dst)
	if text := whole[len(dst):]; bytes.Contains(text, []byte(`\ud`)) || bytes.Contains(text, []byte(`\uD`)) {
		return appendRequoted(whole[:len(dst)], v)
	}
	return whole
}

func appendRequoted(dst []byte, v event.Value) []byte {
	switch v.Kind() {
	case event.String:
		return event.AppendString(dst, v.Text())
	case event.Object:
		dst = append(dst, '{')
		for name, member := range v.Members() {
			dst = appendRequoted(appendKey(dst, name), member)
		}
		return append(dst, '}')
	case event.Array:
		dst = append(dst, '[')
		for element := range v.Elements() {
			dst = appendRequoted(appendComma(dst), element)
		}
		return append(dst, ']')
	}
	return v.AppendJSON(dst)
}
