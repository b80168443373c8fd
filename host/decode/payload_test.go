package decode_test

import (
	"encoding/binary"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/bucketline/bucketline/host/decode"
	"github.com/bucketline/bucketline/sdk/option"
)

func utf16In(order binary.AppendByteOrder, text string) string {
	var encoded []byte
	for _, unit := range utf16.Encode([]rune(text)) {
		encoded = order.AppendUint16(encoded, unit)
	}
	return string(encoded)
}

func utf16LE(text string) string { return utf16In(binary.LittleEndian, text) }

func utf32LE(text string) string {
	var encoded []byte
	for _, r := range text {
		encoded = binary.LittleEndian.AppendUint32(encoded, uint32(r))
	}
	return string(encoded)
}

var rawAB = lines(`{"_raw":"a"}`, `{"_raw":"b"}`)

func TestAutoChoosesOnceForAnObject(t *testing.T) {
	checkReadings(t, []reading{
		{name: "text", body: "a\r\n\r\n \t\r\nb", events: rawAB},
		{name: "text with CR alone", body: "a\rb\r", events: rawAB},
		{name: "escapes", body: " \"a\"\t\\\x1b", events: `{"_raw":" \"a\"\t\\\u001b"}`},
		{name: "text in brackets", body: "[12:00] up", events: `{"_raw":"[12:00] up"}`},
		{name: "JSON among text", body: lines("a", a1, "b"), events: lines(`{"_raw":"a"}`, `{"_raw":"{\"a\":1}"}`, `{"_raw":"b"}`)},
		{name: "JSON by name, with a cut start", key: "a.jsonl", body: lines("a", a1), events: a1, rejected: []string{"line 1: a"}},
		{name: "text under a JSON name", key: "a.json", body: "a\nb", events: rawAB},
		{name: "text after JSON", body: lines(a1, "a", "b"), events: a1, rejected: []string{"line 2: a", "line 3: b"}},
		{name: "raw by request", options: `{"payload-mode":"raw"}`, key: "a.csv", body: a1, events: `{"_raw":"{\"a\":1}"}`},
		{name: "the name wins for CSV", key: "logs/a.tsv.zst", body: "a\tb\n1\t2", events: `{"a":"1","b":"2"}`},
		{name: "a folder's ending does not", key: "a.csv/b", body: "a\nb", events: rawAB},
		{name: "empty", key: "a.gz"},
		{name: "empty in gzip", key: "a.csv.gz", body: gzipped("")},
		{name: "only a byte-order mark", body: "\ufeff"},
		{name: "not text", body: "\x89PNG\r\n\x1a\n\x00\x00\x00\rIHDR\x00\x00", broken: "not text"},
	})
}

func TestIgnoreLinebreaks(t *testing.T) {
	const whole = `{"ignore-linebreaks":true}`
	checkReadings(t, []reading{
		{name: "text", options: whole, key: "a.csv", body: "a\nb\n", events: `{"_raw":"a\nb\n"}`},
		{name: "JSON", options: whole, body: "{\n\"a\": 1\n}\n", events: a1},
		{name: "array", options: whole, body: "[" + a1 + ",\n" + a2 + "]", events: "[" + a1 + "," + a2 + "]"},
		{name: "JSON Lines", options: whole, body: lines(a1, a2), rejected: []string{"line 1: " + lines(a1, a2)}, reason: "payload-mode: raw"},
		{name: "empty", options: whole},
	})
}

func TestEncodings(t *testing.T) {
	const text = `{"a":"é😀` + "\ufffd" + `"}`
	long := strings.Repeat(text+"\n", 3000)
	checkReadings(t, []reading{
		{name: "UTF-8 mark", options: `{"encoding":"windows-1252"}`, body: "\ufeff" + text, events: text},
		{name: "UTF-16LE", body: utf16LE("\ufeff" + long), events: strings.TrimSpace(long)},
		{name: "UTF-16BE", body: utf16In(binary.BigEndian, "\ufeff"+text), events: text},
		{name: "UTF-32", body: utf32LE("\ufeff" + text), events: text},
		{name: "UTF-16 by name", options: `{"encoding":"UTF-16LE"}`, body: utf16LE(text), events: text},
		{name: "UTF-16 unannounced", body: utf16LE(text), broken: "set encoding if it is UTF-16"},
		{name: "Windows", options: `{"encoding":"windows-1252"}`, body: "caf\xe9 \x80", events: `{"_raw":"café €"}`},
		{name: "invalid UTF-8", body: "a\ncaf\xe9\nb", events: rawAB, rejected: []string{"line 2: caf\xe9"}, reason: "not valid utf-8; set encoding"},
		{
			name: "half a surrogate pair", body: utf16LE("\ufeff"+text+"\n"+`{"a":"`) + "\x00\xd8" + utf16LE(`"}`+"\n"+text),
			events: lines(text, text), rejected: []string{"line 2: {\"a\":\"\xff\xff\xff\"}"}, reason: "not valid UTF-16",
		},
		{
			name: "invalid Shift JIS", options: `{"encoding":"shift_jis"}`, body: "\x93\xfa\n\xfd\n",
			events: `{"_raw":"日"}`, rejected: []string{"line 2: \xff\xff\xff"}, reason: "not valid shift_jis",
		},
	})
}

func TestOptionsThatCannotWork(t *testing.T) {
	for options, want := range map[string]string{
		`{"encoding":"klingon"}`:                                `encoding: unknown encoding "klingon"`,
		`{"events-field":"r","payload-mode":"csv"}`:             "events-field cannot be used with payload-mode: csv",
		`{"events-field":"r[-1]"}`:                              "cannot count from the end",
		`{"ignore-linebreaks":true,"payload-mode":"csv"}`:       "ignore-linebreaks cannot be used",
		`{"preprocessors":["parquet","gzip"]}`:                  "must be the last",
		`{"preprocessors":["parquet"],"payload-mode":"binary"}`: "parquet cannot be used with payload-mode: binary",
		`{"preprocessors":["base64"],"payload-mode":"json"}`:    "base64 gives text",
	} {
		parsed, err := option.Decode[decode.Options]([]byte(options))
		if err != nil {
			t.Fatal(err)
		}
		if _, err := decode.New(parsed); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: error %v, want %q", options, err, want)
		}
	}
}
