package parquet

import (
	"bytes"
	"math"
	"slices"
	"testing"

	"github.com/parquet-go/parquet-go/deprecated"
	"github.com/parquet-go/parquet-go/format"
)

func TestTypes(t *testing.T) {
	of := func(t format.Type) []element { return leaf(required, "v", t) }
	var (
		millis = format.TimeUnit{Value: &format.MilliSeconds{}}
		micros = format.TimeUnit{Value: &format.MicroSeconds{}}
		nanos  = format.TimeUnit{Value: &format.NanoSeconds{}}
	)
	timestamp := func(unit format.TimeUnit, utc bool) []element {
		return logical(&format.TimestampType{Unit: unit, IsAdjustedToUTC: utc}, of(format.Int64))
	}
	decimal := func(scale int32, field []element) []element {
		return logical(&format.DecimalType{Scale: scale, Precision: 38}, field)
	}
	float16 := logical(&format.Float16Type{}, fixed("v", 2))
	for _, c := range []struct {
		schema []element
		value  any
		want   string // or "!" and the fault
	}{
		{of(format.Boolean), true, `true`},
		{of(format.Int32), int32(math.MinInt32), `-2147483648`},
		{of(format.Int64), int64(math.MaxInt64), `9223372036854775807`},
		{converted(deprecated.Uint32, of(format.Int32)), int32(-1), `4294967295`},
		{logical(&format.IntType{BitWidth: 64}, of(format.Int64)), int64(-1), `18446744073709551615`},
		{logical(&format.IntType{BitWidth: 8, IsSigned: true}, of(format.Int32)), int32(-1), `-1`},
		{of(format.Float), float32(1.1), `1.1`},
		{of(format.Double), 1e300, `1e+300`},
		{of(format.Double), math.NaN(), `"NaN"`},
		{of(format.Float), float32(math.Inf(-1)), `"-Infinity"`},
		{float16, uint16(0xc100), `-2.5`},
		{float16, uint16(0x0001), `5.9604645e-8`},
		{float16, uint16(0x7c00), `"Infinity"`},
		{float16, uint16(0x7e00), `"NaN"`},
		{decimal(2, of(format.Int32)), int32(-5), `-0.05`},
		{decimal(4, of(format.Int64)), int64(math.MinInt64), `-922337203685477.5808`},
		{decimal(0, of(format.ByteArray)), "\x00\xff", `255`},
		{decimal(1, fixed("v", 16)), bytes.Repeat([]byte{0xff}, 16), `-0.1`},
		{decimal(3, fixed("v", 16)), append([]byte{0x80}, make([]byte, 15)...), `-170141183460469231731687303715884105.728`},
		{decimal(2, of(format.ByteArray)), "\x00\xff\xff\xff\xff\xff\xff\xff\xff", `184467440737095516.15`},
		{decimal(2, of(format.ByteArray)), "", "!" + faultDecimal},
		{timestamp(millis, true), int64(-1), `"1969-12-31T23:59:59.999Z"`},
		{timestamp(micros, true), int64(253402300799999999), `"9999-12-31T23:59:59.999999Z"`},
		{timestamp(nanos, false), int64(1_000_000_001), `"1970-01-01T00:00:01.000000001"`},
		{timestamp(micros, true), int64(-math.MaxInt64), `"-Infinity"`},
		{converted(deprecated.TimestampMillis, of(format.Int64)), int64(1000), `"1970-01-01T00:00:01Z"`},
		{of(format.Int96), plain(int64(1), int32(1721426)), `"0001-01-01T00:00:00.000000001Z"`},
		{converted(deprecated.Date, of(format.Int32)), int32(-1), `"1969-12-31"`},
		{converted(deprecated.TimeMillis, of(format.Int32)), int32(3_723_500), `"01:02:03.5Z"`},
		{logical(&format.TimeType{Unit: nanos}, of(format.Int64)), int64(86400e9), `"24:00:00"`},
		{logical(&format.TimeType{Unit: micros}, of(format.Int64)), int64(-1), "!" + faultTime},
		{converted(deprecated.Interval, fixed("v", 12)), []uint32{14, 3, 10_500}, `"P14M3DT10.5S"`},
		{converted(deprecated.Interval, fixed("v", 12)), []uint32{0, 0, 0}, `"P0M0DT0S"`},
		{converted(deprecated.UTF8, of(format.ByteArray)), "é\"\n", `"é\"\n"`},
		{converted(deprecated.UTF8, of(format.ByteArray)), "", `""`},
		{converted(deprecated.UTF8, of(format.ByteArray)), "\xff", "!" + faultNotUTF8},
		{logical(&format.EnumType{}, of(format.ByteArray)), "GET", `"GET"`},
		{logical(&format.JsonType{}, of(format.ByteArray)), "{\n \"n\": 1.50 }\n", `{"n":1.50}`},
		{logical(&format.JsonType{}, of(format.ByteArray)), `1,"admin":true`, "!" + faultNotJSON},
		{logical(&format.JsonType{}, of(format.ByteArray)), ``, "!" + faultNotJSON},
		{logical(&format.BsonType{}, of(format.ByteArray)), "abc", `"YWJj"`},
		{of(format.ByteArray), "abc", `"abc"`},
		{of(format.ByteArray), "\xff\x00", `"/wA="`},
	} {
		t.Run(c.want, func(t *testing.T) {
			want := `{"v":` + c.want + `}`
			if c.want[0] == '!' {
				want = `!Parquet column "v" ` + c.want[1:]
			}
			expectRows(t, testFile{schema: c.schema, columns: [][]testPage{entries("", "", c.value)}}.bytes(), want)
		})
	}
}

func TestInt96DecimalUUIDAndList(t *testing.T) {
	file := testFile{
		fields: 4,
		schema: slices.Concat(
			leaf(required, "time", format.Int96),
			logical(&format.DecimalType{Precision: 9, Scale: 2}, leaf(required, "price", format.Int32)),
			logical(&format.UUIDType{}, fixed("id", 16)),
			logical(&format.ListType{}, group(required, "tags", group(repeated, "list", leaf(required, "element", format.ByteArray)))),
		),
		columns: [][]testPage{
			entries("", "", plain(int64(3600e9), int32(2460311))),
			entries("", "", int32(1234)),
			entries("", "", []byte{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 255}),
			entries("01", "11", "a", "b"),
		},
	}
	expectRows(t, file.bytes(),
		`{"time":"2024-01-01T01:00:00Z","price":12.34,"id":"00010203-0405-0607-0809-0a0b0c0d0eff","tags":["a","b"]}`)
}

func TestLegacyListsAndMaps(t *testing.T) {
	number := func(r format.FieldRepetitionType, name string) []element { return leaf(r, name, format.Int32) }
	list := func(f []element) []element { return converted(deprecated.List, group(required, "v", f)) }
	asMap := func(t deprecated.ConvertedType, fields ...[]element) []element {
		return converted(t, group(required, "v", group(repeated, "pairs", fields...)))
	}
	two := entries("01", "11", int32(1), int32(2))
	for name, c := range map[string]struct {
		schema  []element
		columns [][]testPage
		want    string
	}{
		"bare repeated field": {number(repeated, "v"), [][]testPage{two}, `[1,2]`},
		"bare repeated group": {group(repeated, "v", number(required, "a")), [][]testPage{two}, `[{"a":1},{"a":2}]`},
		"repeated primitive":  {list(number(repeated, "item")), [][]testPage{two}, `[1,2]`},
		"any names":           {list(group(repeated, "bag", number(required, "x"))), [][]testPage{two}, `[1,2]`},
		"named array":         {list(group(repeated, "array", number(required, "a"))), [][]testPage{two}, `[{"a":1},{"a":2}]`},
		"named tuple":         {list(group(repeated, "v_tuple", number(required, "a"))), [][]testPage{two}, `[{"a":1},{"a":2}]`},
		"several fields": {
			list(group(repeated, "item", number(required, "a"), number(required, "b"))),
			[][]testPage{two, two}, `[{"a":1,"b":1},{"a":2,"b":2}]`,
		},
		"two-level list of lists": {
			list(converted(deprecated.List, group(repeated, "array", number(repeated, "array")))),
			[][]testPage{entries("021", "221", int32(1), int32(2))}, `[[1,2],[]]`,
		},
		"outer MAP_KEY_VALUE": {
			asMap(deprecated.MapKeyValue, number(required, "k"), number(required, "w")), [][]testPage{two, two}, `{"1":1,"2":2}`,
		},
		"map without values": {asMap(deprecated.Map, number(required, "k")), [][]testPage{two}, `{"1":null,"2":null}`},
		"map with struct keys": {
			asMap(deprecated.Map, group(required, "k", number(required, "a")), number(required, "w")),
			[][]testPage{two, two}, `{"{\"a\":1}":1,"{\"a\":2}":2}`,
		},
	} {
		t.Run(name, func(t *testing.T) {
			expectRows(t, testFile{schema: c.schema, columns: c.columns}.bytes(), `{"v":`+c.want+`}`)
		})
	}
}

func TestBitPackedLevels(t *testing.T) {
	page := dataPage(5, format.Plain, []byte{0b10_01_00_10, 0b01_000000}, plain(int32(1), int32(2)))
	page.DataPageHeader.V.DefinitionLevelEncoding = format.BitPacked
	file := testFile{schema: group(optional, "v", leaf(optional, "a", format.Int32)), rows: 5, columns: [][]testPage{{page}}}
	expectRows(t, file.bytes(), `{"v":{"a":1}}`, `{"v":{"a":null}}`, `{"v":null}`, `{"v":{"a":2}}`, `{"v":{"a":null}}`)
}

func TestBadDictionaryValueRejectsOnlyItsRows(t *testing.T) {
	pages := []testPage{dictionaryOf("ok", "\xff"), dataPage(3, format.RLEDictionary, []byte{1}, run(1, 0), run(1, 1), run(1, 0))}
	file := testFile{schema: converted(deprecated.UTF8, leaf(required, "v", format.ByteArray)), rows: 3, columns: [][]testPage{pages}}
	expectRows(t, file.bytes(), `{"v":"ok"}`, `!Parquet column "v" `+faultNotUTF8, `{"v":"ok"}`)
}
