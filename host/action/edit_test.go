package action_test

import (
	"strings"
	"testing"
	_ "time/tzdata"
)

func TestFilter(t *testing.T) {
	check(t, []example{
		{`{filter: {condition: 'level != "debug"'}}`, `{"level":"debug"}{"level":"info"}{}`, "{\"level\":\"info\"}\n{}"},
		{`{filter: {condition: 'a > 1'}}`, `{"a":"hunter2"}`, `!cannot order`},
		{`{filter: {condition: 'a > 1', on-error: keep}}`, `{"a":"x"}{"a":0}`, `{"a":"x"}`},
	})
}

func TestRemove(t *testing.T) {
	const headers = `{"h":[{"name":"Cookie","value":"x"},{"name":"host","value":"y"},{}]}`
	check(t, []example{
		{`{remove: {fields: [a, u.e, no.such]}}`, `{"a":1,"n":1.000,"u":{"e":2,"i":12345678901234567890123}}`, `{"n":1.000,"u":{"i":12345678901234567890123}}`},
		{`{remove: {fields: [u_a, u.e]}}`, `{"u_a":1,"u":{"e":1},"u\u005fa":2,"\u0075":{"e":2,"e":3}}`, `{"u":{},"\u0075":{}}`},
		{`{remove: {fields: ["a[0]", "a[1]", "a[-1]"]}}`, `{"a":[1,2,3,4]}`, `{"a":[3]}`},
		{`{remove: {fields: '["a.b"]'}}`, `{"a.b":1,"a":{"b":2}}`, `{"a":{"b":2}}`},
		{`{remove: {fields: "h[*].value"}}`, headers, `{"h":[{"name":"Cookie"},{"name":"host"},{}]}`},
		{`{remove: {fields: "h[*]", where: 'lower(name) == "cookie"'}}`, headers, `{"h":[{"name":"host","value":"y"},{}]}`},
		{`{remove: {fields: t, where: 'value > 1'}}`, `{"t":[1,2,0]}{"t":["hunter2",1]}`, "{\"t\":[1,0]}\n!cannot order"},
		{`{remove: {fields: a, condition: b}}`, `{"a":1}{"a":1,"b":true}`, "{\"a\":1}\n{\"b\":true}"},
	})
}

func TestKeep(t *testing.T) {
	check(t, []example{
		{`{keep: {fields: [c, u.i, v.no, w]}}`, `{"a":1,"u":{"e":2,"i":3},"v":{"x":1},"c":4,"w":{"x":[1]}}`, `{"u":{"i":3},"c":4,"w":{"x":[1]}}`},
		{`{keep: {fields: u.i}}`, `{"u":{"e":1,"i":2},"\u0075":{"e":3},"u":"e"}`, `{"u":{"i":2}}`},
		{`{keep: {fields: [u.i, u]}}`, `{"u":{"e":1,"i":2}}`, `{"u":{"e":1,"i":2}}`},
		{`{keep: {fields: "h[*].n"}}`, `{"h":[{"n":1,"v":2},{"v":3}],"x":1}{"h":"text"}`, "{\"h\":[{\"n\":1}]}\n{}"},
		{`{keep: {fields: [id, "h[*]"], where: 'n == 1'}}`, `{"id":7,"h":[{"n":1,"v":2},{"n":2}]}{"h":[{"n":2}]}`, "{\"id\":7,\"h\":[{\"n\":1,\"v\":2}]}\n{\"h\":[]}"},
	})
}

func TestAdd(t *testing.T) {
	check(t, []example{
		{`{add: {output-fields: {z: prod, a: 2, m.n: [1, {k: true}, []], e: ""}}}`, `{"a":1}`, `{"a":1,"z":"prod","m":{"n":[1,{"k":true},[]]},"e":""}`},
		{`{add: {output-fields: {a: 3}, overwrite: true}}`, `{"a":1,"b":1,"a":2}`, `{"b":1,"a":3}`},
		{`{add: {output-fields: {t: {in: ["${a}/${b||none} $${x} ${object|name} ${time|%Y}"]}}}}`, `{"a":"\"q"}`, `{"a":"\"q","t":{"in":["\"q/none ${x} logs/a.gz 2026"]}}`},
		{`{add: {output-fields: {t: "${no}"}}}`, `{"t":1}{}`, "{\"t\":1}\n!cannot fill ${no}"},
		{`{add: {expressions: {ms: 's * 1000', slow: 'ms > 100'}}}`, `{"s":0.25}`, `{"s":0.25,"ms":250,"slow":true}`},
		{`{add: {output-fields: {"l[*].k": 1}}}`, `{"l":[{},{"k":0}]}`, `{"l":[{"k":1},{"k":0}]}`},
		{`{add: {output-fields: {a.b: 1}}}`, `{"a":null}{"a":"hunter2"}`, "{\"a\":{\"b\":1}}\n!cannot set a.b: a is a string"},
		{`{add: {output-fields: {x.y: 1, a.b: 1}, on-error: keep}}, {add: {output-fields: {z: 1}}}`, `{"a":2}`, `{"a":2,"z":1}`},
	})
}

func TestRename(t *testing.T) {
	check(t, []example{
		{`{rename: {fields: {a: x.y, u.n: name, no: z}}}`, `{"a":{"k":1.50},"b":2,"u":{"n":3}}`, `{"b":2,"u":{},"x":{"y":{"k":1.50}},"name":3}`},
		{`{rename: {fields: {a: b, b: a}}}`, `{"a":1,"b":2}`, `{"b":1,"a":2}`},
		{`{rename: {fields: {a: a.value}}}`, `{"a":1,"a":2}`, `{"a":{"value":2}}`},
		{`{rename: {fields: {a: p, a.b: q}}}`, `{"a":{"b":1,"c":2}}`, `{"p":{"c":2},"q":1}`},
		{`{rename: {fields: {"a[0]": p, "a[-1]": q}}}`, `{"a":[{"b":1}]}`, `{"a":[],"p":{"b":1}}`},
		{`{rename: {fields: {"l[*].a": "l[*].b"}}}`, `{"l":[{"a":1},{},5]}`, `{"l":[{"b":1},{},5]}`},
		{`{rename: {fields: {a: b}}}, {remove: {fields: b.x}}`, `{"a":{"x":1,"y":2}}`, `{"b":{"y":2}}`},
		{`{rename: {fields: {a: b.c}, on-error: keep}}`, `{"a":1,"b":2}`, `{"a":1,"b":2}`},
	})
}

func TestConvert(t *testing.T) {
	const all = `{convert: {fields: {i: int, f: float, b: bool, s: string, "l[*]": int}}}`
	check(t, []example{
		{all, `{"i":" 007","f":"0.10000000000000000001","b":"Yes","s":1.50,"l":["-1",2.0,"1e3",true,null,""]}`,
			`{"i":7,"f":0.10000000000000000001,"b":true,"s":"1.50","l":[-1,2,1000,1,null,null]}`},
		{all, `{"i":"18446744073709551615","f":5,"b":0,"s":{"a": [1]}}`, `{"i":18446744073709551615,"f":5.0,"b":false,"s":"{\"a\":[1]}"}`},
		{all, `{"f":".5","s":null}`, `{"f":0.5,"s":null}`},
		{all, `{"i":"hunter2"}`, `!i is a string that cannot be converted to int`},
		{all, `{"i":1.5}{"i":"18446744073709551616"}{"i":1e-999}{"i":[]}`, "!to int\n!to int\n!to int\n!to int"},
		{all, `{"f":"NaN"}{"f":"0x1p2"}{"f":1e999}{"b":2}`, "!to float\n!to float\n!to float\n!to bool"},
		{`{convert: {fields: {a: int, b: int}, on-error: keep}}`, `{"a":"1","b":"x"}`, `{"a":"1","b":"x"}`},
	})
}

func TestTime(t *testing.T) {
	check(t, []example{
		{`{time: {input-field: t}}`, `{"t":1772359492317}{"t":"hunter2"}{}`, "{\"t\":\"2026-03-01T10:04:52.317Z\"}\n!set input-format\n!t is missing"},
		{`{time: {input-field: t, input-zone: "+02:00", output-field: n, output-format: epoch_ms}}`, `{"t":"1970-01-01 02:00:01.5"}`, `{"t":"1970-01-01 02:00:01.5","n":1500}`},
		{`{time: {input-field: t, input-format: "%d.%m.%Y %H:%M", input-zone: Europe/Berlin}}`, `{"t":"01.07.2026 12:00"}{"t":"hunter2"}`, "{\"t\":\"2026-07-01T10:00:00Z\"}\n!does not fit"},
		{`{time: {input-field: t, input-format: epoch_ms, output-format: "%F %H:%M %z", output-zone: "-05:00"}}`, `{"t":"86400000"}`, `{"t":"1970-01-01 19:00 -0500"}`},
		{`{time: {input-field: t, input-format: "%F %H %Z"}}`, `{"t":"2026-03-01 10 UTC"}{"t":"2026-03-01 10 PST"}`, "{\"t\":\"2026-03-01T10:00:00Z\"}\n!does not fit"},
		{`{time: {input-field: t, output-format: epoch_ns}}`, `{"t":1772359492317000201}{"t":"3000-01-01"}`, "{\"t\":1772359492317000201}\n!epoch_ns can hold"},
		{`time, {time: {input-field: t, input-format: "%b %d"}}, {add: {expressions: {recent: 'date(time) - date(t) < duration("8800h") && date(t).Month() == date("2026-03-01").Month()'}}}, {keep: {fields: recent}}`,
			`{"t":"Mar 01"}`, `{"recent":true}`},
	})
}

func TestExpand(t *testing.T) {
	check(t, []example{
		{`{expand: {input-field: a.l}}`, `{"p":1,"a":{"l":[{"x":1},"s\n",[2]],"q":2}}`,
			`{"p":1,"a":{"l":{"x":1},"q":2}}` + "\n" + `{"p":1,"a":{"l":"s\n","q":2}}` + "\n" + `{"p":1,"a":{"l":[2],"q":2}}`},
		{`{expand: {input-field: l}}`, `{"l":[]}{"l":1}{}`, "!l is a number, not an array\n!l is missing"},
		{`{expand: {input-field: l, on-error: keep}}`, `{"l":null}{"l":[1],"l":[2,3]}`, "{\"l\":null}\n{\"l\":2}\n{\"l\":3}"},
		{`{expand: {input-field: l}}`, `{"p":"` + strings.Repeat("p", 1<<20) + `","l":[` + strings.Repeat("1,", 2000) + `1]}`, `!more than 1 GiB`},
		{`{expand: {input-field: l}}, {expand: {input-field: l}}, {filter: {condition: l != 2}}, {rename: {fields: {p: q}}}`,
			`{"p":0,"l":[[1,2],[3]]}`, "{\"l\":1,\"q\":0}\n{\"l\":3,\"q\":0}"},
	})
	got := run(t, `{expand: {input-field: l}}, {convert: {fields: {l: int}}}`, batchOf(`{"p":0,"l":["1","x"]}`)).rejected
	if len(got) != 1 || string(got[0].Text) != `{"p":0,"l":"x"}` || got[0].Position.Line != 1 {
		t.Errorf("rejected %+v, want only the element that failed", got)
	}
}

func TestFlatten(t *testing.T) {
	check(t, []example{
		{`flatten`, `{"a":{"b":{"c":1.0},"e":{},"l":[{"x":1}]},"q\"":2}{}`, `{"a.b.c":1.0,"a.e":{},"a.l":[{"x":1}],"q\"":2}` + "\n{}"},
		{`{flatten: {separator: _, arrays: true}}`, `{"l":[{"x":1},2,[]]}`, `{"l_0_x":1,"l_1":2,"l_2":[]}`},
		{`flatten`, `{"a.b":1,"a":{"b":2}}`, `!the same name`},
		{`{flatten: {on-error: keep}}`, `{"a.b":1,"a":{"b":2}}`, `{"a.b":1,"a":{"b":2}}`},
		{`{flatten: {arrays: true}}`, `{"` + strings.Repeat("n", 1<<20) + `":[` + strings.Repeat("1,", 100_000) + `1]}`, `!larger than 64 MiB`},
	})
}

func TestMask(t *testing.T) {
	// From RFC 4231, test case 2.
	const text, digest = "what do ya want for nothing?", "5bdcc146bf60754e6a042426089575c75a003f089d2739839dec58b964ec3843"
	check(t, []example{
		{`{mask: {fields: [a, o, n, no]}}`, `{"a":1,"\u0061":"x","o":{"k":1},"n":null}`, `{"a":"***","\u0061":"***","o":"***","n":null}`},
		{`{mask: {fields: o, pattern: '\d{4}', with: ""}}`, `{"o":{"s":"a1234\"b5678","l":[123456,12]}}`, `{"o":{"s":"a\"b","l":["56",12]}}`},
		{`{mask: {fields: ["l[0]", "l[*]"], hmac-key: Jefe}}`, `{"l":["` + text + `"]}`, `{"l":["` + digest + `"]}`},
		{`{mask: {fields: [o.a, o], hmac-key: Jefe, pattern: 'what.*\?|\d+'}}`, `{"o":{"a":"<` + text + `>"}}`, `{"o":{"a":"<` + digest + `>"}}`},
		{`{mask: {fields: [p, l, "h[*].v"], where: 'n == 1'}}`, `{"p":"a","l":["b"],"h":[{"n":1,"v":"c"},{"v":"d"}]}`, `{"p":"***","l":"***","h":[{"n":1,"v":"***"},{"v":"d"}]}`},
		{`{mask: {fields: [p, l], where: 'value == "b"'}}`, `{"p":"a","l":["b","c"]}`, `{"p":"***","l":["***","c"]}`},
		{`{mask: {fields: user}}`, `{"_raw":"user=hunter2"}`, `!unparsed text`},
		{`{json: {on-error: keep}}, {mask: {fields: user}}`, `{"_raw":"{\"user\":1}"}{"_raw":"user=hunter2"}`, "{\"user\":\"***\"}\n!unparsed text"},
		{`{extract: {pattern: '(?P<user>\w+)'}}, {mask: {fields: user}}, {remove: {fields: _raw}}`, `{"_raw":"ann"}`, `{"user":"***"}`},
		{`{mask: {fields: _raw, pattern: 'user=\S+'}}`, `{"_raw":"a user=b c"}`, `{"_raw":"a *** c"}`},
		{`{mask: {fields: "h[*].v", where: 'n > 1'}}`, `{"h":[{"n":"x","v":"hunter2"}]}{"h":{"n":2,"v":1}}`, "!cannot order\n" + `{"h":{"n":2,"v":"***"}}`},
	})
}

// Quadratic work on this event would not end within the test's time limit.
func TestRepeatedNamesTakeLinearTime(t *testing.T) {
	const repeats = 300_000
	in := `{` + strings.Repeat(`"a":{"b":"1"},`, repeats) + `"l":[` + strings.Repeat("0,", repeats) + `1]}`
	check(t, []example{{`{convert: {fields: {a.b: int}}}, {mask: {fields: [a.b, a.c]}}, {keep: {fields: [a.b, l]}},
  {rename: {fields: {a: z}}}, {expand: {input-field: l}}, {filter: {condition: l == 1}}`, in, `{"l":1,"z":{"b":"***"}}`}})
}

func TestBadOptions(t *testing.T) {
	for actions, want := range map[string]string{
		`{filter: {}}`:                    "condition",
		`add`:                             "0.add: add needs output-fields or expressions",
		`flatten, {remove: {fields: []}}`: "1.remove.fields: name at least one",
		`{remove: {fields: "a..b"}}`:      `"a..b" is not a field`,
		`{add: {output-fields: {a: "${stat|_BATCH_NUMBER}"}}}`: "known only to an output",
		`{rename: {fields: {"l[*].a": b}}}`:                    "same element",
		`{convert: {fields: {a: integer}}}`:                    "integer",
		`{mask: {fields: a, on-error: keep}}`:                  "0.mask.on-error: keep would let through",
		`{mask: {fields: a, with: x, hmac-key: k}}`:            "not both",
		`{extract: {pattern: '(a)'}}`:                          "no named group",
		`{csv: {fields: [a, b, a]}}`:                           `0.csv.fields.2: two columns are named "a"`,
		`{expand: {input-field: "l[*]"}}`:                      "no single field",
		`{time: {output-format: YYYY}}`:                        "not a time format",
		`{time: {input-zone: Mars}}`:                           "not a time zone",
		`{key-value: {delimiter: "="}}`:                        "cannot start with",
	} {
		if _, err := compile(actions); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v; want %q", actions, err, want)
		}
	}
}
