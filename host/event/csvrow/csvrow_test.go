package csvrow

import (
	"bytes"
	"encoding/csv"
	"errors"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

func texts(fields []Field) []string {
	var all []string
	for _, field := range fields {
		all = append(all, string(field.Text))
	}
	return all
}

func TestSplit(t *testing.T) {
	commas, log := Splitter{Delimiter: ','}, Splitter{Delimiter: ' ', Brackets: true}
	for _, test := range []struct {
		splitter Splitter
		row      string
		want     []string
		err      error
	}{
		{commas, ``, []string{""}, nil},
		{commas, `a,,b,`, []string{"a", "", "b", ""}, nil},
		{commas, `"a,b","say ""hi""","",""""`, []string{"a,b", `say "hi"`, "", `"`}, nil},
		{commas, `5" disk,[a,b]`, []string{`5" disk`, "[a", "b]"}, nil},
		{Splitter{Delimiter: ',', Padded: true}, `a, "b, c",  d `, []string{"a", "b, c", "d "}, nil},
		{commas, `a,"b`, nil, ErrOpenQuote},
		{commas, `"a"b,c`, nil, ErrStrayQuote},
		{commas, strings.Repeat(",", MaxFields), nil, ErrTooWide},
		{log, `b [01/Mar/2026:10:04:52 +0000] "GET / HTTP/1.1" -`, []string{"b", "01/Mar/2026:10:04:52 +0000", "GET / HTTP/1.1", "-"}, nil},
		{log, `[2001:db8::1]:443 [x "y] z"`, []string{"[2001:db8::1]:443", "[x", "y] z"}, nil},
		{log, `"-" "Safari/604.1"" - SigV4`, nil, ErrOpenQuote},
		{log, `"Safari/604.1"" "-" SigV4`, nil, ErrStrayQuote},
	} {
		fields, err := test.splitter.Split([]byte(test.row))
		if got := texts(fields); !slices.Equal(got, test.want) || !errors.Is(err, test.err) {
			t.Errorf("Split(%.60q) = %q, %v; want %q, %v", test.row, got, err, test.want, test.err)
		}
	}
}

func TestSplitReadsWhatEncodingCSVWrites(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	splitter := Splitter{Delimiter: ','}
	for range 5000 {
		want := make([]string, 1+random.IntN(6))
		for i := range want {
			for range random.IntN(6) {
				want[i] += []string{"a", `"`, ",", "\n", " ", "é"}[random.IntN(6)]
			}
		}
		var row bytes.Buffer
		if err := csv.NewWriter(&row).WriteAll([][]string{want}); err != nil {
			t.Fatal(err)
		}
		fields, err := splitter.Split(row.Bytes()[:row.Len()-1])
		if got := texts(fields); err != nil || !slices.Equal(got, want) {
			t.Fatalf("Split(%q) = %q, %v; want %q", &row, got, err, want)
		}
	}
}

func TestSplitDoesNotAllocate(t *testing.T) {
	splitter, row := Splitter{Delimiter: ','}, []byte(`a,"b ""c""",d`)
	if n := testing.AllocsPerRun(10, func() { _, _ = splitter.Split(row) }); n != 0 {
		t.Errorf("%v allocations a row", n)
	}
}

func TestDelimiterFromText(t *testing.T) {
	for text, want := range map[string]Delimiter{";": ';', " ": ' ', "\t": '\t', `\t`: '\t', "tab": '\t', `"`: 0, "": 0, "||": 0, "§": 0} {
		var got Delimiter
		if err := got.UnmarshalText([]byte(text)); got != want || (err == nil) != (want != 0) {
			t.Errorf("%q gives %q, %v; want %q", text, got, err, want)
		}
	}
}
