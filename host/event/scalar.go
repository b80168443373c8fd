package event

// A Scalar is a string, number, boolean or null that is checked once and put in many events.
type Scalar struct {
	// padded is its JSON, with the padding that follows each new value.
	padded []byte
	kind   Kind
	flags  flags
}

// Scalar copies the value, or returns nil for an array, an object or a missing one.
func (v Value) Scalar() *Scalar {
	if kind := v.Kind(); kind == Missing || kind >= Array {
		return nil
	}
	return &Scalar{padded: append(v.AppendJSON(nil), padding...), kind: v.Kind(), flags: v.node().flags & escapedText}
}

// PutScalar is Set, or without overwrite Add, that spares the scan.
func (v Value) PutScalar(path Path, s *Scalar, overwrite bool) error {
	e := v.event
	if e.outgrownBy(s.padded) {
		return errGrowth
	}
	place, err := v.makePlace(path, overwrite)
	if place == 0 {
		return err
	}
	start := len(e.text)
	e.text = append(e.text, s.padded...)
	e.move(place, &node{kind: s.kind, flags: s.flags, start: uint32(start), end: uint32(len(e.text) - len(padding))})
	return nil
}
