package parquet

import (
	"slices"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/deprecated"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"
)

// A layout is a settled schema as Parquet sees it. Every field is optional, and
// every list has the standard three levels.
type layout struct {
	root, extra *node // extra may be nil
	columns     []*column
	elements    []format.SchemaElement
}

// A node is a field of one file.
type node struct {
	*field
	rep, def uint8 // the levels of a value that is present; for a list, rep is that of its elements
	members  []*node
	item     *node
	columns  []*column // all those beneath it; a leaf has one
	visit    uint64    // the last object that held it
}

func newLayout(s *schema) *layout {
	l := &layout{elements: []format.SchemaElement{{Name: "event"}}}
	l.root = &node{field: &s.root}
	l.addMembers(l.root, nil)
	count := len(s.root.children)
	// Readers refuse a file without columns.
	if s.extra || count == 0 {
		name := extraName
		for s.root.collides(name) {
			name += "_"
		}
		l.extra = l.add(&field{name: name, kind: kindJSON}, nil, 0, 1)
		count++
	}
	l.elements[0].NumChildren.Set(int32(count))
	return l
}

func (l *layout) add(f *field, parent []string, rep, def uint8) *node {
	n := &node{field: f, rep: rep, def: def}
	path := append(slices.Clip(parent), f.name)
	first := len(l.columns)
	element := format.SchemaElement{Name: f.name, RepetitionType: thrift.New(format.Optional)}
	switch f.kind {
	case kindStruct:
		element.NumChildren.Set(int32(len(f.children)))
		l.elements = append(l.elements, element)
		l.addMembers(n, path)
	case kindList:
		element.NumChildren.Set(1)
		element.ConvertedType.Set(deprecated.List)
		element.LogicalType.Value = new(format.ListType)
		repeated := format.SchemaElement{Name: "list", RepetitionType: thrift.New(format.Repeated), NumChildren: element.NumChildren}
		l.elements = append(l.elements, element, repeated)
		n.rep++
		n.item = l.add(f.element, append(path, repeated.Name), n.rep, def+2)
	default:
		c := &column{path: path, typ: f.parquetType(), ordered: f.kind != kindJSON, reps: levels{highest: rep}, defs: levels{highest: def}}
		c.values.reset()
		describeLeaf(&element, c.typ)
		l.elements, l.columns = append(l.elements, element), append(l.columns, c)
	}
	n.columns = l.columns[first:]
	return n
}

func (l *layout) addMembers(n *node, path []string) {
	for _, child := range n.children {
		n.members = append(n.members, l.add(child, path, n.rep, n.def+1))
	}
}

func (f *field) parquetType() parquet.Type {
	switch f.kind {
	case kindBoolean:
		return parquet.BooleanType
	case kindInt32:
		return parquet.Int32Type
	case kindInt64:
		return parquet.Int64Type
	case kindDouble:
		return parquet.DoubleType
	case kindTimestamp:
		return parquet.Timestamp(parquet.Microsecond).Type()
	case kindDate:
		return parquet.Date().Type()
	case kindDecimal:
		stored := parquet.FixedLenByteArrayType(16)
		if f.precision <= int32Digits {
			stored = parquet.Int32Type
		} else if f.precision <= int64Digits {
			stored = parquet.Int64Type
		}
		return parquet.Decimal(f.scale, f.precision, stored).Type()
	case kindJSON:
		return parquet.JSON().Type()
	}
	// A column of nulls is a string too: engines cast that to whatever other files have.
	return parquet.String().Type()
}

func describeLeaf(element *format.SchemaElement, typ parquet.Type) {
	element.Type.Set(*typ.PhysicalType())
	if typ.Kind() == parquet.FixedLenByteArray {
		element.TypeLength.Set(int32(typ.Length()))
	}
	converted := typ.ConvertedType()
	if converted == nil {
		return
	}
	element.ConvertedType.Set(*converted)
	element.LogicalType = *typ.LogicalType()
	if decimal, ok := element.LogicalType.Value.(*format.DecimalType); ok {
		element.Precision.Set(decimal.Precision)
		element.Scale.Set(decimal.Scale)
	}
}
