package decode_test

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"fmt"
	"io"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
	"unicode/utf8"

	"github.com/bucketline/bucketline/host/decode"
)

func randomText(random *rand.Rand, pieces ...string) string {
	var text strings.Builder
	for range random.IntN(12) {
		text.WriteString(pieces[random.IntN(len(pieces))])
	}
	return text.String()
}

// randomJSON writes an object, with space() between its tokens.
func randomJSON(random *rand.Rand, depth int, space func() string) string {
	text := func() string {
		return `"` + randomText(random, "a", "yY_", `\"`, `\\`, "{", "}", "[", "]", ",", "é", `\n`, "plain text") + `"`
	}
	members := make([]string, random.IntN(4))
	for i := range members {
		value := []string{text(), "-1.5e3", "null", "[" + space() + "]"}[random.IntN(4)]
		if depth > 0 && random.IntN(2) == 0 {
			value = randomJSON(random, depth-1, space)
		}
		if random.IntN(4) == 0 {
			value = "[" + space() + value + space() + "," + space() + value + space() + "]"
		}
		members[i] = space() + text() + space() + ":" + space() + value + space()
	}
	return "{" + strings.Join(members, ",") + space() + "}"
}

func TestAnyLayoutOfJSONGivesWhatEncodingJSONFinds(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for round := range 200 {
		spaces := [][]string{{""}, {"", "", " ", "\n", "\r\n", "\n  ", "\t"}}[round%2]
		space := func() string { return spaces[random.IntN(len(spaces))] }
		values := make([]string, 1+random.IntN(8))
		if round%25 == 0 {
			values = make([]string, 3000) // several windows and batches
		}
		for i := range values {
			values[i] = randomJSON(random, 3, space)
		}
		want := must(compactValues([]byte(lines(values...))))
		array := "[" + space() + strings.Join(values, space()+","+space()) + space() + "]"
		for _, layout := range []struct{ options, body string }{
			{"", lines(values...)},
			{"", strings.Join(values, space())},
			{"", array},
			{records, `{"x":` + space() + array + space() + `,"Records"` + space() + ":" + array + `,"y":"]"}`},
		} {
			if got := read(t, layout.options, "", layout.body); !slices.Equal(got.events, want) || len(got.rejected) > 0 {
				t.Fatalf("%.300q gives %.300q and rejects %.300q", layout.body, got.events, got.rejections())
			}
		}
	}
}

// csvAsJSON is what rows under the header a,b,c must become.
func csvAsJSON(rows [][]string) (events []string) {
	for _, row := range rows {
		if strings.TrimSpace(strings.Join(row, "")) != "" {
			events = append(events, string(must(json.Marshal(map[string]string{"a": row[0], "b": row[1], "c": row[2]}))))
		}
	}
	return events
}

func TestCSVGivesWhatEncodingCSVWrote(t *testing.T) {
	random := rand.New(rand.NewPCG(2, 2))
	for round := range 200 {
		rows := make([][]string, 1+random.IntN(8))
		if round%25 == 0 {
			rows = make([][]string, 5000)
		}
		for i := range rows {
			pieces := []string{"a", "1", "é", "#!", " ", ",", ";", "|", "[", "\t", `"`, `\`, "\n"}[:3+random.IntN(11)]
			rows[i] = []string{randomText(random, pieces...), randomText(random, pieces...), randomText(random, pieces...)}
		}
		var body strings.Builder
		writer := csv.NewWriter(&body)
		writer.Comma = rune(",;|\t"[round%4])
		must(0, writer.WriteAll(append([][]string{{"a", "b", "c"}}, rows...)))
		if got := read(t, "", "a.csv", body.String()); !slices.Equal(got.events, csvAsJSON(rows)) || len(got.rejected) > 0 {
			t.Fatalf("%.300q gives %.300q and rejects %.300q", body.String(), got.events, got.rejections())
		}
	}
}

// readBothWays checks that a body gives the same when it comes a byte at a time.
func readBothWays(t *testing.T, decoder *decode.Decoder, body []byte) (*result, error) {
	var whole, trickled result
	err := decoder.Decode(t.Context(), "", bytes.NewReader(body), &whole)
	if err != nil && !isBroken(err) {
		t.Fatal(err)
	}
	trickledErr := decoder.Decode(t.Context(), "", iotest.DataErrReader(iotest.OneByteReader(bytes.NewReader(body))), &trickled)
	if fmt.Sprint(err) != fmt.Sprint(trickledErr) || !slices.Equal(whole.events, trickled.events) || !slices.Equal(whole.rejections(), trickled.rejections()) {
		t.Fatalf("read sizes change the result: %.200q, %v; then %.200q, %v", whole.events, err, trickled.events, trickledErr)
	}
	return &whole, err
}

func TestReadSizesChangeNothing(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 3))
	for _, options := range []string{asJSON, records, asCSV, `{"payload-mode":"raw"}`} {
		body := []byte("a,b\n")
		for len(body) < 400_000 {
			body = append(body, randomText(random, a1+"\n", a1+"\n", `{"Records":[`, "]}", "\n", ",", `"`, " ")...)
		}
		if got, err := readBothWays(t, newDecoder(t, options), body); err != nil || len(got.events) == 0 {
			t.Errorf("%s: %d events, error %v", options, len(got.events), err)
		}
	}
}

func FuzzJSON(f *testing.F) {
	for _, seed := range []string{threeEvents, `[{"a":"\"]"},2]{"Records":[{},[]]}`, "{\n \"a\": [\n{\"b\":\n", "[1] x\n\"s\"\r\n{}"} {
		f.Add([]byte(seed))
	}
	f.Fuzz(jsonCheck(f))
}

func TestRandomTokensAreReadOrRejected(t *testing.T) {
	random := rand.New(rand.NewPCG(4, 4))
	checkJSON, checkCSV := jsonCheck(t), csvCheck(t)
	for range 5000 {
		checkJSON(t, []byte(randomText(random, "{", "}", "[", "]", "[", "]", ",", `"a":`, `{"Records":[`, "{}", "1", `"`, `\`, "\n", "\n", " ")))
		checkCSV(t, []byte(randomText(random, "a", "é", ",", ",", ",,", `"`, `""`, "\n", "\r", " ", ";", "[", "#Fields: ", "x,y,z\n", "padding,to,a word\n")))
	}
}

// jsonCheck holds any text to encoding/json: what that accepts gives its values, and what it refuses gives a rejection.
func jsonCheck(tb testing.TB) func(*testing.T, []byte) {
	strict := newDecoder(tb, `{"payload-mode":"json","preprocessors":[]}`)
	others := []*decode.Decoder{
		newDecoder(tb, ""), newDecoder(tb, `{"events-field":"Records[*].a","max-record-size":16}`), newDecoder(tb, `{"ignore-linebreaks":true}`),
	}
	return func(t *testing.T, body []byte) {
		for _, decoder := range others {
			_, _ = readBothWays(t, decoder, body)
		}
		got, err := readBothWays(t, strict, body)
		if err != nil || !utf8.Valid(body) || bytes.HasPrefix(body, []byte("\ufeff")) {
			return
		}
		values, invalid := compactValues(body)
		if invalid != nil {
			if len(got.rejected) == 0 && !hasTrailingComma(body) {
				t.Fatalf("nothing of %q is rejected, though %v", body, invalid)
			}
			return
		}
		if want, ok := objectsAndElements(values); ok && (!slices.Equal(got.events, want) || len(got.rejected) > 0) {
			t.Fatalf("%q gives %q and rejects %q, want %q", body, got.events, got.rejections(), want)
		}
	}
}

// hasTrailingComma finds the one fault that is let pass, since it hides nothing.
func hasTrailingComma(body []byte) bool {
	return bytes.Contains(bytes.Join(bytes.Fields(body), nil), []byte(",]"))
}

// objectsAndElements gives the events of top-level values, unless one is a scalar.
func objectsAndElements(values []string) (events []string, ok bool) {
	for _, value := range values {
		var elements []json.RawMessage
		switch {
		case value[0] == '{':
			events = append(events, value)
		case value[0] == '[' && json.Unmarshal([]byte(value), &elements) == nil:
			for _, element := range elements {
				events = append(events, string(element))
			}
		default:
			return nil, false
		}
	}
	return events, true
}

func FuzzCSV(f *testing.F) {
	for _, seed := range []string{"1,2,3\n4,5,6\n7,8,9\n", "\"x\"\"\",\"a\nb\",\r\n", "title\n\na;b\n1;2", "#Fields: a b\n1\t[x y]", "sep=|\n\"a|b"} {
		f.Add([]byte(seed))
	}
	f.Fuzz(csvCheck(f))
}

// csvCheck wants valid JSON from any text, and the same rows from what encoding/csv accepts.
func csvCheck(tb testing.TB) func(*testing.T, []byte) {
	guessing := newDecoder(tb, `{"payload-mode":"csv","csv":{"null-value":""},"max-record-size":64}`)
	commas := newDecoder(tb, `{"csv":{"delimiter":","}}`)
	return func(t *testing.T, body []byte) {
		got, _ := readBothWays(t, guessing, body)
		for _, rejection := range got.rejected {
			if rejection.Reason == "invalid JSON" {
				t.Fatalf("a row became %q", rejection.Text)
			}
		}

		// encoding/csv drops the carriage returns in quoted fields.
		reader := csv.NewReader(bytes.NewReader(body))
		reader.FieldsPerRecord = 3
		rows, err := reader.ReadAll()
		if err != nil || !utf8.Valid(body) || bytes.ContainsAny(body, "\r\x00") {
			return
		}
		stored := io.MultiReader(strings.NewReader("a,b,c\n"), bytes.NewReader(body))
		got = new(result)
		if err := commas.Decode(t.Context(), "a.csv", stored, got); err != nil {
			t.Fatal(err)
		}
		for i, event := range got.events {
			var members map[string]string
			must(0, json.Unmarshal([]byte(event), &members))
			got.events[i] = string(must(json.Marshal(members)))
		}
		if want := csvAsJSON(rows); !slices.Equal(got.events, want) || len(got.rejected) > 0 {
			t.Fatalf("%q gives %q and rejects %q, want %q", body, got.events, got.rejections(), want)
		}
	}
}
