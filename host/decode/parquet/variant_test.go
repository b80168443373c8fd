package parquet

import (
	"slices"
	"testing"

	"github.com/parquet-go/parquet-go/format"
	"github.com/parquet-go/parquet-go/variant"
)

func variantGroup(fields ...[]element) []element {
	return logical(&format.VariantType{}, group(required, "v", append([][]element{leaf(required, "metadata", format.ByteArray)}, fields...)...))
}

func variantFile(metadata, value []byte) []byte {
	return testFile{
		schema:  variantGroup(leaf(required, "value", format.ByteArray)),
		columns: [][]testPage{entries("", "", string(metadata)), entries("", "", string(value))},
	}.bytes()
}

func encodeVariant(v variant.Value) (metadata, value []byte) {
	var names variant.MetadataBuilder
	value = variant.Encode(&names, v)
	return names.AppendTo(nil), value
}

func everyVariantType() variant.Value {
	return variant.MakeObject([]variant.Field{{Name: "all", Value: variant.MakeArray([]variant.Value{
		variant.Null(), variant.Bool(true), variant.Bool(false), variant.Int8(-1), variant.Int16(-2), variant.Int32(3), variant.Int64(4),
		variant.Float(1.1), variant.Double(2.2), variant.Decimal4(-5, 2), variant.Decimal8(6, 1), variant.Decimal16([16]byte{8: 1}, 0),
		variant.String("a\n"), variant.Binary([]byte("abc")), variant.Date(1), variant.Time(1), variant.UUID([16]byte{15: 1}),
		variant.Timestamp(1), variant.TimestampNTZNanos(1), variant.MakeObject(nil),
	})}})
}

func TestVariant(t *testing.T) {
	expectRows(t, variantFile(encodeVariant(everyVariantType())), `{"v":{"all":[null,true,false,-1,-2,3,4,1.1,2.2,-0.05,0.6,`+
		`18446744073709551616,"a\n","YWJj","1970-01-02","00:00:00.000001","00000000-0000-0000-0000-000000000001",`+
		`"1970-01-01T00:00:00.000001Z","1970-01-01T00:00:00.000000001",{}]}}`)
}

func TestShreddedVariant(t *testing.T) {
	binary := leaf(optional, "value", format.ByteArray)
	names, others := encodeVariant(variant.MakeObject([]variant.Field{{Name: "b", Value: variant.Bool(true)}}))
	_, text := encodeVariant(variant.String("x"))
	m := string(names)
	file := testFile{
		schema: variantGroup(binary, group(optional, "typed_value", group(required, "a", binary, leaf(optional, "typed_value", format.Int32)))),
		rows:   4,
		columns: [][]testPage{
			entries("", "", m, m, m, m),
			entries("", "1001", string(others), string(text)),
			entries("", "1210", string(text)),
			entries("", "2110", int32(7)),
		},
	}
	expectRows(t, file.bytes(), `{"v":{"b":true,"a":7}}`, `{"v":{"a":"x"}}`, `{"v":{}}`, `{"v":"x"}`)
}

func TestMalformedVariantsRejectTheirRows(t *testing.T) {
	const rejection = `!Parquet column "v.value" ` + faultVariant
	metadata, value := encodeVariant(everyVariantType())
	expectRows(t, variantFile(metadata, value[:len(value)-1]), rejection)
	expectRows(t, variantFile(nil, value), rejection)

	deep := variant.Null()
	for range maxDepth + 1 {
		deep = variant.MakeArray([]variant.Value{deep})
	}
	expectRows(t, variantFile(encodeVariant(deep)), rejection)
}

func TestVariantThatUnfoldsWithoutEnd(t *testing.T) {
	metadata, value := encodeVariant(variant.String(string(slices.Repeat([]byte("x"), 10_000))))
	for range 60 { // an array whose two elements are the same bytes
		value = slices.Concat([]byte{1<<2 | variantArray, 2}, plain([]uint16{0, 0, uint16(len(value))}), value)
	}
	got, err := readWithin(t, variantFile(metadata, value), defaultBudget)
	if err != nil || !slices.Equal(got, lines{rowTooLarge}) {
		t.Fatalf("got %.100q, %v", got, err)
	}
}
