package parquet

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"strconv"

	"github.com/bucketline/bucketline/host/event"
)

// A misfit is a value that its declared column cannot take.
type misfit struct {
	path  string // grows at the front as the error is passed up
	field *field
	cause error
}

func (m *misfit) Error() string {
	return fmt.Sprintf("field %s does not fit the Parquet type %s: %v", trimPath(m.path), m.field.typeName(), m.cause)
}

var (
	errNotWhole = errors.New("it has a fraction or is out of range")
	errDigits   = errors.New("it has too many digits before or after the point")
	errRange    = errors.New("it is out of range")
	errRounded  = errors.New("it is an integer that would be rounded")
	errClock    = errors.New("it has a time of day")
)

// A converter puts events in the cells of a declared schema.
type converter struct {
	schema *schema
	// dry leaves the cells alone, and only finds misfits.
	dry bool

	extra   []byte                  // the row's _extra, as far as it is known
	scratch []byte                  // one value on its way to a column
	seats   [maxDepth][]event.Value // by depth, the open object's members in the order of its fields
}

func (c *converter) row(row event.Value) error {
	root := &c.schema.root
	c.extra = c.extra[:0]
	leftovers, m := c.value(root, root.count, row)
	if m != nil {
		return m
	}
	if leftovers && !c.dry && c.schema.extra != nil {
		c.schema.extra.values.addText(c.extra)
		c.schema.extra.fill(root.count - 1)
	}
	return nil
}

// value puts v in a slot of f. If it is an object or an array, it also appends its
// undeclared fields to c.extra, in the same nesting, and reports whether there were any.
func (c *converter) value(f *field, slot int, v event.Value) (leftovers bool, m *misfit) {
	switch kind := v.Kind(); {
	case kind == event.Null:
		return false, nil
	case f.kind == kindStruct && kind == event.Object:
		leftovers, m = c.object(f, v)
	case f.kind == kindList && kind == event.Array:
		leftovers, m = c.array(f, v)
	default:
		if err := c.leaf(f, v); err != nil {
			return false, &misfit{field: f, cause: err}
		}
	}
	if !c.dry {
		f.fill(slot)
	}
	return leftovers, m
}

func (c *converter) leaf(f *field, v event.Value) (err error) {
	switch kind := v.Kind(); {
	case f.kind == kindJSON:
		if !c.dry {
			c.scratch = appendPortableJSON(c.scratch[:0], v)
			f.values.addText(c.scratch)
		}
	case f.kind == kindString && kind == event.String:
		if !c.dry {
			f.values.addText(v.Text())
		}
	case f.kind == kindBoolean && kind == event.Bool:
		if !c.dry {
			f.values.addBool(v.Bool())
		}
	default:
		if c.scratch, err = f.appendStored(c.scratch[:0], v); !c.dry {
			f.values.fresh = append(f.values.fresh, c.scratch...)
		}
	}
	return err
}

// seat gives each of f's children its member of the object, and adds the other
// members to c.extra. Of a repeated key the last is seated, as in every action.
func (c *converter) seat(f *field, object event.Value) []event.Value {
	c.seats[f.depth] = append(c.seats[f.depth][:0], make([]event.Value, len(f.children))...)
	seats, expected := c.seats[f.depth], 0
	for name, member := range object.Members() {
		if child := f.child(name, expected); child != nil {
			member, seats[child.index], expected = seats[child.index], member, child.index+1
		}
		if member.Kind() != event.Missing {
			c.extra = appendPortableJSON(appendKey(c.extra, name), member)
		}
	}
	return seats
}

func (c *converter) object(f *field, object event.Value) (leftovers bool, m *misfit) {
	c.extra = append(c.extra, '{')
	start := len(c.extra)
	for i, member := range c.seat(f, object) {
		if member.Absent() {
			continue
		}
		child, mark := f.children[i], len(c.extra)
		if child.kind == kindStruct || child.kind == kindList {
			c.extra = append(appendComma(c.extra), child.key.text...)
		}
		if found, m := c.value(child, f.count, member); m != nil {
			m.path = pathStep(child.name) + m.path
			return false, m
		} else if !found {
			c.extra = c.extra[:mark]
		}
	}
	leftovers, c.extra = len(c.extra) > start, append(c.extra, '}')
	return leftovers, nil
}

func (c *converter) array(f *field, array event.Value) (leftovers bool, m *misfit) {
	c.extra = append(c.extra, '[')
	index := 0
	for element := range array.Elements() {
		c.extra = appendComma(c.extra)
		mark := len(c.extra)
		found, m := c.value(f.element, f.elements+index, element)
		if m != nil {
			m.path = "[" + strconv.Itoa(index) + "]" + m.path
			return false, m
		}
		if !found {
			c.extra = append(c.extra[:mark], "null"...)
		}
		leftovers = leftovers || found
		index++
	}
	if !c.dry {
		f.addArray(index)
	}
	c.extra = append(c.extra, ']')
	return leftovers, nil
}

// appendStored appends a number or a time in Parquet's plain encoding.
func (f *field) appendStored(dst []byte, v event.Value) ([]byte, error) {
	number := v.Kind() == event.Number
	switch {
	case f.kind == kindTimestamp, f.kind == kindDate:
		return appendTime(dst, v, f.kind)
	case number && (f.kind == kindInt32 || f.kind == kindInt64):
		return appendInteger(dst, v, f.kind)
	case number && f.kind == kindDouble:
		return appendDouble(dst, v)
	case number && f.kind == kindDecimal:
		return appendDecimal(dst, v, f.precision, f.scale)
	}
	return nil, fmt.Errorf("it is %s", v.Kind())
}

func appendTime(dst []byte, v event.Value, k kind) ([]byte, error) {
	const day = 24 * 60 * 60
	switch t, err := v.Time(); {
	case err != nil:
		return nil, fmt.Errorf("it is %w", err)
	case k == kindTimestamp:
		return binary.LittleEndian.AppendUint64(dst, uint64(t.UnixMicro())), nil
	case t.Unix()%day != 0 || t.Nanosecond() != 0:
		return nil, errClock
	default:
		return binary.LittleEndian.AppendUint32(dst, uint32(t.Unix()/day)), nil
	}
}

func appendInteger(dst []byte, v event.Value, k kind) ([]byte, error) {
	n, ok := v.Int()
	if !ok { // 1.0 and 1e3 are integers too
		high, low, whole := parseScaled(v.Text(), int64Digits+1, 0)
		n = int64(low)
		ok = whole && int64(high) == n>>63
	}
	switch {
	case ok && k == kindInt64:
		return binary.LittleEndian.AppendUint64(dst, uint64(n)), nil
	case ok && n == int64(int32(n)):
		return binary.LittleEndian.AppendUint32(dst, uint32(n)), nil
	}
	return nil, errNotWhole
}

// appendDouble takes the nearest double for a fraction, but will not change an integer, which may be an id.
func appendDouble(dst []byte, v event.Value) ([]byte, error) {
	value, ok := v.Float()
	if !ok {
		return nil, errRange
	}
	if text := v.Text(); len(text) > doubleDigits && !bytes.ContainsAny(text, ".eE") && readLongFraction(text).class != classDouble {
		return nil, errRounded
	}
	return binary.LittleEndian.AppendUint64(dst, math.Float64bits(value)), nil
}

func appendDecimal(dst []byte, v event.Value, precision, scale int) ([]byte, error) {
	switch high, low, ok := parseScaled(v.Text(), precision, scale); {
	case !ok:
		return nil, errDigits
	case precision <= int32Digits:
		return binary.LittleEndian.AppendUint32(dst, uint32(low)), nil
	case precision <= int64Digits:
		return binary.LittleEndian.AppendUint64(dst, low), nil
	default:
		return binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint64(dst, high), low), nil
	}
}
