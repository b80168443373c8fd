package batch_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/parquet-go/parquet-go"

	"github.com/bucketline/bucketline/host/batch"
	"github.com/bucketline/bucketline/internal/corpus"
)

func idsIn(t *testing.T, object stored) []int64 {
	rows, err := parquet.Read[struct {
		ID int64 `parquet:"id,optional"`
	}](strings.NewReader(object.body), int64(len(object.body)))
	must(t, err)
	var ids []int64
	for _, row := range rows {
		ids = append(ids, row.ID)
	}
	return ids
}

func TestParquetGetsWholeEventsFromTheSpool(t *testing.T) {
	var lines []string
	want := make([][]int64, 3)
	for id := range 12_000 {
		lines = append(lines, fmt.Sprintf(`{"p":%d,"e":%s}`, id%3, corpus.NewWebLog(1, id).AppendJSON(nil)))
		want[id%3] = append(want[id%3], int64(id))
	}
	const options = `{"object-name":{"field":"p"},"input-field":"e","preprocessors":["parquet"]}`
	k := newTaskWithin(t, options, objects, batch.Limits{Memory: 2 << 20}).deliver(lines...)
	equal(t, []int{len(k.written())}, 3)
	for i, object := range k.written() {
		equal(t, []string{guid.ReplaceAllString(object.Key, "GUID"), object.ContentType}, fmt.Sprint(i, "/GUID.parquet"), "application/vnd.apache.parquet")
		equal(t, idsIn(t, object), want[i]...)
	}
}

func TestAnEventThatParquetCannotTakeIsRejectedAlone(t *testing.T) {
	k := newTask(t, `{"preprocessors":[{"parquet":{"schema":{"id":"int64"}}}]}`, objects)
	k.deliver(`{"id":1}`, `{"id":"x"}`, `[2]`, `{"id":3}`)
	equal(t, idsIn(t, k.written()[0]), 1, 3)
	equal(t, []int{len(k.rejected)}, 2)
}

func TestANewSchemaStartsANewObject(t *testing.T) {
	k := newTask(t, `{"track-schema":true,"object-name":{"name":"v${stat|__SCHEMA_NUMBER}/${k}"}}`, objects)
	for _, line := range []string{`{"k":1}`, `{"rejected":1}`, `{"k":1,"a":null}`, `{"k":1,"a":1}`, `{"k":1}`, `{"k":1,"a":"x"}`} {
		must(t, k.read("in", line))
	}
	must(t, k.Close())
	equal(t, k.listing(),
		"v1/1/GUID.jsonl "+joined([]string{`{"k":1}`, `{"k":1,"a":null}`}),
		"v2/1/GUID.jsonl "+joined([]string{`{"k":1,"a":1}`, `{"k":1}`}),
		"v3/1/GUID.jsonl "+joined([]string{`{"k":1,"a":"x"}`}))
}
