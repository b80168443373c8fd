package event

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
)

func parse(t testing.TB, text string) *Event {
	t.Helper()
	e := new(Event)
	if err := e.Parse([]byte(text)); err != nil {
		t.Fatalf("%s: %v", text, err)
	}
	return e
}

func condition(t testing.TB, source string) *Condition {
	t.Helper()
	c, err := ParseCondition(source)
	if err != nil {
		t.Fatalf("%s: %v", source, err)
	}
	return &c
}

const sample = `{"level":"in\u0066o","count":7,"type":"a","len":2,"ok":true,"nothing":null,"log-status":"OK",
	"http":{"status":503,"took":0.25},"id":9007199254740993,"max":18446744073709551615,"min":-9223372036854775808,
	"ip":"10.1.2.3","peer":"[2001:db8::1]:443","tags":["a","b"],"headers":[{"name":"Cookie"},{}],"twice":1,"twice":2,
	"at":"2026-03-01T10:00:00Z","private":"hunter2"}`

func TestConditions(t *testing.T) {
	e := parse(t, sample)
	for want, sources := range map[bool][]string{
		true: {
			`level == "info"`, `level != "debug" && http.status >= 500`, `count > 5 and type == "a"`, `len(tags) == len`,
			`missing == nil`, `missing.a.b == nil`, `level.a == nil`, `tags[9] == nil`, `tags[-1] == "b"`, `http?.status == 503`,
			`missing != 1`, `!missing`, `ok`, `$env["log-status"] == "OK"`, `$env["log-" + "status"] == "OK"`, `"nothing" in $env`,
			`id == 9007199254740993`, `id > 9007199254740992`, `max == 18446744073709551615`, `max > 18446744073709551614`,
			`max > id`, `min < -9223372036854775807`, `http.took < 1`, `count == 7.0`, `twice == 2`,
			`cidr(ip, "10.0.0.0/8")`, `cidr(peer, ["10.0.0.0/8", "2001:db8::/32"])`, `cidr(ip, ip + "/32")`,
			`http.status in 500..599`, `level in ["info", "warn"]`, `"a" in tags`, `count not in [1, 2]`, `"status" in http`,
			`any(headers, lower(.name) == "cookie")`, `none(missing, .a == 1)`, `len(missing) == 0`, `level matches "^in"`,
			`let n = count * 2; n == 14`, `date(at) > date("2026-01-01")`, `date(at).Year() == 2026`, `(missing ?? 3) == 3`,
			`1 < count < 9`, `missing ? false : true`,
		},
		false: {
			`missing > 1`, `missing <= 1`, `1 < nothing`, `missing`, `missing && ok`, `id == 9007199254740992`, `max == -1`,
			`id in [9007199254740992]`, `count == "7"`, `missing contains "a"`, `lower(missing) == ""`, `"a" in missing`,
			`cidr(level, "0.0.0.0/0")`, `cidr(missing, "0.0.0.0/0")`, `"missing" in $env`, `any(headers, .flag)`,
		},
	} {
		for _, source := range sources {
			if got, err := condition(t, source).Match(e); got != want || err != nil {
				t.Errorf("%s = %v, %v; want %v", source, got, err, want)
			}
		}
	}
}

func TestConditionFailuresNameNoValue(t *testing.T) {
	e := parse(t, sample)
	for source, want := range map[string]string{
		`private > 5`:               "cannot order a string against a number",
		`private`:                   "expected true or false, found a string",
		`private + 1 == 2`:          "invalid operation: string + int",
		`int(private) == 1`:         "does not suit the operation at character 1",
		`date(private) > now()`:     "does not suit",
		`level matches private+"("`: "does not suit",
		`cidr(ip, private)`:         "not an address range",
	} {
		_, err := condition(t, source).Match(e)
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s: %v; want %q", source, err, want)
		}
	}
}

func TestBadConditions(t *testing.T) {
	for source, want := range map[string]string{
		``: "empty", `a ==`: "unexpected token", `lowr(a) == 1`: "no function lowr", `len($env) > 1`: "$env needs", `$env.Remove()`: "$env needs",
		`cidr(a, "10/8")`: "not an address range", `cidr(a)`: "cidr takes", `"text"`: "true or false", `a matches "("`: "missing closing",
	} {
		if _, err := ParseCondition(source); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "\n") {
			t.Errorf("%s: %v; want %q", source, err, want)
		}
	}
}

func TestExpressions(t *testing.T) {
	e := parse(t, sample)
	for source, want := range map[string]string{
		`http`: `{"status":503,"took":0.25}`, `missing`: `null`, `id + 1`: `9007199254740994`, `http.took * 1000`: `250`,
		`upper(level) + "\n"`: `"INFO\n"`, `count > 1`: `true`, `map(headers, .name)`: `["Cookie",null]`, `max ?? 0`: `18446744073709551615`,
	} {
		x, err := ParseExpression(source)
		if err != nil {
			t.Fatal(source, err)
		}
		if got, err := x.AppendJSON(nil, e); string(got) != want || err != nil {
			t.Errorf("%s = %s, %v; want %s", source, got, err, want)
		}
	}
}

func TestShortcutsAgreeWithTheMachine(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	pick := func(from ...string) string { return pick(random, from...) }
	literal := func() string {
		return pick(`nil`, `true`, `false`, `0`, `-0.0`, `1`, `-1`, `1.0`, `1.5`, `9007199254740993`, `-9007199254740993`, `""`, `"a"`, `"1"`, `"é"`)
	}
	var source func(depth int) string
	source = func(depth int) string {
		field := pick("a", "b", "a.x", "b[0]", "lower(a)")
		switch random.IntN(6 + depth) {
		case 0:
			return pick("a", "b")
		case 1, 2:
			return field + pick(" == ", " != ") + literal()
		case 3:
			return field + pick(" < ", " <= ", " > ", " >= ") + pick(`1`, `-1.5`, `"a"`, `9007199254740992`, `-9007199254740992`)
		case 4:
			return field + pick(" in ["+literal()+","+literal()+"]", " not in 0..1")
		case 5:
			return pick(field+pick(" contains ", " startsWith ", " endsWith ", " matches ")+pick(`"a"`, `""`), "cidr("+field+`, "10.0.0.0/8")`)
		}
		return pick("", "!") + "((" + source(depth-1) + pick(") && (", ") || (") + source(depth-1) + "))"
	}
	var events []*Event
	for range 60 {
		value := func() string {
			return pick(`null`, `true`, `false`, `0`, `-0`, `1`, `1.0`, `-1`, `1.5`, `1e999`, `9007199254740992`, `9007199254740993`, `-9007199254740993`,
				`18446744073709551615`, `""`, `"a"`, `"\u0041"`, `"É"`, `"1"`, `"10.0.0.1"`, `[]`, `[1]`, `{"x":"a"}`)
		}
		events = append(events, parse(t, fmt.Sprintf(`{%q:%s,"b":%s}`, pick("a", "a", "a", "z"), value(), value())))
	}
	for range 1500 {
		c := condition(t, source(3))
		if c.expression.shortcut == nil {
			t.Fatalf("%s has no shortcut", c)
		}
		slow := *c
		slow.expression.shortcut = nil
		for _, e := range events {
			got, gotErr := c.Match(e)
			want, wantErr := slow.Match(e)
			if got != want || (gotErr == nil) != (wantErr == nil) {
				t.Fatalf("%s on %s: %v, %v; the machine says %v, %v", c, e.Record(), got, gotErr, want, wantErr)
			}
		}
	}
}
