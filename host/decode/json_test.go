package decode_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/bucketline/bucketline/host/event"
)

const (
	asJSON  = `{"payload-mode":"json"}`
	records = `{"events-field":"Records"}`
	a1      = `{"a":1}`
	a2      = `{"a":2}`
	a3      = `{"a":3}`
)

var threeEvents = lines(a1, a2, a3)

func TestJSONLayouts(t *testing.T) {
	checkReadings(t, []reading{
		{name: "lines", body: threeEvents + "\n", events: threeEvents},
		{name: "CRLF and empty lines", body: "\r\n" + a1 + "\r\n\r\n  " + a2 + " \r\n" + a3, events: threeEvents},
		{name: "concatenated", body: `{"a":1}{"a":"}{"}{"a":3}`, events: lines(a1, `{"a":"}{"}`, a3)},
		{name: "pretty", body: "{\n  \"a\": 1\n}\n{\n\"a\":\n2\n}{\"a\":\t3}", events: threeEvents},
		{name: "first line ends in a brace", body: "{\"a\":{}\n,\"b\":{}\n}\n" + a2, events: lines(`{"a":{},"b":{}}`, a2)},
		{name: "array", body: `[{"a":1}, {"a":2},{"a":3}]`, events: threeEvents},
		{name: "array of lines", body: "[\n" + a1 + ",\n" + a2 + ",\n" + a3 + "\n]\n", events: threeEvents},
		{name: "mixture", body: "[" + a1 + "][]\n" + a2 + "\n[\n {\n  \"a\": 3\n }\n]", events: threeEvents},
		{name: "empty array", body: "[]\n"},
		{name: "scalars", options: asJSON, body: "1\n\"x]\"\n[null,\"\\\"\",[2]]", events: lines(`1`, `"x]"`, `null`, `"\""`, `[2]`)},
		{name: "escapes", body: `{"a":"\\"}{"a":"\"}"}`, events: lines(`{"a":"\\"}`, `{"a":"\"}"}`)},
	})
}

func TestBrokenJSONIsRejectedAndTheRestGoesOn(t *testing.T) {
	checkReadings(t, []reading{
		{name: "text", body: lines(a1, "oops", "12 monkeys", a2), events: lines(a1, a2), rejected: []string{"line 2: oops", "line 3: 12 monkeys"}},
		{name: "text in brackets", body: lines(a1, "[12] up", a2), events: lines(a1, a2), rejected: []string{"line 2: [12] up"}},
		{name: "text first", body: lines("banner", a1, a2), events: lines(a1, a2), rejected: []string{"line 1: banner"}},
		{name: "only line", body: `{"a":`, rejected: []string{`line 1: {"a":`}},
		{name: "trailing bytes", body: a1 + "x", events: a1, rejected: []string{"record 2, line 1: x"}},
		{
			name:   "pretty value, whose insides stay with it",
			body:   lines("{", `  "a": "cut`, `  "b": [`, `    {"secret":1}`, "  ]", "}", a2),
			events: a2, rejected: []string{"line 1: " + lines("{", `  "a": "cut`, `  "b": [`, `    {"secret":1}`, "  ]", "}")},
		},
		{name: "element", body: `[{"a":1},{"a":x},{"a":3}]`, events: lines(a1, a3), rejected: []string{`record 2, line 1: {"a":x}`}},
		{name: "cut element", body: lines("[", a1+",", `{"a":"`, a3, "]"), events: lines(a1, a3), rejected: []string{`record 2, line 3: {"a":"`}},
		{name: "cut array", body: `[{"a":1},{"a":2},{"a"`, events: lines(a1, a2), rejected: []string{`record 3, line 1: {"a"`}},
		{name: "array cut after a comma", body: `[{"a":1},`, events: a1, rejected: []string{"record 2, line 1: "}, reason: "brackets"},
		{name: "array that lines follow", body: lines(`[{"a":1},`, a2, a3), events: threeEvents, rejected: []string{"line 1: "}, reason: "never closed"},
	})
}

func TestALineCutAnywhereSpoilsOnlyItself(t *testing.T) {
	const whole = `{"s":"x\"}","o":{"k":[{"n":1},{}]},"l":[[1],2]}`
	for cut := 1; cut < len(whole); cut++ {
		reading{
			body:   lines(a1, whole[:cut], a2, whole[:cut], whole[:cut], a3),
			events: threeEvents, rejected: []string{"line 2: " + whole[:cut], "line 4: " + whole[:cut], "line 5: " + whole[:cut]},
		}.check(t)
	}
}

func TestEventsField(t *testing.T) {
	checkReadings(t, []reading{
		{name: "siblings", options: records, body: `{"x":{"Records":[9]},"s":"Records","Records":[{"a":1},{"a":2},{"a":3}],"n":1}`, events: threeEvents},
		{name: "many values", options: records, body: `{"Records":[{"a":1}]}{"Records":[]}` + "\n" + `[{"Records":[{"a":2}]},{"Rec\u006frds" : [ {"a":3} ] }]`, events: threeEvents},
		{name: "path", options: `{"events-field":"x[1][\"y.z\"][*]"}`, body: `{"x":[{"y.z":[9]},{"y.z":[{"a":1}]}]}`, events: a1},
		{name: "wildcard", options: `{"events-field":"x[*].y"}`, body: `{"x":[{"y":[{"a":1}]},{},{"y":[{"a":2}]}]}`, events: lines(a1, a2), rejected: []string{"record 2, line 1: {}"}},
		{name: "missing", options: records, body: lines(`{"logFiles":[]}`, `{"Records":[{"a":1}]}`), events: a1, rejected: []string{`line 1: {"logFiles":[]}`}, reason: "exclude-regex"},
		{name: "not an array", options: records, body: `{"Records":null}`, rejected: []string{`line 1: {"Records":null}`}, reason: "not an array"},
		{name: "text", options: records, key: "a.csv", body: "a,b", rejected: []string{"line 1: a,b"}, reason: "not JSON"},
		{name: "unclosed", options: records, body: lines(`{"Records":[{"a":1}]`, `{"Records":[{"a":2}]}`), events: lines(a1, a2), rejected: []string{"record 2, line 1: "}},
		{name: "the next line is not an element", options: records, body: lines(`{"Records":[{"a":1},`, `{"Records":[{"a":2}]}`), events: lines(a1, a2), rejected: []string{"line 1: "}},
	})
}

func TestMaxRecordSize(t *testing.T) {
	for _, size := range []int{100, 3 << 20} { // within what a window holds, and past it
		big := `{"a":"` + strings.Repeat("x", size) + `"}`
		const limit, reason = `{"max-record-size":64}`, "max-record-size"
		checkReadings(t, []reading{
			{name: "line", options: limit, body: lines(a1, big, a2), events: lines(a1, a2), rejected: []string{"line 2: "}, reason: reason},
			{name: "cut line", options: limit, body: lines(a1, big[:size], a2), events: lines(a1, a2), rejected: []string{"line 2: "}, reason: reason},
			{name: "unclosed line", options: limit, body: lines(a1, big[:len(big)-1], a2), events: lines(a1, a2), rejected: []string{"line 2: "}, reason: reason},
			{name: "concatenated", options: limit, body: a1 + big + a2, events: lines(a1, a2), rejected: []string{"record 2, line 1: "}, reason: reason},
			{
				name: "element", options: `{"max-record-size":64,"events-field":"r"}`, body: `{"x":` + big + `,"r":[` + a1 + "," + big + "," + a2 + "]}",
				events: lines(a1, a2), rejected: []string{"record 2, line 1: "}, reason: reason,
			},
			{name: "text", options: limit, body: lines("a", big, "b"), events: lines(`{"_raw":"a"}`, `{"_raw":"b"}`), rejected: []string{"line 2: "}, reason: reason},
			{
				name: "row", options: limit, key: "a.csv", body: lines("k", `"`+strings.Repeat("x\n", size)+`"`, "b"),
				events: `{"k":"b"}`, rejected: []string{"record 1, line 2: "}, reason: reason,
			},
			{name: "whole object", options: `{"max-record-size":64,"ignore-linebreaks":true}`, body: big, rejected: []string{"line 1: "}, reason: reason},
		})
	}
	exact := `{"a":"` + strings.Repeat("x", 56) + `"}`
	reading{options: `{"max-record-size":64}`, body: exact + "\r\n" + exact + "\r\n", events: lines(exact, exact)}.check(t)
}

func TestLinesKeepTheirNumbersAcrossBatches(t *testing.T) {
	var body strings.Builder
	var want []event.Position
	for line := int64(1); body.Len() < 5*event.BatchSize; line++ {
		want = append(want, event.Position{Line: line})
		fmt.Fprintf(&body, `{"line":%d,"pad":"%*s"}`+"\n", line, int(line%300), "")
		if line%2500 == 0 {
			body.WriteString("\n")
			line++
		}
	}
	got := read(t, "", "", gzipped(body.String()))
	if len(got.events) != len(want) || len(got.rejected) > 0 {
		t.Fatalf("%d events and %d rejections, want %d events", len(got.events), len(got.rejected), len(want))
	}
	for i, at := range want {
		if got.positions[i] != at || !strings.HasPrefix(got.events[i], fmt.Sprintf(`{"line":%d,`, at.Line)) {
			t.Fatalf("%s at %s, want %s", got.events[i], got.positions[i], at)
		}
	}
}
