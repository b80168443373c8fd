package parquet

import (
	"fmt"
	"math/big"
	"strings"
	"testing"

	"github.com/bucketline/bucketline/host/event"
)

func parse(t testing.TB, text string) *event.Event {
	t.Helper()
	e := new(event.Event)
	if err := e.Parse([]byte(text)); err != nil {
		t.Fatal(err)
	}
	return e
}

func TestDeclaredTypes(t *testing.T) {
	f := newFormat(t, `{"schema":{"s":"string","i":"int32","l":"int64","d":"double","b":"boolean","t":"timestamp","day":"date",
		"p":"decimal(9,2)","q":"decimal(18, 0)","r":"decimal(38,10)","j":"json","list":["int32"],"m":{"x":"string"}}}`)
	data := write(t, f, testMemory,
		`{"s":"é","i":-2147483648,"l":9223372036854775807,"d":0.10000000000000001,"b":true,"t":"2026-03-01T11:04:52.317513999+01:00","day":"2026-03-01",`+
			`"p":12.34,"q":-1e17,"r":-1234567890123456789012345678.0123456789,"j":{"a":[1]},"list":[1,null,2.0],"m":{"x":"y"}}`,
		`{"t":1772359492317,"day":"1969-12-31","l":-9.223372036854775808e18,"p":-0.500,"r":1,"s":null}`)
	readsAs(t, data, `{"s":"é","i":-2147483648,"l":9223372036854775807,"d":0.1,"b":true,"t":1772359492317513,"day":20513,`+
		`"p":1234,"q":-100000000000000000,"r":-12345678901234567890123456780123456789,"j":{"a":[1]},"list":[1,null,2],"m":{"x":"y"}} `+
		`{"l":-9223372036854775808,"t":1772359492317000,"day":-1,"p":-50,"r":10000000000}`)

	got, _ := duckDB(t, data, `SELECT string_agg(column_type, ' ') FROM (DESCRIBE FROM 'in.parquet');
		SELECT make_timestamp(epoch_us(t)), day, p, r FROM 'in.parquet' WHERE r < 0 AND p > 12;
		SELECT r FROM 'in.parquet' WHERE r > 0`)
	want := `VARCHAR INTEGER BIGINT DOUBLE BOOLEAN TIMESTAMP WITH TIME ZONE DATE DECIMAL(9,2) DECIMAL(18,0) DECIMAL(38,10) JSON INTEGER[] STRUCT(x VARCHAR) JSON
2026-03-01 10:04:52.317513|2026-03-01|12.34|-1234567890123456789012345678.0123456789
1.0000000000`
	if got != want {
		t.Errorf("DuckDB printed\n%s\nwant\n%s", got, want)
	}
}

func TestUnknownFields(t *testing.T) {
	const schema = `"schema":{"id":"int64","http":{"status":"int32"},"items":[{"n":"int32"}]}`
	const events = `{"http":{"status":200},"items":[{"n":1}],"id":1}
{"id":"x","id":2,"ID":3,"_extra":4,"http":{"path":"/"},"items":[{"n":1},null,{"n":2,"note":[]}]}`
	const first, second = `{"id":1,"http":{"status":200},"items":[{"n":1}]} `, `{"id":2,"http":{},"items":[{"n":1},null,{"n":2}]`

	readsAs(t, write(t, newFormat(t, `{`+schema+`}`), testMemory, events),
		first+second+`,"_extra":{"id":"x","ID":3,"_extra":4,"http":{"path":"/"},"items":[null,null,{"note":[]}]}}`)

	dropped := write(t, newFormat(t, `{"unknown-fields":"drop",`+schema+`}`), testMemory, events)
	readsAs(t, dropped, first+second+`}`)
	if got := describe(open(t, dropped).Root()); strings.Contains(got, extraName) {
		t.Errorf("schema %s", got)
	}
}

func TestCheckRejects(t *testing.T) {
	for _, c := range []struct{ typ, value, reason string }{
		{`"string"`, `12`, "field a does not fit the Parquet type string: it is a number"},
		{`"int64"`, `"12"`, "int64: it is a string"},
		{`"int32"`, `2147483648`, "out of range"},
		{`"int64"`, `9223372036854775808`, "out of range"},
		{`"int64"`, `1e99999999999999999999`, "out of range"},
		{`"int64"`, `1.5`, "has a fraction"},
		{`"double"`, `1e999`, "out of range"},
		{`"double"`, `9007199254740993`, "would be rounded"},
		{`"boolean"`, `"true"`, "it is a string"},
		{`"timestamp"`, `"yesterday"`, "not an RFC 3339 time"},
		{`"date"`, `"2026-03-01T10:00:00Z"`, "time of day"},
		{`"decimal(4,2)"`, `1.234`, "decimal(4,2): it has too many digits"},
		{`"decimal(4,2)"`, `100`, "too many digits"},
		{`["int32"]`, `1`, "list: it is a number"},
		{`{"b":"int32"}`, `[]`, "struct: it is an array"},
		{`[{"b.c":{"d":"int32"}}]`, `[{},{"b.c":{"d":true}}]`, `field a[1]["b.c"].d does not fit`},
	} {
		checker := newFormat(t, `{"schema":{"a":`+c.typ+`}}`).NewChecker()
		if err := checker.Check(parse(t, `{"a":`+c.value+`}`)); err == nil || !strings.Contains(err.Error(), c.reason) {
			t.Errorf("%s as %s: got %v, want %q", c.value, c.typ, err, c.reason)
		}
		if err := checker.Check(parse(t, `{"a":null}`)); err != nil {
			t.Errorf("null as %s: %v", c.typ, err)
		}
	}
	if err := newFormat(t, `{}`).NewChecker().Check(parse(t, `[1]`)); err == nil || !strings.Contains(err.Error(), "is an array") {
		t.Errorf("an array as a row: %v", err)
	}
}

func TestBadSchemas(t *testing.T) {
	for schema, want := range map[string]string{
		`["string"]`:               "schema: must map column names",
		`{}`:                       "schema: needs at least one field",
		`{"a":{"b":["strnig"]}}`:   `schema.a.b.0: unknown type "strnig"`,
		`{"a":"bool"}`:             `did you mean "boolean"?`,
		`{"a":null}`:               "schema.a: must be the name of a type",
		`{"a":["int32","string"]}`: "exactly one type",
		`{"a":"json","A":"json"}`:  "schema.A: differs from another column's name only in case",
		`{"":"json"}`:              "must have 1 to 255 bytes",
		`{"_Extra":"json"}`:        "column for unknown fields",
		`{"a":"decimal(10"}`:       "in quotes",
		`{"a":"decimal(39,0)"}`:    "precision is 1 to 38",
		`{"a":"decimal(2,3)"}`:     "precision is 1 to 38",
		``:                         "unknown-fields: drop needs a schema",
		`{"a":` + strings.Repeat("[", maxDepth) + `"json"` + strings.Repeat("]", maxDepth) + `}`: "nested more than 20 deep",
	} {
		options := Options{Compression: "snappy", Schema: []byte(schema)}
		if schema == "" {
			options.UnknownFields = "drop"
		}
		if _, err := New(options); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", schema, err, want)
		}
	}
}

func FuzzScaledNumbers(f *testing.F) {
	for _, number := range []string{"0", "-0.00", "12.34", "-1.2300e2", "100.0", "0.001", "1E-2", strings.Repeat("9", 38), "-" + strings.Repeat("9", 39)} {
		f.Add(number, uint8(37), uint8(0))
		f.Add(number, uint8(3), uint8(2))
	}
	f.Fuzz(func(t *testing.T, number string, p, s uint8) {
		var e event.Event
		if e.Parse([]byte(number)) != nil || e.Root().Kind() != event.Number {
			return
		}
		text := e.Root().Text()
		if _, exponent, _ := strings.Cut(strings.ToLower(string(text)), "e"); len(exponent) > 4 {
			return
		}
		precision := 1 + int(p)%maxDecimalDigits
		scale := int(s) % (precision + 1)
		want, _ := new(big.Rat).SetString(string(text))
		unit, _ := new(big.Rat).SetString(fmt.Sprint("1e", scale))
		fits := want.Mul(want, unit).IsInt() && len(new(big.Int).Abs(want.Num()).String()) <= precision

		high, low, ok := parseScaled(text, precision, scale)
		got := new(big.Int).Lsh(big.NewInt(int64(high)), 64)
		if got.Add(got, new(big.Int).SetUint64(low)); ok != fits || ok && got.Cmp(want.Num()) != 0 {
			t.Fatalf("%s as decimal(%d,%d): got %v, %v; want %v, %v", text, precision, scale, got, ok, want, fits)
		}
	})
}
