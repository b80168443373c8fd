package action_test

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zlib"
	"github.com/klauspost/compress/zstd"

	"github.com/bucketline/bucketline/host/action"
	"github.com/bucketline/bucketline/host/event"
)

// raw is the event that a line of text becomes.
func raw(line string) string { return `{"_raw":` + string(event.AppendString(nil, []byte(line))) + `}` }

func TestJSON(t *testing.T) {
	check(t, []example{
		{`json`, `{"a":0,"_raw":" {\"b\": 1.0,\n\"\\u0061\":2,\"b\":3} ","z":9}`, `{"a":2,"z":9,"b":3}`},
		{`json`, raw(`{}`) + raw(`{"_raw":"inner"}`), "{}\n" + raw("inner")},
		{`{json: {input-field: m, output-field: m}}`, `{"m":"[1]","z":9}`, `{"m":[1],"z":9}`},
		{`{json: {input-field: m, output-field: o.p, remove: false}}`, `{"m":"null"}`, `{"m":"null","o":{"p":null}}`},
		{`json`, raw(`hunter2`) + raw(`{}{}`) + raw(`1`) + raw(``) + `{"_raw":1}{}`,
			"!_raw: invalid JSON at byte 0\n!after the value\n!set output-field\n!ends early\n!_raw is a number, not a string\n!_raw is missing"},
		{`{json: {on-error: keep}}`, raw(`[1]`), raw(`[1]`)},
		{`json, {remove: {fields: u.e}}`, `{"u":1,"_raw":"{\"u\":{\"e\":1,\"i\":2}}"}`, `{"u":{"i":2}}`},
	})
}

func TestCSV(t *testing.T) {
	check(t, []example{
		{`{csv: {fields: [a, b.c, d]}}`, raw(`1,"x,""y""",,4`+"\r\n") + raw(`1`), `{"a":"1","b.c":"x,\"y\"","d":"","_4":"4"}` + "\n" + `{"a":"1"}`},
		{`{csv: {fields: [a, b], delimiter: tab, null-value: "", output-field: o}}`, raw("\t2"), `{"o":{"a":null,"b":"2"}}`},
		{`{csv: {fields: [a]}}`, raw(`"hunter2`), `!never closed`},
	})
}

func TestKeyValue(t *testing.T) {
	check(t, []example{
		{`key-value`, raw(`a=1  b="x \"y\" C:\new" flag c= url=/?q=1 a=2`), `{"a":"2","b":"x \"y\" C:\\new","flag":true,"c":"","url":"/?q=1"}`},
		{`{key-value: {delimiter: ";", key-value-delimiter: ":"}}`, raw(`a: 1 ; b: "x;y"; c:10:30;`), `{"a":"1","b":"x;y","c":"10:30"}`},
		{`key-value`, raw(`just hunter2`) + raw(`a="hunter2`), "!no key with a value\n!never closed"},
	})
}

func TestKeyValueReadsWhatWasWritten(t *testing.T) {
	random, alphabet := rand.New(rand.NewPCG(3, 4)), []rune(`a ="\é`+"\n")
	for range 300 {
		var line strings.Builder
		want := map[string]string{}
		for i := range 1 + random.IntN(4) {
			var value []rune
			for range random.IntN(8) {
				value = append(value, alphabet[random.IntN(len(alphabet))])
			}
			want[fmt.Sprint("k", i)] = string(value)
			fmt.Fprintf(&line, `k%d="%s" `, i, strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(string(value)))
		}
		var got map[string]string
		out := run(t, `key-value`, batchOf(raw(line.String()))).lines[0]
		if err := json.Unmarshal([]byte(out), &got); err != nil || fmt.Sprintf("%q", got) != fmt.Sprintf("%q", want) {
			t.Fatalf("%s gave %s", line.String(), out)
		}
	}
}

func TestExtract(t *testing.T) {
	const pattern = `pattern: '^(?P<verb>[A-Z]+) (\S+)(?: (?P<code>\d+))?'`
	check(t, []example{
		{`{extract: {` + pattern + `}}`, raw(`GET / 200`) + raw(`hunter2`), `{"_raw":"GET / 200","verb":"GET","code":"200"}` + "\n!does not match"},
		{`{extract: {` + pattern + `, drop: true, remove: true, on-error: keep}}`, raw(`GET /`) + raw(`no`), `{"verb":"GET"}`},
	})
}

func compress[W io.WriteCloser](newWriter func(io.Writer) W, data []byte) []byte {
	var out bytes.Buffer
	w := newWriter(&out)
	_, _ = w.Write(data)
	_ = w.Close()
	return out.Bytes()
}

func zstdWriter(w io.Writer) *zstd.Encoder {
	encoder, _ := zstd.NewWriter(w)
	return encoder
}

func TestDecode(t *testing.T) {
	holding := func(data []byte) string { return `{"d":"` + base64.StdEncoding.EncodeToString(data) + `"}` }
	text := []byte("é\"?>")
	const decode, want = `{decode: {input-field: d, max-size: 1KiB}}`, `{"d":"é\"?>"}` + "\n"
	gzipped, bomb := compress(gzip.NewWriter, text), make([]byte, 8<<20)
	nested := text
	for range 5 {
		nested = compress(gzip.NewWriter, nested)
	}
	check(t, []example{
		{decode, holding(text) + `{"d":"w6kiPz4"}{"d":"w6ki\nPz4=\n"}{"d":"Pz8_"}`, want + want + want + `{"d":"???"}`},
		{decode, holding(gzipped) + holding(compress(gzip.NewWriter, gzipped)), want + want},
		{decode, strings.Repeat(holding(compress(zlib.NewWriter, text))+holding(compress(zstdWriter, text)), 2), strings.Repeat(want, 4)},
		{decode, holding([]byte("\x78\x9c")) + holding([]byte("\x78\x5e\xff")) + holding([]byte("x^2")), "!damaged\n!damaged\n" + `{"d":"x^2"}`},
		{decode, holding(compress(gzip.NewWriter, bomb)) + holding(compress(zstdWriter, bomb)) + holding(gzipped), "!more than max-size\n!more than max-size\n" + want},
		{decode, holding(gzipped[:len(gzipped)-3]) + holding([]byte{0xff}) + `{"d":"hunter2!"}` + holding(nested), "!cut short\n!UTF-8\n!not base64\n!more than 4 times"},
	})
}

// FuzzActions gives any text to every action that reads some. Whatever comes out
// must be JSON on one line.
func FuzzActions(f *testing.F) {
	for _, seed := range []string{`a=1 b="x\"y" c`, `1 "a b" [c d] -`, `{"l":[{"a":"1"},{"a":{"b":2}}]}`, `1e3`, `2026-03-01 10:00 +0200`, `H4sIAAAAAAAA`} {
		f.Add(seed)
	}
	var runners []*action.Runner
	for _, actions := range []string{
		`key-value`, `{key-value: {delimiter: ", ", key-value-delimiter: "=>"}}`, `{csv: {fields: [a], delimiter: " "}}`,
		`{decode: {input-field: _raw, max-size: 1MiB}}`, `{time: {input-field: _raw}}`, `{time: {input-field: _raw, input-format: epoch_us}}`,
		`{convert: {fields: {_raw: int}}}`, `{convert: {fields: {_raw: float}}}`, `{mask: {fields: _raw, pattern: "a*"}}`,
		`json, {expand: {input-field: l, on-error: keep}}, {rename: {fields: {l.a: a.b}, on-error: keep}}, {flatten: {arrays: true}}`,
	} {
		runners = append(runners, runner(f, actions))
	}
	f.Fuzz(func(t *testing.T, text string) {
		for _, r := range runners {
			var out outcome
			if _, err := r.Run(t.Context(), batchOf(raw(text)), &out); err != nil {
				t.Fatal(err)
			}
			for _, line := range out.lines {
				if line[0] != '!' && (!json.Valid([]byte(line)) || strings.Contains(line, "\n")) {
					t.Fatalf("%q gave %q", text, line)
				}
			}
		}
	})
}
