package action_test

import "testing"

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
