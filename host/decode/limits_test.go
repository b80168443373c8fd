package decode_test

import (
	"io"
	"runtime"
	"strings"
	"testing"
)

// repeated gives text over and over, without holding it all.
func repeated(text string, times int) io.Reader {
	readers := make([]io.Reader, times)
	for i := range readers {
		readers[i] = strings.NewReader(text)
	}
	return io.MultiReader(readers...)
}

func TestMemoryDoesNotGrowWithAnObject(t *testing.T) {
	const chunks, perChunk = 500, 100 // 50 MB
	element := `{"a":"` + strings.Repeat("x", 1000) + `"}`
	for _, test := range []struct {
		name, options, opening, each, closing string
		records, rejected                     int
	}{
		{"events-field", records, `{"Records":[`, element + ",", `{}]}`, chunks*perChunk + 1, 0},
		{"concatenated", "", "", element, "", chunks * perChunk, 0},
		{"one oversized value", `{"max-record-size":"64 KiB"}`, `{"a":[`, element + ",", "{}]}\n{}", 1, 1},
		{"one oversized line", `{"max-record-size":"64 KiB"}`, "text ", element, "\nmore", 1, 1},
		{"one oversized row", `{"max-record-size":"64 KiB","payload-mode":"csv"}`, "a,b\n1,", element, "\n2,3", 1, 1},
	} {
		decoder := newDecoder(t, test.options)
		stored := io.MultiReader(strings.NewReader(test.opening), repeated(strings.Repeat(test.each, perChunk), chunks), strings.NewReader(test.closing))
		var got tally
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		err := decoder.Decode(t.Context(), "", stored, &got)
		runtime.ReadMemStats(&after)
		if allocated := after.TotalAlloc - before.TotalAlloc; err != nil || allocated > 8<<20 {
			t.Errorf("%s: allocated %d bytes, error %v", test.name, allocated, err)
		}
		if got.records != test.records || got.rejected != test.rejected {
			t.Errorf("%s: %d records and %d rejections, want %d and %d", test.name, got.records, got.rejected, test.records, test.rejected)
		}
	}
}

// Each of these lines opens something that the next ones keep open. Looking
// for its end afresh from every line would outlast the test's timeout.
func TestEndlessBrokenLinesAreEachRejected(t *testing.T) {
	const count = 200_000
	for _, test := range []struct{ options, header, line string }{
		{asJSON, "", `{"a":`},
		{asJSON, "[\n", `{"a":[`},
		{records, "", `{"a":`},
		{asCSV, "a,b\n", `x","y`},
	} {
		var got tally
		body := test.header + strings.Repeat(test.line+"\n", count)
		if err := newDecoder(t, test.options).Decode(t.Context(), "", strings.NewReader(body), &got); err != nil || got.records > 0 || got.rejected < count {
			t.Errorf("%s: %d records, %d rejections, error %v", test.line, got.records, got.rejected, err)
		}
	}
}
