package parquet

// conform gives a row group the columns of the schema that its own has widened to.
func (s *schema) conform(final *schema, codec codec) error {
	if s.extra == nil && final.extra != nil {
		s.addExtra()
	}
	return s.root.conform(&final.root, codec)
}

func (f *field) conform(final *field, codec codec) error {
	if err := f.recast(final.kind, codec); err != nil {
		return err
	}
	switch f.kind {
	case kindList:
		if f.element == nil {
			f.element = new(field)
		}
		return f.element.conform(final.element, codec)
	case kindStruct:
		for i, child := range final.children {
			if i == len(f.children) {
				f.children = append(f.children, new(field))
			}
			if err := f.children[i].conform(child, codec); err != nil {
				return err
			}
		}
	}
	return nil
}

// recast turns what f holds into a wider kind: nulls into anything, integers into
// doubles, or anything into the JSON that it came from.
func (f *field) recast(to kind, codec codec) error {
	const segmentSize = 256 << 10
	if f.kind == to {
		return nil
	}
	old, err := newReplay(f.clone(), codec)
	if err != nil {
		return err
	}
	f.kind, f.notes, f.values, f.chunk = to, nil, vector{}, chunk{}
	f.element, f.children, f.byName, f.folded, f.first = nil, nil, nil, nil, nil
	var text []byte
	for f.count = 0; f.count < old.field.count; {
		if text, err = old.appendJSON(text[:0]); err != nil {
			return err
		}
		if f.count++; to == kindDouble {
			f.addDouble(readNumber(text).double, text)
		} else {
			f.values.addText(text)
		}
		if len(f.values.fresh) >= segmentSize {
			if err := f.cut(false); err != nil {
				return err
			}
		}
	}
	return nil
}
