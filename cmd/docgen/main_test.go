package main

import (
	"encoding/json"
	"testing"

	"github.com/bucketline/bucketline/sdk/option"
)

func TestTablesAreCurrent(t *testing.T) {
	stale, err := stalePages("../../docs")
	if err != nil {
		t.Fatal(err)
	}
	for path := range stale {
		t.Errorf("%s has a stale option table; run: go run ./cmd/docgen", path)
	}
}

func TestRefresh(t *testing.T) {
	tables := map[string]string{"a": "new\n"}
	got, err := refresh("x\n<!-- options: a -->\nold\n<!-- end -->\ny\n", tables)
	if want := "x\n<!-- options: a -->\nnew\n<!-- end -->\ny\n"; err != nil || got != want {
		t.Errorf("got %q, %v", got, err)
	}
	for _, page := range []string{
		"<!-- options: b -->\n<!-- end -->",
		"<!-- options: a -->\nprose that must not be lost\n<!-- options: a -->\n<!-- end -->",
	} {
		if _, err := refresh(page, tables); err == nil {
			t.Errorf("%q was accepted", page)
		}
	}
}

func TestTable(t *testing.T) {
	type gzip struct {
		Level int `json:"level" default:"5" min:"1" max:"9" doc:"Effort."`
	}
	type codec struct {
		option.OneOf
		Gzip *gzip `json:"gzip" doc:"Compress."`
	}
	type config struct {
		Token  option.Secret                `json:"token" alias:"key" required:"true" doc:"As ${secret|name}."`
		Ages   option.List[option.Duration] `json:"ages" min:"1m"`
		Codecs []codec                      `json:"codecs"`
		Types  map[string]string            `json:"types" enum:"int,bool"`
	}
	var s schema
	if err := json.Unmarshal(option.Schema[config](), &s); err != nil {
		t.Fatal(err)
	}
	want := "| `token` | secret | required | As ${secret\\|name}. Also spelt `key`. |\n" +
		"| `ages` | duration, at least 1m, or a list |  |  |\n" +
		"| `codecs` | list of `gzip` |  |  |\n" +
		"| `codecs.gzip` | map |  | Compress. |\n" +
		"| `codecs.gzip.level` | integer, 1 to 9 | `5` | Effort. |\n" +
		"| `types` | map of `int`, `bool` |  |  |\n"
	if got := rows("", s); got != want {
		t.Errorf("got\n%swant\n%s", got, want)
	}
}
