package decode_test

import (
	"strings"
	"testing"

	"github.com/bucketline/bucketline/host/event/csvrow"
)

const asCSV = `{"payload-mode":"csv"}`

func TestCSVAsPeopleSaveIt(t *testing.T) {
	const plain = "name,city,total\nAnn,Köln,1\nBo,New York,2\n"
	with := func(old, replacement string) string { return strings.ReplaceAll(plain, old, replacement) }
	for name, body := range map[string]string{
		"plain":             plain,
		"no last break":     strings.TrimSpace(plain),
		"CRLF":              with("\n", "\r\n"),
		"CR":                with("\n", "\r"),
		"CR and empty rows": with("\n", "\r\r"),
		"CR CR LF":          with("\n", "\r\r\n"),
		"semicolons":        with(",", ";"),
		"tabs":              with(",", "\t"),
		"pipes":             with(",", "|"),
		"sep line":          "sep=:\r\n" + with(",", ":"),
		"all quoted":        `"` + strings.TrimSuffix(strings.NewReplacer(",", `","`, "\n", "\"\n\"").Replace(plain), `"`),
		"empty rows":        "\n,,\n" + with("\n", "\n\n,,\n  \n"),
		"empty columns":     with("\n", ",,\n"),
		"spaced header":     with("name,city,total", " name,city , total"),
		"spaced throughout": with(",", ", "),
		"title":             "Sales report\n" + plain,
		"padded title":      "Sales report,,\n,,\n" + plain,
		"title of 2 lines":  "Sales, by city\nMarch 2026\n\n" + with(",", ";"),
		"comment":           "# exported, by hand\n" + plain,
		"byte-order mark":   "\ufeff" + plain,
		"UTF-16":            utf16LE("\ufeff" + with("\n", "\r\n")),
		"in gzip":           gzipped(plain),
	} {
		t.Run(name, reading{
			key: "SALES.CSV.GZ", body: body,
			events: lines(`{"name":"Ann","city":"Köln","total":"1"}`, `{"name":"Bo","city":"New York","total":"2"}`),
		}.check)
	}
}

func TestCSVHeaders(t *testing.T) {
	checkReadings(t, []reading{
		{name: "alone", key: "a.csv", body: "a,b\n"},
		{name: "duplicate and empty names", key: "a.csv", body: ",a,a,a_2\n0,1,2,3", events: `{"column_1":"0","a":"1","a_2":"2","a_2_2":"3"}`},
		{name: "an index column is no title", key: "a.csv", body: ",a\nx,y\nz,w", events: lines(`{"column_1":"x","a":"y"}`, `{"column_1":"z","a":"w"}`)},
		{name: "a row of groups", key: "a.csv", body: "Who,,What,\na,b,c,d\nx,y,z,1", events: `{"a":"x","b":"y","c":"z","d":"1"}`},
		{name: "spaces before quotes", key: "a.csv", body: "\"a\", \"b\"\n1, \"x, y\"", events: `{"a":"1","b":"x, y"}`},
		{name: "one column", key: "a.csv", body: "full name\nAnn Lee\nBo Li", events: lines(`{"full name":"Ann Lee"}`, `{"full name":"Bo Li"}`)},
		{name: "line break in a name", key: "a.csv", body: "\"a\nb\";c\n1;2", events: `{"a\nb":"1","c":"2"}`},
		{name: "decimal commas", key: "a.csv", body: "a;b\n1,5;2,5", events: `{"a":"1,5","b":"2,5"}`},
		{name: "pipes in values", key: "a.csv", body: "id,tags\n1,a|b|c\n2,d|e|f", events: lines(`{"id":"1","tags":"a|b|c"}`, `{"id":"2","tags":"d|e|f"}`)},
		{name: "pipes in every value", key: "a.csv", body: "id,tags\nx,a|b\ny,c|d\nz,e|f", events: lines(`{"id":"x","tags":"a|b"}`, `{"id":"y","tags":"c|d"}`, `{"id":"z","tags":"e|f"}`)},
		{name: "spaces", options: asCSV, body: "a b\n1 x,y", events: `{"a":"1","b":"x,y"}`},
		{name: "named delimiter", options: `{"csv":{"delimiter":":"}}`, key: "a.csv", body: "a,b:c\n1,2:3", events: `{"a,b":"1,2","c":"3"}`},
		{name: "named fields", options: `{"csv":{"fields":["a","b"]}}`, key: "a.csv", body: "1,5,0;2\n3;4", events: lines(`{"a":"1,5,0","b":"2"}`, `{"a":"3","b":"4"}`)},
		{
			name: "directives", options: asCSV, body: "#Version: 1.0\n#Fields: a b\n1 x\t2\n#Date: today\n#Fields: b a\n3\t4\n",
			events: lines(`{"a":"1 x","b":"2"}`, `{"b":"3","a":"4"}`),
		},
		{name: "a hash is a name too", key: "a.csv", body: "#,a\n#1,x", events: `{"#":"#1","a":"x"}`},
		{name: "open quote", key: "a.csv", body: "a,\"b\n1,2", broken: "header on line 1 cannot be read: a quoted field is never closed"},
		{name: "another encoding", key: "a.csv", body: "caf\xe9,b\n1,2", broken: "set encoding"},
		{name: "too wide", key: "a.csv", body: strings.Repeat("a,", csvrow.MaxFields) + "\n1", broken: "more than 20000 fields"},
	})
}

func TestCSVRows(t *testing.T) {
	checkReadings(t, []reading{
		{name: "quotes", key: "a.csv", body: "a,b\n\"x,\"\"y\"\"\",\"1\r\n\r\n2\"\r\n5\" disk,\\\n", events: lines(`{"a":"x,\"y\"","b":"1\r\n\r\n2"}`, `{"a":"5\" disk","b":"\\"}`)},
		{name: "short and long", key: "a.csv", body: "a,b\n1\n1,\n1,2,3,,5", events: lines(`{"a":"1"}`, `{"a":"1","b":""}`, `{"a":"1","b":"2","column_3":"3","column_5":"5"}`)},
		{name: "null", options: `{"csv":{"null-value":"-"}}`, key: "a.csv", body: "a,b,c\n-,\"-\",--", events: `{"a":null,"b":null,"c":"--"}`},
		{name: "empty as null", options: `{"csv":{"null-value":""}}`, key: "a.csv", body: "a,b,c\n,\"\",1", events: `{"a":null,"b":"","c":"1"}`},
		{
			name: "open quote", key: "a.csv", body: "a,b\n1,\"x\n2,y\n3,\"z\"\n4,\"w\n5,v",
			events:   lines(`{"a":"2","b":"y"}`, `{"a":"3","b":"z"}`, `{"a":"5","b":"v"}`),
			rejected: []string{`record 1, line 2: 1,"x`, `record 4, line 5: 4,"w`}, reason: "never closed",
		},
		{name: "stray quote", key: "a.csv", body: "a,b\n\"x\"y,1\n2,z", events: `{"a":"2","b":"z"}`, rejected: []string{`record 1, line 2: "x"y,1`}, reason: "not doubled"},
		{name: "invalid bytes", key: "a.csv", body: "a\n\xe9\nb", events: `{"a":"b"}`, rejected: []string{"record 1, line 2: \xe9"}, reason: "not valid utf-8"},
		{name: "a quote that hides the rest", options: `{"max-record-size":64}`, key: "a.csv", body: "a\n\"x\n" + strings.Repeat("y\n", 1<<20), broken: "line 2 is never closed"},
	})
}

func TestAHeaderBelongsToItsObject(t *testing.T) {
	decoder := newDecoder(t, "")
	var got result
	for _, body := range []string{"a,b\n1,2", "b;a\n3;4"} {
		if err := decoder.Decode(t.Context(), "x.csv", strings.NewReader(body), &got); err != nil {
			t.Fatal(err)
		}
	}
	if events, want := lines(got.events...), lines(`{"a":"1","b":"2"}`, `{"b":"3","a":"4"}`); events != want {
		t.Errorf("events %s, want %s", events, want)
	}
}

func TestCSVTotalsAndUnits(t *testing.T) {
	const header, rows = "city,mass\n", "A,1\nB,2.5\nC,3\n"
	events := lines(`{"city":"A","mass":"1"}`, `{"city":"B","mass":"2.5"}`, `{"city":"C","mass":"3"}`)
	fate := func(name string) string { return `{"csv":{"totals-and-units":"` + name + `"}}` }
	both := header + ",kg\n" + rows + "Total,6.5"
	checkReadings(t, []reading{
		{name: "units", key: "a.csv", body: header + "-,(kg)\n" + rows, events: events, rejected: []string{"record 1, line 2: -,(kg)"}, reason: "looks like units"},
		{
			name: "totals", key: "a.csv", body: header + rows + "\n\"Grand Total:\",\"$1,006.50\"\r\n,\r\n,\r\n,\r\n,\r\n", events: events,
			rejected: []string{`record 4, line 6: "Grand Total:","$1,006.50"`}, reason: "looks like totals, not a record; set csv.totals-and-units",
		},
		{name: "skipped", options: fate("skip"), key: "a.csv", body: both, events: events},
		{name: "kept", options: fate("keep"), key: "a.csv", body: both, events: lines(`{"city":"","mass":"kg"}`, events, `{"city":"Total","mass":"6.5"}`)},
		{name: "a total among the rows", key: "a.csv", body: header + rows + "Total,6\nD,1", events: lines(events, `{"city":"Total","mass":"6"}`, `{"city":"D","mass":"1"}`)},
		{name: "a total with text", key: "a.csv", body: header + rows + "Total,oil", events: lines(events, `{"city":"Total","mass":"oil"}`)},
		{name: "a longer name", key: "a.csv", body: header + rows + "Totana,6", events: lines(events, `{"city":"Totana","mass":"6"}`)},
		{name: "a word for a number", key: "a.csv", body: header + "Z,unknown\n" + rows, events: lines(`{"city":"Z","mass":"unknown"}`, events)},
		{name: "missing values", key: "a.csv", body: header + ",N/A\n" + rows, events: lines(`{"city":"","mass":"N/A"}`, events)},
	})
}
