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
	elements []format.SchemaElement
	// paths and orders have an entry for each column.
	paths  [][]string
	orders []format.ColumnOrder
}

func newLayout(s *schema) *layout {
	l := new(layout)
	l.addGroup(format.SchemaElement{Name: "event"}, s.top(), nil)
	return l
}

func (l *layout) addGroup(group format.SchemaElement, members []*field, path []string) {
	group.NumChildren.Set(int32(len(members)))
	l.elements = append(l.elements, group)
	for _, member := range members {
		l.add(member, append(slices.Clip(path), member.name))
	}
}

func (l *layout) add(f *field, path []string) {
	element := format.SchemaElement{Name: f.name, RepetitionType: thrift.New(format.Optional)}
	switch f.kind {
	case kindStruct:
		l.addGroup(element, f.children, path)
	case kindList:
		element.NumChildren.Set(1)
		element.ConvertedType.Set(deprecated.List)
		element.LogicalType.Value = new(format.ListType)
		l.elements = append(l.elements, element)
		repeated := format.SchemaElement{Name: "list", RepetitionType: thrift.New(format.Repeated)}
		l.addGroup(repeated, []*field{f.element}, append(path, repeated.Name))
	default:
		typ := f.parquetType()
		describeLeaf(&element, typ)
		l.elements, l.paths, l.orders = append(l.elements, element), append(l.paths, path), append(l.orders, *typ.ColumnOrder())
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
