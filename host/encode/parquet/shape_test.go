package parquet

import (
	"strings"
	"testing"

	"github.com/bucketline/bucketline/internal/corpus"
)

func TestShape(t *testing.T) {
	var shape Shape
	for events, want := range map[string]string{
		`{"a":1,"n":null,"h":{"ok":true}} {"a":9007199254740993}`: `a:int64 h:struct h.ok:boolean`,
		`{"a":"x"} {"a":1.5} {"a":[{"b":1}],"A":1e999}`:           `a:double a:string a:list a[*]:struct a[*].b:int64 A:json`,
		`{"a.b":1,"a":{"b":1,"c.d":1}}`:                           `["a.b"]:int64 a:struct a.b:int64 a["c.d"]:int64`,
		`{"m":` + object(0, maxNestedKeys+1, "1") + `}`:           `m:json`,
		`{"` + strings.Repeat("n", maxNameSize+1) + `":1}`:        `_extra:json`,
	} {
		shape.Reset()
		for text := range strings.FieldsSeq(events) {
			shape.Add(parse(t, text))
		}
		if got := strings.Join(shape.Fields(), " "); got != want {
			t.Errorf("%.80s: got %.200s, want %s", events, got, want)
		}
	}
}

func TestKnownShapesAndChecksDoNotAllocate(t *testing.T) {
	e := parse(t, string(corpus.WebLogs(1, 0, 1)))
	var shape Shape
	checker := newFormat(t, `{"schema":{"time":"timestamp","http":{"duration_ms":"decimal(9,1)","status":"int32"}}}`).NewChecker()
	allocations := testing.AllocsPerRun(100, func() {
		shape.Add(e)
		if err := checker.Check(e); err != nil {
			t.Fatal(err)
		}
	})
	if allocations > 0 {
		t.Errorf("%v allocations an event", allocations)
	}
}
