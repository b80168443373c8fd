package event

import (
	"bytes"
	"encoding/json"
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"
)

func pick[T any](random *rand.Rand, from ...T) T { return from[random.IntN(len(from))] }

// randomJSON has few names, so that they repeat, and spells some with escapes.
func randomJSON(random *rand.Rand, depth int) string {
	space := func() string { return pick(random, "", "", "", "", "", "", "", " ", "\n\t") }
	kind := random.IntN(3 + 2*min(depth, 2))
	switch kind {
	case 0:
		return pick(random, "null", "true", "false", "0", "7", "10.5", "-0.10", "1E+400", "12345678901234567890123")
	case 1, 2:
		var text strings.Builder
		for range random.IntN(6) {
			text.WriteString(pick(random, "a", "plain text", " ", "!#[]\x7f", "é", "日本", "😀", `\"`, `\\`, `\/`, `\n`, `\u0000`, `\ud83d\ude00`, `\ud83d`, `\uDE00`))
		}
		return `"` + text.String() + `"`
	}
	items := make([]string, random.IntN(5))
	for i := range items {
		if items[i] = space() + randomJSON(random, depth-1) + space(); kind != 3 {
			items[i] = space() + pick(random, `"a"`, `"b"`, `"c"`, `"\u0061"`, `""`, `"\n"`) + space() + ":" + items[i]
		}
	}
	if kind == 3 {
		return "[" + strings.Join(items, ",") + space() + "]"
	}
	return "{" + strings.Join(items, ",") + space() + "}"
}

func standardModel(t testing.TB, text []byte) (model any) {
	t.Helper()
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	if err := decoder.Decode(&model); err != nil || !json.Valid(text) {
		t.Fatalf("%s: not JSON: %v", text, err)
	}
	return model
}

// modelOf reads a value through the index into what encoding/json would make.
func modelOf(v Value) any {
	switch v.Kind() {
	case Number:
		return json.Number(v.Text())
	case Array:
		list := []any{}
		for element := range v.Elements() {
			list = append(list, modelOf(element))
		}
		return list
	case Object:
		members := map[string]any{}
		for name, member := range v.Members() {
			members[string(name)] = modelOf(member)
		}
		return members
	default:
		return v.native()
	}
}

func agreesWithStandardLibrary(t *testing.T, e *Event, text []byte) {
	t.Helper()
	err := e.Parse(text)
	if valid := json.Valid(text) && utf8.Valid(text); valid != (err == nil) {
		if err == nil || !strings.Contains(err.Error(), tooDeep) {
			t.Fatalf("%q: %v, but valid is %v", text, err, valid)
		}
	}
	if err != nil {
		return
	}
	var compact bytes.Buffer
	if err := json.Compact(&compact, text); err != nil || !bytes.Equal(e.AppendJSON(nil), compact.Bytes()) {
		t.Fatalf("%q came out as %q", text, e.AppendJSON(nil))
	}
	if got, want := modelOf(e.Root()), standardModel(t, text); !reflect.DeepEqual(got, want) {
		t.Fatalf("%q read as %#v, want %#v", text, got, want)
	}
}

func TestScannerAgreesWithStandardLibrary(t *testing.T) {
	random, e := rand.New(rand.NewPCG(1, 1)), new(Event)
	for range 5000 {
		text := []byte(randomJSON(random, 3))
		agreesWithStandardLibrary(t, e, text)
		agreesWithStandardLibrary(t, e, text[:random.IntN(len(text))])
		text[random.IntN(len(text))] = pick(random, byte(random.IntN(256)), pick(random, []byte("\"\\,:{}[]0-.eu \x00")...))
		agreesWithStandardLibrary(t, e, text)
	}
}

func TestEveryByteAtEveryPlaceInAWord(t *testing.T) {
	e := new(Event)
	for c := range 256 {
		for at := range 10 {
			text := []byte("0123456789abcdefg")
			text[at] = byte(c)
			agreesWithStandardLibrary(t, e, []byte(`{"`+string(text)+`":"`+string(text)+`"}`))
			quotesFaithfully(t, text)
		}
	}
}

func TestMembersThatEndAroundTheEndOfAWindow(t *testing.T) {
	e := new(Event)
	for length := 215; length < len(window{})+8; length++ {
		long := strings.Repeat("7", length)
		for _, member := range []string{`"@":1`, `"@": "abcdefghijklmnop"`, `"@":1234567890123456789012`, `"a":"@"`, `"a":"@\n"`, `"a":@`, `"a":@.5`, `"a":@x`, `"a":"@`} {
			member = strings.Replace(member, "@", long, 1)
			agreesWithStandardLibrary(t, e, []byte("{"+member+","+member+"}"))
		}
	}
}

func quotesFaithfully(t *testing.T, text []byte) {
	t.Helper()
	if quoted := AppendString(nil, text); utf8.Valid(text) && standardModel(t, quoted) != string(text) {
		t.Fatalf("%q quoted as %s", text, quoted)
	}
}

func FuzzParse(f *testing.F) {
	f.Add([]byte(sample))
	f.Add([]byte(`[-1.5e+3, "\ud83d\ude00é\n", {"": []}]`))
	e := new(Event)
	f.Fuzz(func(t *testing.T, text []byte) {
		agreesWithStandardLibrary(t, e, text)
		quotesFaithfully(t, text)
	})
}

func TestSyntaxErrorsGiveCauseAndOffset(t *testing.T) {
	nested := func(depth int) string { return strings.Repeat("[", depth) + strings.Repeat("]", depth) }
	parse(t, nested(MaxDepth))
	for text, want := range map[string]string{
		``:                "byte 0: the text ends early",
		`{"a":"b`:         "byte 7: the text ends early",
		`{"a":1,}`:        "byte 7: expected a quoted name",
		`{"a" 1}`:         "byte 5: expected a colon",
		`{"a":01}`:        "byte 5: malformed number",
		`{"a":NaN}`:       "byte 5: expected a value",
		`["\x22"]`:        "byte 2: malformed escape",
		"[\"a\tb\"]":      "byte 3: unescaped control character",
		"[\"caf\xe9\"]":   "byte 5: invalid UTF-8",
		`{} {}`:           "byte 3: unexpected text after the value",
		nested(1_000_000): "byte 512: nested more than 512 deep",
	} {
		if err := new(Event).Parse([]byte(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.20q: %v; want %q", text, err, want)
		}
	}
}

func TestTooManyValuesAreRefusedAndTheirMemoryIsLetGo(t *testing.T) {
	e := new(Event)
	for _, text := range []string{"[" + strings.Repeat("0,", MaxValues) + "0]", "{" + strings.Repeat(`"":1,`, MaxValues) + `"":1}`} {
		if err := e.Parse([]byte(text)); err == nil || !strings.Contains(err.Error(), tooManyValues) {
			t.Errorf("got %v", err)
		}
	}
	if err := e.Parse([]byte(`{}`)); err != nil || cap(e.nodes) > 100 {
		t.Errorf("%v, with room for %d values", err, cap(e.nodes))
	}
}

// BenchmarkScan is the case for a scanner of our own: it also builds the index,
// while jsontext only checks the text.
func BenchmarkScan(b *testing.B) {
	text := []byte(`{"ts":"2026-03-01T10:04:52.317Z","level":"info","service":"checkout","host":"web-17","trace_id":"4bf92f3577b34da6a3ce929d0e0e4736",` +
		`"http":{"method":"GET","path":"/api/v1/items/48213","status":200,"bytes":5120,"took":0.025},"client_ip":"10.1.2.3",` +
		`"user":{"id":81234,"email":"user812@example.com"},"user_agent":"Mozilla/5.0 (X11; Linux x86_64) Chrome/126.0","message":"query \"café\" took too long\n"}`)
	e := new(Event)
	for name, valid := range map[string]func() bool{
		"event":    func() bool { return e.Parse(text) == nil },
		"jsontext": func() bool { return jsontext.Value(text).IsValid(jsontext.AllowDuplicateNames(true)) },
	} {
		b.Run(name, func(b *testing.B) {
			b.SetBytes(int64(len(text)))
			for b.Loop() {
				if !valid() {
					b.Fatal("refused")
				}
			}
		})
	}
}
