package parquet

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"

	"github.com/bucketline/bucketline/host/event"
)

func TestInference(t *testing.T) {
	// Events and rows are separated by spaces. No rows means the events themselves.
	for name, c := range map[string]struct{ events, schema, rows string }{
		"order of the events":   {`{"z":1,"a":"x","m":{"y":true,"b":0.5}}`, `{z:int64 a:string m:{y:boolean b:double}}`, ``},
		"missing and null":      {`{"a":1} {"a":null,"b":""} {}`, `{a:int64 b:string}`, `{"a":1} {"b":""} {}`},
		"only nulls":            {`{"a":null}`, `{a:string}`, `{}`},
		"integer, then float":   {`{"a":9007199254740992} {"a":0.1}`, `{a:double}`, `{"a":9.007199254740992e+15} {"a":0.1}`},
		"long integer, float":   {`{"a":9007199254740993} {"a":0.10}`, `{a:json}`, ``},
		"all of int64":          {`{"a":9223372036854775807} {"a":-9223372036854775808}`, `{a:int64}`, ``},
		"past int64":            {`{"a":1} {"a":9223372036854775808}`, `{a:json}`, ``},
		"many digits":           {`{"a":0.30000000000000004,"b":0.12345678901234567890,"c":1e999,"d":1e-999}`, `{a:double b:json c:json d:json}`, ``},
		"negative zero":         {`{"a":-0} {"a":1}`, `{a:double}`, ``},
		"conflict":              {`{"a":"1"} {"a":1} {"a":false}`, `{a:json}`, ``},
		"late conflict":         {`{"a":{"x":[1.50,null],"y":"\n"}} {"a":{"y":null,"x":[]}} {"a":7}`, `{a:json}`, ``},
		"conflict in a list":    {`{"a":[1,"b",null]}`, `{a:[json]}`, ``},
		"keys differ in case":   {`{"requestParameters":{"Tagging":{},"tagging":""}}`, `{requestParameters:json}`, ``},
		"case between events":   {`{"p":{"Id":1}} {"p":{"id":2}}`, `{p:json}`, ``},
		"case at the top":       {`{"Id":1,"id":2} {"id":3}`, `{Id:int64 _extra:json}`, `{"Id":1,"_extra":{"id":2}} {"_extra":{"id":3}}`},
		"repeated key":          {`{"p":{"a":1,"a":2}}`, `{p:json}`, ``},
		"repeated at the top":   {`{"a":"x","a":2}`, `{a:int64 _extra:json}`, `{"a":2,"_extra":{"a":"x"}}`},
		"the event's own extra": {`{"_extra":1,"":2}`, `{_extra:int64 _extra_:json}`, `{"_extra":1,"_extra_":{"":2}}`},
		"odd names":             {`{"a.b c":1,"\u00e9":2,"p":{"":3}}`, `{a.b c:int64 é:int64 p:json}`, `{"a.b c":1,"é":2,"p":{"":3}}`},
		"empty containers":      {`{"a":{},"b":[],"c":[{}],"d":[[]]}`, `{a:json b:[string] c:[json] d:[[string]]}`, ``},
		"empty, then filled":    {`{"a":{},"b":[]} {"a":{"x":1},"b":[{"y":[1,2]},null,{}]}`, `{a:{x:int64} b:[{y:[int64]}]}`, ``},
		"no fields":             {`{} {}`, `{_extra:json}`, ``},
		"half a surrogate":      {`{"a":"\ud83d","b":1} {"b":{"\uD83D":["\ud83d\ude00"]}}`, `{a:string b:json}`, `{"a":"�","b":1} {"b":{"�":["😀"]}}`},
	} {
		t.Run(name, func(t *testing.T) {
			data := write(t, newFormat(t, `{}`), testMemory, strings.ReplaceAll(c.events, "} {", "}\n{"))
			if got := describe(open(t, data).Root()); got != c.schema {
				t.Errorf("schema %s, want %s", got, c.schema)
			}
			if c.rows == "" {
				c.rows = c.events
			}
			readsAs(t, data, c.rows)
		})
	}
}

// object makes an object of count members, with keys from k<first> up.
func object(first, count int, value string) string {
	members := make([]string, count)
	for i := range members {
		members[i] = fmt.Sprintf(`"k%d":%s`, first+i, value)
	}
	return "{" + strings.Join(members, ",") + "}"
}

func TestLimitsLoseNothing(t *testing.T) {
	var growingMap []string
	for i := range 3000 {
		growingMap = append(growingMap, `{"id":1,"map":`+object(i, 2, "1")+`}`)
	}
	nested := func(depth int) string { return strings.Repeat(`{"a":`, depth) + "1" + strings.Repeat("}", depth) }
	for name, c := range map[string]struct {
		events  []string
		columns int
		ending  string
	}{
		"nested keys at the limit": {[]string{`{"map":` + object(0, maxNestedKeys, "1") + `}`}, maxNestedKeys, `:int64}}`},
		"a map with no end":        {growingMap, 2, `{id:int64 map:json}`},
		"top-level keys":           {[]string{object(0, 1500, "1"), object(900, 900, "2")}, maxTopKeys + 1, ` _extra:json}`},
		"columns":                  {[]string{`{"a":{"id":1,"b":[` + object(0, 50, object(0, 50, "1")) + `]}}`}, 2, `{a:{id:int64 b:[json]}}`},
		"fields":                   {[]string{`{"id":1,"a":` + object(0, 200, object(0, 200, "1")) + `,"z":2}`}, 3, `{id:int64 a:json z:int64}`},
		"depth at the limit":       {[]string{nested(maxDepth)}, 1, `int64` + strings.Repeat("}", maxDepth)},
		"depth":                    {[]string{nested(400)}, 1, `json` + strings.Repeat("}", maxDepth)},
		"long name":                {[]string{`{"` + strings.Repeat("n", maxNameSize+1) + `":1}`}, 1, `{_extra:json}`},
	} {
		t.Run(name, func(t *testing.T) {
			data := write(t, newFormat(t, `{}`), testMemory, c.events...)
			file := open(t, data)
			if got, schema := len(file.Schema().Columns()), describe(file.Root()); got != c.columns || !strings.HasSuffix(schema, c.ending) {
				t.Errorf("%d columns, want %d and the ending %s: %.300s", got, c.columns, c.ending, schema)
			}
			readsBack(t, data, c.events)
		})
	}
}

// A maker makes the JSON values of one field.
type maker func() string

func randomMaker(r *rand.Rand, depth int) maker {
	pick := func(texts ...string) maker { return func() string { return texts[r.IntN(len(texts))] } }
	switch choice := r.IntN(14 - 6*min(depth/4, 1)); choice {
	case 0:
		return pick("true", "false")
	case 1:
		return func() string { return strconv.FormatInt(int64(r.Uint64())>>r.IntN(64), 10) }
	case 2:
		return func() string { return strconv.Itoa(r.IntN(300) - 100) }
	case 3:
		return func() string { return strconv.FormatFloat(r.NormFloat64()*1e6, "efg"[r.IntN(3)], -1, 64) }
	case 4:
		return pick("0", "-0.0", "1.50", "2E+3", "5e-324", "9007199254740992", "1.7976931348623157e308")
	case 5:
		return pick("18446744073709551615", "0.1000000000000000000001", "1e400", "7")
	case 6:
		return pick(`""`, `"a"`, `"é😀"`, `"\"\\\/\n\u0000"`, `"\ud83d\ude00"`, `"null"`)
	case 7:
		return func() string { return fmt.Sprintf(`"%x"`, r.Uint64()>>r.IntN(64)) }
	case 8, 9, 10:
		element := unreliable(r, depth+1)
		return func() string {
			elements := make([]string, r.IntN(4))
			for i := range elements {
				elements[i] = element()
			}
			return "[" + strings.Join(elements, ",") + "]"
		}
	}
	return objectMaker(r, depth+1, 1+r.IntN(4))
}

// unreliable makes values that may be null and, rarely, of another type.
func unreliable(r *rand.Rand, depth int) maker {
	usual, odd, oddity := randomMaker(r, depth), randomMaker(r, 4), []float64{0, 0, 0, 0.001, 0.1}[r.IntN(5)]
	return func() string {
		switch chance := r.Float64(); {
		case chance < oddity:
			return odd()
		case chance > 0.9:
			return "null"
		}
		return usual()
	}
}

func objectMaker(r *rand.Rand, depth, size int) maker {
	names, makers, presence := make([]string, size), make([]maker, size), make([]float64, size)
	for i := range size {
		names[i], makers[i], presence[i] = fmt.Sprint("f", i), unreliable(r, depth), []float64{1, 0.8, 0.5, 0.002}[r.IntN(4)]
	}
	if size > 1 && r.IntN(6) == 0 {
		names[size-1] = "F0"
	}
	return func() string {
		var members []string
		for i, start := 0, r.IntN(size)*r.IntN(2); i < size; i++ {
			if j := (start + i) % size; r.Float64() < presence[j] {
				members = append(members, `"`+names[j]+`":`+makers[j]())
			}
		}
		return "{" + strings.Join(members, ",") + "}"
	}
}

func randomEvents(seed uint64, count int) []string {
	next := objectMaker(rand.New(rand.NewPCG(seed, 0)), 0, 12)
	events := make([]string, count)
	for i := range events {
		events[i] = next()
	}
	return events
}

func TestRandomEventsReadBack(t *testing.T) {
	for seed := range uint64(24) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			events := randomEvents(seed, []int{3, 200, 1500}[seed%3])
			f := newFormat(t, `{"compression":"`+[]string{"snappy", "zstd", "gzip", "none"}[seed%4]+`"}`)
			readsBack(t, write(t, f, minMemory, events...), events)
		})
	}
}

func FuzzEventsReadBack(f *testing.F) {
	for seed := range uint64(8) {
		f.Add([]byte(strings.Join(randomEvents(seed, 3), "\n")))
	}
	format := newFormat(f, `{}`)
	f.Fuzz(func(t *testing.T, lines []byte) {
		var events []string
		var e event.Event
		for line := range bytes.Lines(lines) {
			if e.Parse(line) == nil && format.NewChecker().Check(&e) == nil && !bytes.Contains(bytes.ToLower(line), []byte(extraName)) {
				events = append(events, string(e.AppendJSON(nil)))
			}
		}
		sameValues(t, events, readRows(t, write(t, format, minMemory, events...)))
	})
}
