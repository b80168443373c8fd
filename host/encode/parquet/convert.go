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

// declaredRow records an event as the columns of a declared schema store it.
func (r *recorder) declaredRow(row event.Value) error {
	r.extra = r.extra[:0]
	if _, m := r.declaredObject(&r.schema.root, row); m != nil {
		return m
	}
	if !r.schema.extra {
		r.extra = append(r.extra[:0], "{}"...)
	}
	r.tape.endRow(r.extra)
	return nil
}

// declaredValue records v. If that is an object or an array, it also appends its
// undeclared fields to r.extra, in the same nesting, and reports whether there were any.
func (r *recorder) declaredValue(f *field, v event.Value) (leftovers bool, m *misfit) {
	switch kind := v.Kind(); {
	case kind == event.Null:
		r.tape.addTag(tagNull)
	case f.kind == kindJSON:
		r.addJSON(v)
	case f.kind == kindString && kind == event.String:
		r.tape.addText(tagString, v.Text())
	case f.kind == kindBoolean && kind == event.Bool:
		r.tape.addBool(v.Bool())
	case f.kind == kindStruct && kind == event.Object:
		return r.declaredObject(f, v)
	case f.kind == kindList && kind == event.Array:
		return r.declaredArray(f, v)
	default:
		stored, err := f.appendStored(r.scratch[:0], v)
		if err != nil {
			return false, &misfit{field: f, cause: err}
		}
		r.scratch = stored
		r.tape.addText(tagStored, stored)
	}
	return false, nil
}

func (r *recorder) declaredObject(f *field, object event.Value) (leftovers bool, m *misfit) {
	r.tape.addTag(tagObject)
	r.extra = append(r.extra, '{')
	start := len(r.extra)
	for i, member := range r.seat(f, object) {
		if member.Absent() {
			continue
		}
		child, mark := f.children[i], len(r.extra)
		if child.kind == kindStruct || child.kind == kindList {
			r.extra = appendKey(r.extra, []byte(child.name))
		}
		r.tape.addKey(child)
		if found, m := r.declaredValue(child, member); m != nil {
			m.path = pathStep(child.name) + m.path
			return false, m
		} else if !found {
			r.extra = r.extra[:mark]
		}
	}
	r.tape.addTag(tagEnd)
	leftovers, r.extra = len(r.extra) > start, append(r.extra, '}')
	return leftovers, nil
}

func (r *recorder) declaredArray(f *field, array event.Value) (leftovers bool, m *misfit) {
	r.tape.addTag(tagArray)
	r.extra = append(r.extra, '[')
	index := 0
	for element := range array.Elements() {
		r.extra = appendComma(r.extra)
		mark := len(r.extra)
		found, m := r.declaredValue(f.element, element)
		if m != nil {
			m.path = "[" + strconv.Itoa(index) + "]" + m.path
			return false, m
		}
		if !found {
			r.extra = append(r.extra[:mark], "null"...)
		}
		leftovers = leftovers || found
		index++
	}
	r.tape.addTag(tagEnd)
	r.extra = append(r.extra, ']')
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
	if text := v.Text(); len(text) > doubleDigits && !bytes.ContainsAny(text, ".eE") && classifyLongFraction(text) != classDouble {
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
