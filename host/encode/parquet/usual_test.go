package parquet

import (
	"bytes"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/bucketline/bucketline/host/event"
)

func FuzzUsualValuesAreDealtAsOthersAre(f *testing.F) {
	for size := range 20 {
		f.Add("1234567890987654321"[:size])
		f.Add(`"` + strings.Repeat("é", size/2) + strings.Repeat("#", size%2) + `"`)
		f.Add(`"` + strings.Repeat("x", usualSize-size) + `"`)
	}
	for _, text := range []string{"0", "-1", "1.5", "12345678.5", "1e3", "12345678E3", "null", `"12345678\"9"`, `"\\"`, `["a"]`} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		var e event.Event
		if e.Parse([]byte(text)) != nil {
			return
		}
		line := append(e.AppendJSON(nil), strings.Repeat(`,"9"`, usualSize)...)
		for _, seen := range []class{classString, classInteger, classLongInteger, classInteger | classDouble} {
			usual, other := field{kind: seen.kind(), seen: seen}, field{kind: seen.kind(), seen: seen}
			usual.values.fresh = make([]byte, 0, 2*usualSize)
			d := dealer{lines: lines{text: line}, schema: newSchema(), shadowed: map[int]bool{}}
			size, want := usual.addUsual(line), d.value(&other, 0, 0)
			if size == 0 && len(usual.values.fresh) == 0 {
				continue
			}
			if size != want || other.seen != seen || !bytes.Equal(usual.values.fresh, other.values.fresh) {
				t.Errorf("%d bytes of %s become %q, want %d and %q", size, text, usual.values.fresh, want, other.values.fresh)
			}
		}
	})
}

func TestAKeyMatchesInEveryByte(t *testing.T) {
	for size := 1; size < 30; size++ {
		k := newKey(strings.Repeat("k", size))
		if !k.starts([]byte(k.text + "12345678")) {
			t.Errorf("%s is missed", k.text)
		}
		for i := range k.text {
			if text := k.text[:i] + "x" + k.text[i+1:] + "12345678"; k.starts([]byte(text)) {
				t.Errorf("%s is taken for %s", text, k.text)
			}
		}
	}
}

// The values differ in one byte at most, so many have the same ends.
func TestDictionaryTellsSimilarValuesApart(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 0))
	var v vector
	values := make([][]byte, 20_000)
	for i := range values {
		if values[i] = make([]byte, r.IntN(40)); len(values[i]) > 0 {
			values[i][r.IntN(len(values[i]))] = byte(r.IntN(3))
		}
		v.addText(values[i])
	}
	var d dictionary
	d.reset(0)
	indexes, distinct := make([]int32, len(values)), map[string]bool{}
	d.add(indexes, v.fresh, textWidth, new(memo))
	for i, value := range values {
		if distinct[string(value)] = true; !bytes.Equal(d.entry(uint32(indexes[i]))[lengthSize:], value) {
			t.Fatalf("%q has the entry %q", value, d.entry(uint32(indexes[i])))
		}
	}
	if d.count != len(distinct) {
		t.Errorf("%d entries for %d values", d.count, len(distinct))
	}
}
