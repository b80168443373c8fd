package option_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"reflect"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/bucketline/bucketline/sdk/option"
)

type (
	mode   string
	common struct {
		Region string `json:"region" default:"us-east-1"`
	}
	gzip struct {
		Level int `json:"level" default:"5" min:"1" max:"9"`
	}
	wasm struct {
		Module option.File `json:"module" required:"true"`
	}
	step struct {
		option.OneOf
		Gzip    *gzip          `json:"gzip"`
		Wasm    *wasm          `json:"wasm"`
		Pattern *regexp.Regexp `json:"pattern" alias:"regex"`
	}
	config struct {
		common
		Name     string                      `json:"name"`
		Count    int8                        `json:"count"`
		Big      uint64                      `json:"big"`
		Ratio    float64                     `json:"ratio"`
		Style    *bool                       `json:"path-style"`
		Mode     mode                        `json:"mode" default:"put" enum:"put,delete"`
		Token    option.Secret               `json:"token" alias:"key"`
		Age      option.Duration             `json:"age" max:"30d"`
		Size     option.Size                 `json:"size" default:"16 MiB" min:"1KiB"`
		Start    option.Time                 `json:"start"`
		Include  option.List[*regexp.Regexp] `json:"include"`
		Steps    option.List[step]           `json:"steps" default:"gzip"`
		Fields   option.Ordered[option.JSON] `json:"fields"`
		Headers  map[string]option.Text      `json:"headers"`
		Defaults gzip                        `json:"defaults"`
	}
)

func decode(t *testing.T, text string) config {
	t.Helper()
	c, err := option.Decode[config]([]byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func TestDefaults(t *testing.T) {
	want := config{common: common{"us-east-1"}, Mode: "put", Size: 16 << 20, Steps: option.List[step]{{Gzip: &gzip{5}}}, Defaults: gzip{5}}
	for _, text := range []string{``, `null`, `{}`, `{"region":null,"path-style":null,"defaults":null}`, `{"steps":[{"gzip":null}]}`} {
		if got := decode(t, text); !reflect.DeepEqual(got, want) {
			t.Errorf("%s gave %+v", text, got)
		}
	}
	if got := decode(t, `{"steps":[],"region":""}`); got.Steps == nil || len(got.Steps) > 0 || got.Region != "" {
		t.Errorf("empty values did not replace the defaults: %+v", got)
	}
}

func TestScalarsCrossTypes(t *testing.T) {
	c := decode(t, `{"name":1.10,"region":true,"count":"012","big":"18446744073709551615","ratio":"1e-3","path-style":"False","key":42}`)
	got := fmt.Sprintln(c.Name, c.Region, c.Count, c.Big, c.Ratio, *c.Style, string(c.Token))
	if want := "1.10 true 12 18446744073709551615 0.001 false 42\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestOrderedJSONKeepsOrderAndDigits(t *testing.T) {
	const fields = `{"z":12345678901234567890.10,"a":null,"m":{"y":[1E2],"x":"012"}}`
	got, err := json.Marshal(decode(t, `{"fields": `+fields+`}`).Fields)
	if err != nil || string(got) != fields {
		t.Errorf("got %s, %v", got, err)
	}
}

func TestFaults(t *testing.T) {
	for text, want := range map[string]string{
		`[]`:                                  `expected a map, not a list`,
		`{"path_style":true}`:                 `path_style: unknown option "path_style"; did you mean "path-style"?`,
		`{"namee":1}`:                         `namee: unknown option "namee"; did you mean "name"?`,
		`{"zzz":1}`:                           `zzz: unknown option "zzz"`,
		`{"name":["a"]}`:                      `name: expected text, not a list`,
		`{"count":1.5}`:                       `count: expected a whole number, not 1.5`,
		`{"count":300}`:                       `count: the number is out of range`,
		`{"path-style":"maybe"}`:              `path-style: expected true or false, not "maybe"`,
		`{"mode":"erase"}`:                    `mode: expected put or delete, not "erase"`,
		`{"token":"a","key":"b"}`:             `key: is another spelling of "token"; give only one`,
		`{"age":"31 days"}`:                   `age: must be at most 30d`,
		`{"age":{"hours":1}}`:                 `age: expected {seconds: 3600} or {duration: 1 hour}`,
		`{"size":10}`:                         `size: must be at least 1 KiB`,
		`{"include":["a","("]}`:               "include.1: error parsing regexp: missing closing ): `(`",
		`{"steps":["gzp"]}`:                   `steps.0: there is no "gzp"; did you mean "gzip"?`,
		`{"steps":"gzp"}`:                     `steps: there is no "gzp"; did you mean "gzip"?`,
		`{"steps":["wasm"]}`:                  `steps.0: "wasm" cannot stand alone; write {wasm: ...}`,
		`{"steps":[{"wasm":null}]}`:           `steps.0.wasm: the option "module" is required`,
		`{"steps":[{"wasm":{"module":""}}]}`:  `steps.0.wasm.module: cannot be empty`,
		`{"steps":[{"gzip":null,"level":1}]}`: `steps.0.level: cannot stand beside "gzip"; if it is an option of gzip, indent it further`,
		`{"steps":[{}]}`:                      `steps.0: expected one of gzip, pattern, regex or wasm`,
		`{"headers":{"a":"${b"}}`:             `headers.a: "${" has no closing "}"; write "$${" for the text itself`,
		`{"count":"x","include":"["}`:         "count: expected a whole number, not \"x\"\ninclude: error parsing regexp: missing closing ]: `[`",
	} {
		_, err := option.Decode[config]([]byte(text))
		if err == nil || err.Error() != want || !errors.As(err, new(*option.Error)) {
			t.Errorf("%s\n got %v\nwant %s", text, err, want)
		}
	}
}

func TestSecretStaysHidden(t *testing.T) {
	c := decode(t, `{"token":"hunter2"}`)
	var out bytes.Buffer
	fmt.Fprintf(&out, "%v %+v %#v %q", c, c, c, c.Token)
	slog.New(slog.NewJSONHandler(&out, nil)).Info("", "config", c, "token", c.Token)
	if strings.Contains(out.String(), "hunter2") {
		t.Error(out.String())
	}
}

func TestForeignSchema(t *testing.T) {
	const schema = `{"type":"object","additionalProperties":false,"required":["server"],
		"$defs":{"server":{"type":"object","additionalProperties":false,"properties":{
			"port":{"type":"integer"},"next":{"$ref":"#/$defs/server"}}}},
		"properties":{"server":{"$ref":"#/$defs/server"},"id":{"type":"string","pattern":"^[a-z]+$"},
			"label":{"anyOf":[{"type":"string"},{"type":"null"}]}}}`
	got, err := option.Conform([]byte(schema), []byte(`{"server":{"next":{"port":"22"}},"label":7,"id":null}`), nil)
	if want := `{"server":{"next":{"port":22}},"label":"7"}`; err != nil || string(got) != want {
		t.Errorf("got %s, %v", got, err)
	}
	for text, want := range map[string]string{
		`{"server":{"prot":1}}`:  `server.prot: unknown option "prot"; did you mean "port"?`,
		`{"server":{},"id":"A"}`: `^[a-z]+$`,
		`{}`:                     `the option "server" is required`,
	} {
		if err := option.Check([]byte(schema), []byte(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %s", text, err, want)
		}
	}
}

func TestDurations(t *testing.T) {
	for text, want := range map[string]time.Duration{
		`"500ms"`: 500 * time.Millisecond, `"6h30m"`: 390 * time.Minute, `"1d"`: 24 * time.Hour, `"1 hour"`: time.Hour,
		`"30 days"`: 720 * time.Hour, `"1 hour, 5 Minutes"`: 65 * time.Minute, `"0s"`: 0, `90`: 90 * time.Second,
		`"0.1"`: 100 * time.Millisecond, `{"seconds":3600}`: time.Hour, `{"duration":"1 hour"}`: time.Hour,
	} {
		if got := decode(t, `{"age":`+text+`}`).Age; time.Duration(got) != want {
			t.Errorf("%s is %v, want %v", text, got, want)
		}
	}
	for _, text := range []string{"", "-1s", "h", "1h30", "1 month", "1M", "1.2.3s", "1,5h", "999999999d"} {
		if err := new(option.Duration).UnmarshalText([]byte(text)); err == nil {
			t.Errorf("%q was accepted", text)
		}
	}
}

func TestTimes(t *testing.T) {
	for text, want := range map[string]string{
		"2019-07-10":                    "2019-07-10T00:00:00Z",
		"2019-07-10T18:45:00.5+02:00":   "2019-07-10T16:45:00.5Z",
		"2019-07-10 18:45:00.000 +0200": "2019-07-10T16:45:00Z",
		"2019-07-10 18:45":              "2019-07-10T18:45:00Z",
		"2019-07-10 18:45:00 UTC":       "2019-07-10T18:45:00Z",
	} {
		if got := decode(t, `{"start":"`+text+`"}`).Start.UTC().Format(time.RFC3339Nano); got != want {
			t.Errorf("%s is %s, want %s", text, got, want)
		}
	}
	for _, text := range []string{"", "2019-02-30", "10/07/2019", "2019-07-10 18:45 CET"} {
		if _, err := option.ParseTime(text, time.UTC); err == nil {
			t.Errorf("%q was accepted", text)
		}
	}
}

func TestQuantitiesReadBackAsPrinted(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	units := []int64{1, 1000, 1 << 20, 1e9, int64(time.Minute), int64(time.Hour), int64(24 * time.Hour)}
	for range 2000 {
		n := random.Int64N(100) * units[random.IntN(len(units))]
		var d option.Duration
		if err := d.UnmarshalText([]byte(option.Duration(n).String())); err != nil || int64(d) != n {
			t.Fatalf("%v came back as %v, %v", option.Duration(n), d, err)
		}
		var s option.Size
		if err := s.UnmarshalText([]byte(option.Size(n).String())); err != nil || int64(s) != n {
			t.Fatalf("%v came back as %v, %v", option.Size(n), s, err)
		}
	}
}

func FuzzText(f *testing.F) {
	f.Add("a${b||c}$${d}$$${e}")
	f.Fuzz(func(t *testing.T, s string) {
		escaped, err := option.ParseText(strings.ReplaceAll(s, "${", "$${"))
		if err != nil || escaped.Fill(nil) != s {
			t.Fatalf("escaped, %q came back as %q, %v", s, escaped, err)
		}
		if text, err := option.ParseText(s); err == nil && !strings.Contains(s, "$${") && text.Fill(text.Placeholders()) != s {
			t.Fatalf("%q was split into %q", s, text)
		}
	})
}

func FuzzDuration(f *testing.F) {
	f.Add("1h2.5m3ms")
	f.Fuzz(func(t *testing.T, s string) {
		var d option.Duration
		err := d.UnmarshalText([]byte(s))
		// Go rounds each part of a duration, and this package the sum.
		if want, goErr := time.ParseDuration(s); err == nil && goErr == nil && (time.Duration(d)-want).Abs() > 50 {
			t.Fatalf("%q is %v, and %v to Go", s, d, want)
		}
	})
}

// FuzzDecode checks that Check accepts all that Decode does, and that Conform keeps its meaning.
func FuzzDecode(f *testing.F) {
	f.Add([]byte(`{"name":1,"count":"2","age":{"seconds":1},"steps":["gzip",{"regex":"a"}],"fields":{"a":[null]},"key":"k","size":"1MB"}`))
	schema := option.Schema[config]()
	f.Fuzz(func(t *testing.T, text []byte) {
		want, err := option.Decode[config](text)
		if err != nil {
			return
		}
		conformed, err := option.Conform(schema, text, nil)
		if err != nil {
			t.Fatalf("Decode accepts %s, and Conform says %v", text, err)
		}
		if got, err := option.Decode[config](conformed); err != nil || !reflect.DeepEqual(got, want) {
			t.Fatalf("%s became %s: %v", text, conformed, err)
		}
	})
}
