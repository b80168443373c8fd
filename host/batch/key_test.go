package batch_test

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"unicode"

	"github.com/bucketline/bucketline/host/batch"
)

func TestKeys(t *testing.T) {
	const event = `{"app":"web","n":7,"path":"/var//log/","t":"2025-01-31T23:30:00-02:00","ms":1700000000000}`
	for options, want := range map[string]string{
		``:                                    "GUID.jsonl",
		`"object-name":{"name":"web"}`:        "web/GUID.jsonl",
		`"object-name":{"name":"/web/"}`:      "web/GUID.jsonl",
		`"object-name":{"field":"n"}`:         "7/GUID.jsonl",
		`"object-name":{"name":"a/${path}"}`:  "a/var/log/GUID.jsonl",
		`"object-name":{"name":"${x||none}"}`: "none/GUID.jsonl",
		`"object-name":{"name":"a/${x||}/b"}`: "a/b/GUID.jsonl",
		`"object-name":{"name":"$${a}"}`:      "${a}/GUID.jsonl",
		`"object-name":{"name":"${object|name}"},"preprocessors":["gzip"]`:               "in/a.json/GUID.jsonl.gz",
		`"global-prefix":"p/","object-name":{"name":"/${app}"}`:                          "p/web/GUID.jsonl",
		`"global-prefix":"p-","object-name":{"field":"app"}`:                             "p-web/GUID.jsonl",
		`"global-prefix":"p","partition-by":"year"`:                                      "p/year=2026/GUID.jsonl",
		`"partition-by":"minute"`:                                                        "year=2026/month=12/day=01/hour=09/minute=05/GUID.jsonl",
		`"object-name":{"name":"a/"},"partition-by":"hour","timestamp-field":"t"`:        "a/year=2025/month=02/day=01/hour=01/GUID.jsonl",
		`"object-name":{"name":"${time|%Y/%m/%d/}"},"timestamp-field":"ms"`:              "2023/11/14/GUID.jsonl",
		`"object-name":{"name":"${time|%b %e}/${time|now_time_secs}"}`:                   "Dec  1/1796115900/GUID.jsonl",
		`"object-name":{"name":"a"},"guid-prefix":"-","guid-suffix":".${app}"`:           "a-GUID.web",
		`"object-name":{"name":"a"},"guid-prefix":"","guid-suffix":""`:                   "aGUID",
		`"object-name":{"name":"a.txt"},"disable-object-name-guid":true`:                 "a.txt",
		`"object-name":{"name":"${stat|_BATCH_NUMBER}"},"disable-object-name-guid":true`: "1",
		`"batch":{"wrap-as-json":true},"preprocessors":["zstd"]`:                         "GUID.json.zst",
		`"input-field":"app"`: "GUID.txt",
		`"framing":"length"`:  "GUID.bin",
	} {
		k := newTask(t, "{"+options+"}", objects).deliver(event)
		key := k.written()[0].Key
		if got := guid.ReplaceAllString(key, "GUID"); got != want {
			t.Errorf("%s: got %q, want %q", options, got, want)
		}
		if !k.layout.Owns(key) || !strings.HasPrefix(key, k.layout.Prefix()) {
			t.Errorf("%s: the layout does not know its own key %q", options, key)
		}
		if unique := strings.Contains(want, "GUID"); k.layout.Literal() == unique || k.written()[0].Unique != unique {
			t.Errorf("%s: wrong about having a GUID", options)
		}
	}
}

func TestAnEventThatCannotFillItsKeyIsRejectedAlone(t *testing.T) {
	const field, template = `"object-name":{"field":"k"}`, `"object-name":{"name":"out/${k}"}`
	for _, c := range []struct{ options, event, reason string }{
		{field, `{}`, "is missing"},
		{field, `{"k":""}`, "is empty"},
		{field, `{"k":{"a":1}}`, "is an object"},
		{template, `{}`, "cannot fill ${k}"},
		{template, `{"k":".."}`, `".." segment`},
		{template, `{"k":"a/../../b"}`, `".." segment`},
		{template, `{"k":"..\\b"}`, `".." segment`},
		{template, `{"k":"./b"}`, `".." segment`},
		{`"object-name":{"name":"out/.${k}"}`, `{"k":"."}`, `".." segment`},
		{template, `{"k":"a\nb"}`, "control characters"},
		{template, `{"k":"é\u0001"}`, "control characters"},
		{template, `{"k":"\u0085"}`, "control characters"},
		{template, `{"k":"` + strings.Repeat("x", 1024-len("out//.jsonl")-36+1) + `"}`, "1,024 bytes"},
		{template + `,"disable-object-name-guid":true`, `{"k":"a/"}`, `end in "/"`},
		{`"timestamp-field":"t"`, `{}`, "timestamp-field t is missing"},
		{`"timestamp-field":"t"`, `{"t":"soon"}`, "neither an RFC 3339 time"},
		{`"timestamp-field":"t"`, `{"t":"0001-01-01T00:00:00Z"}`, "neither an RFC 3339 time"},
		{`"input-field":"t"`, `{}`, "input-field t is missing"},
	} {
		good := `{"k":"a..b","t":1700000000}`
		k := newTask(t, "{"+c.options+"}", objects).deliver(good, c.event, good)
		if len(k.rejected) != 1 || !strings.Contains(k.rejected[0], c.reason) {
			t.Errorf("%s on %.30s: rejected with %q, want %q", c.options, c.event, k.rejected, c.reason)
		}
		if written := k.written(); len(written) != 1 || len(linesOf([]byte(written[0].body))) != 2 {
			t.Errorf("%s on %.30s: the other events gave %v", c.options, c.event, written)
		}
	}
}

func TestOwnsLeavesStrangersAlone(t *testing.T) {
	const options = `{"global-prefix":"lake/","object-name":{"name":"${app}/${time|%Y}"},"partition-by":"year","preprocessors":["gzip"]}`
	k := newTask(t, options, batch.Sink{Job: "mine"}).deliver(`{"app":"web"}`)
	own := k.written()[0].Key
	if !k.layout.Owns(own) || !k.layout.Distinct() || k.layout.Prefix() != "lake/" {
		t.Errorf("the layout does not know %q", own)
	}
	for _, key := range []string{
		"x" + own,
		own + ".bak",
		strings.Replace(own, "/2026/", "/latest/", 1),
		strings.Replace(own, "year=2026/", "", 1),
		guid.ReplaceAllString(own, "0f8fad5b-d9cb-469f-a165-70867728950e"),
		newTask(t, options, batch.Sink{Job: "another"}).deliver(`{"app":"web"}`).written()[0].Key,
	} {
		if k.layout.Owns(key) {
			t.Errorf("the layout claims %q", key)
		}
	}
}

func TestDistinct(t *testing.T) {
	for name, want := range map[string]bool{"a.json": true, "${k}": false, "a-${time|%Y}": false, "a${stat|_BATCH_NUMBER}": false} {
		layout := newTask(t, `{"object-name":{"name":"`+name+`"},"disable-object-name-guid":true}`, objects).layout
		if layout.Distinct() != want {
			t.Errorf("%s: Distinct is %v", name, !want)
		}
	}
	if newTask(t, `{"object-name":{"field":"k"},"mode":"delete"}`, objects).layout.Owns("a") {
		t.Error("a layout that deletes claims to have written a key")
	}
}

// checkKey checks that whatever key comes of a name and a value is safe and owned.
func checkKey(t *testing.T, name, value string, literal bool) {
	quote := func(s string) []byte { quoted, _ := json.Marshal(s); return quoted }
	options := fmt.Sprintf(`{"global-prefix":"out/","object-name":{"name":%s},"disable-object-name-guid":%v}`, quote(name), literal)
	if _, err := newLayout(options, objects); err != nil {
		return
	}
	k := newTaskWithin(t, options, objects, batch.Limits{}).deliver(fmt.Sprintf(`{"k":%s}`, quote(value)))
	for _, object := range k.written() {
		key := object.Key
		if !strings.HasPrefix(key, "out/") || len(key) > 1024 || slices.Contains(strings.Split(key, "/"), "..") || strings.ContainsFunc(key, unicode.IsControl) {
			t.Fatalf("%q with %q gives the unsafe key %q", name, value, key)
		}
		if !k.layout.Owns(key) || !strings.HasPrefix(key, k.layout.Prefix()) {
			t.Fatalf("%q with %q gives %q, which the layout does not know", name, value, key)
		}
	}
}

func TestRandomKeysAreSafeAndOwned(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	text := func(pieces ...string) string {
		var s strings.Builder
		for range random.IntN(6) {
			s.WriteString(pieces[random.IntN(len(pieces))])
		}
		return s.String()
	}
	for range 3000 {
		name := text("/", "//", ".", "a", "${k}", "${k}", "${time|/%Y//%b/}", "${time|%m}", "${stat|_BATCH_NUMBER}", "${x||}")
		checkKey(t, name, text("/", "/", ".", "..", "é", "b", "\\"), random.IntN(2) == 0)
	}
}

func FuzzKey(f *testing.F) {
	f.Add("a/${k}/${time|%Y/%j}", "../b", false)
	f.Add("${k}${time|%-d%%}", "/b//c", true)
	f.Fuzz(checkKey)
}

func TestEventsThatComeBackToAPeriodFindItsFolder(t *testing.T) {
	times := []string{"1969-12-31T23:59:59Z", "1970-01-01T00:00:00Z", "1970-01-01T00:59:59Z", "1970-01-01T01:00:00Z", "1969-12-31T23:00:00Z"}
	for name, want := range map[string][]int{"fixed": {2, 2, 1}, "${time|%M}": {1, 1, 1, 1, 1}} {
		k := newTask(t, `{"object-name":{"name":"`+name+`"},"partition-by":"hour","timestamp-field":"t"}`, objects)
		var lines []string
		for _, at := range times {
			lines = append(lines, `{"t":"`+at+`"}`)
		}
		var counts []int
		for _, object := range k.deliver(lines...).written() {
			counts = append(counts, strings.Count(object.body, "\n"))
		}
		equal(t, counts, want...)
	}
}
