package event

import (
	"strings"
	"testing"
	"time"
)

func TestTemplates(t *testing.T) {
	start := time.Date(2026, 3, 1, 1, 0, 0, 0, time.FixedZone("", 7200))
	origin := &Origin{Key: "logs/a.gz", Run: &Run{Now: start.AddDate(1, 0, 0), Start: start, Message: []byte(`{"path":"in/","n":{"k":1}}`)}}
	e := parse(t, sample)
	e.Locate(origin, Position{})
	for _, c := range []struct {
		source string
		event  *Event
		vars   *Vars
		want   string
	}{
		{`${level}/${http.status}/${tags}/${["log-status"]}`, e, nil, `info/503/["a","b"]/OK`},
		{`${no||a|b}${nothing||}${level||x}$${x}$`, e, nil, `a|binfo${x}$`},
		{`${object|name} ${time|%Y/%m/%d} ${msg|n.k}`, e, nil, `logs/a.gz 2027/02/28 1`},
		{`${time|%F} ${stat|_BATCH_NUMBER} ${stat|__SCHEMA_NUMBER}`, e, &Vars{Time: start, Batch: 4, Schema: 2}, `2026-02-28 4 2`},
		{`${msg|path}${time|start_time_iso} ${time|start_time_secs} ${msg|no||x}`, nil, &Vars{Origin: origin}, `in/2026-02-28T23:00:00Z 1772319600 x`},
		{`${nothing}`, e, nil, `cannot fill ${nothing}: the field is missing or null`},
		{`${time|end_time_iso}`, e, nil, `cannot fill ${time|end_time_iso}: the run has no window or time range`},
		{`${level}`, nil, nil, `cannot fill ${level}: there is no event here`},
		{`${msg|a}`, nil, &Vars{Origin: &Origin{Run: &Run{}}}, `cannot fill ${msg|a}: no message triggered this run`},
	} {
		template, err := ParseTemplate(c.source)
		if err != nil {
			t.Fatal(err)
		}
		got, err := template.Append(nil, c.event, c.vars)
		if err != nil {
			got = []byte(err.Error())
		}
		if string(got) != c.want {
			t.Errorf("%s gave %s, want %s", c.source, got, c.want)
		}
	}
}

func TestTemplateSaysWhatItUses(t *testing.T) {
	template, err := ParseTemplate(`a/$${b}/${time|%Y}/${c}`)
	if err != nil || template.Uses() != (Uses{Time: true, Fields: true}) || template.Prefix() != "a/${b}/" {
		t.Errorf("%+v after %q, %v", template.Uses(), template.Prefix(), err)
	}
}

func TestBadTemplates(t *testing.T) {
	for source, want := range map[string]string{
		`${a`: "${", `${a[*]}`: "no single field", `${time|YYYY}`: "%Y/%m/%d", `${time|%Y-%Q}`: "%Q is no part", `${object|size}`: "${object|name}", `${secret|a}`: "secret", `${a..b}`: "not a field",
	} {
		if _, err := ParseTemplate(source); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v; want %q", source, err, want)
		}
	}
}

func TestTimes(t *testing.T) {
	for want, spellings := range map[string][]string{
		"2026-03-01T10:04:52Z": {
			`"2026-03-01T10:04:52Z"`, `"2026-03-01t10:04:52z"`, `"2026-03-01 10:04:52"`, `"2026-03-01 12:04:52.000 +0200"`, `"2026-03-01T05:04:52-05"`,
			`"2026-03-01 11:04:52 +0100 CET"`, `"2026-03-01 10:04:52 UTC"`, `"01/Mar/2026:10:04:52 +0000"`, `"Sun, 01 Mar 2026 10:04:52 GMT"`,
			`1772359492`, `"1772359492"`, `1.772359492e9`,
		},
		"2026-03-01T10:04:52.317Z":       {`1772359492.317`, `1772359492317`, `1772359492317000`, `"2026-03-01 10:04:52,317"`},
		"2026-03-01T10:04:52.317000201Z": {`1772359492317000201`},
		"2026-03-01T00:00:00Z":           {`"2026-03-01"`, `"2026-03-01T00:00Z"`},
		"1969-12-31T23:59:58.5Z":         {`-1.5`},
		"":                               {`null`, `true`, `""`, `"2026"`, `"20260301"`, `"2026-02-30"`, `"2026-03-01 10:04:52 PST"`, `"2026-03-01T"`, `1e30`, `-99999999999`, `{}`},
	} {
		for _, spelling := range spellings {
			got, err := parse(t, spelling).Root().Time()
			if (err != nil) != (want == "") || err == nil && got.Format(time.RFC3339Nano) != want {
				t.Errorf("%s is %v, %v; want %q", spelling, got, err, want)
			}
		}
	}
}
