package wasm_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/bucketline/bucketline/internal/e2e"
)

func expect[T comparable](t *testing.T, what string, got, want []T) {
	t.Helper()
	for i := range max(len(got), len(want)) {
		if i >= min(len(got), len(want)) || got[i] != want[i] {
			t.Fatalf("%s differ from number %d on:\n got %+v\nwant %+v", what, i, got[i:min(i+2, len(got))], want[i:min(i+2, len(want))])
		}
	}
}

// Two modules in a chain, one behind a condition, are held against a model of them.
func TestEventsKeepTheirOrderAndRejectsTheirPlace(t *testing.T) {
	t.Parallel()
	reasons := map[string]string{
		"reject": "not\twanted", "panic": "panic: too much",
		"half": "the module wrote broken JSON", "array": "the module wrote an array, not an object",
	}
	dice := rand.New(rand.NewPCG(5, 0))
	var input strings.Builder
	var events []string
	var letters []letter
	for line := 1; line <= 12_000; line++ {
		do, skip := []string{"keep", "drop", "split", "reject", "panic", "half", "array"}[dice.IntN(7)*(dice.IntN(4)/3)], dice.IntN(5) == 0
		record := fmt.Sprintf(`{"id":"%d","do":%q,"skip":%t,"n":1.50,"extra":0}`, line, do, skip)
		input.WriteString(record + "\n")
		kept := fmt.Sprintf(`{"id":"%d","skip":%t,"n":1.50,"last":true}`, line, skip)
		switch {
		case skip || do == "keep":
			events = append(events, kept)
		case do == "split":
			events = append(events, kept, fmt.Sprintf(`{"id":"%d+","last":true}`, line))
		case do != "drop":
			letters = append(letters, letter{"a", fmt.Sprint("line ", line), "action 2 (wasm): " + reasons[do], record})
		}
	}
	s := newScene(t)
	s.in.Put("a", []byte(input.String()))
	s.Run("run", "--json", s.job("", fmt.Sprintf(`{remove: {fields: [extra]}}, {wasm: {module: %q, condition: "!skip"}},
  {remove: {fields: [do]}}, {wasm: {module: %[1]q}}, {add: {output-fields: {last: true}}}`, judge(t)), "")).Expect(1).Summary()

	expect(t, "events", s.written(t), events)
	got := s.letters(t)
	for i := range got {
		if strings.HasPrefix(got[i].Reason, "action 2 (wasm): "+reasons["half"]+": ") {
			got[i].Reason = "action 2 (wasm): " + reasons["half"]
		}
	}
	expect(t, "letters", got, letters)
}

func TestAPlainCommandsBrokenJSONRejectsItsEvent(t *testing.T) {
	for _, how := range []string{"garble", "garble-twice"} {
		s := newScene(t)
		ids := slices.Delete(s.putPoisoned("a", 40, 25), 40, 41)
		s.Run("run", "--json", s.jobWith("action", fmt.Sprintf("module: %q, args: [%s]", moody(t), how))).Expect(1, "broken JSON").Summary()
		e2e.ExpectDelivered(t, s.out, "", ids)
		if got := s.letters(t); len(got) != 1 || got[0].Position != "line 41" || got[0].Event != `{"id":"poison"}` {
			t.Errorf("%s: the letters are %+v", how, got)
		}
	}
}

func TestOnErrorKeepLetsTheEventOn(t *testing.T) {
	s := newScene(t)
	ids := s.putPoisoned("a", 3, 3)
	s.Run("run", s.jobWith("action", fmt.Sprintf("module: %q, args: [garble], on-error: keep", moody(t)))).Expect(0)
	e2e.ExpectDelivered(t, s.out, "", ids)
}

func TestLaterRejectsAreTracedThroughAModuleThatChangesTheCount(t *testing.T) {
	for how, want := range map[string][]string{
		"drop":   {"line 4"},
		"double": {"line 2 or later", "line 2 or later", "line 4"},
	} {
		s := newScene(t)
		s.in.Put("a", []byte("{\"skip\":true}\n{\"n\":1}\n{\"id\":\"poison\"}\n{\"n\":\"x\"}\n"))
		actions := fmt.Sprintf("{filter: {condition: skip != true}}, {wasm: {module: %q, args: [%s]}}, {convert: {fields: {n: int}}}", moody(t), how)
		s.Run("run", "--json", s.job("", actions, "")).Expect(1).Summary()
		var got []string
		for _, l := range s.letters(t) {
			got = append(got, l.Position)
		}
		expect(t, how+": positions", got, want)
	}
}

func TestExpandMayGiveAModuleManyBatchesOfOneEvent(t *testing.T) {
	s := newScene(t)
	var items, want []string
	padding := strings.Repeat("x", 1000)
	for i := range 4000 {
		items, want = append(items, fmt.Sprint(i)), append(want, fmt.Sprintf(`{"p":%q,"item":%d}`, padding, i))
	}
	s.in.Put("a", fmt.Appendf(nil, `{"p":%q,"item":[%s]}`, padding, strings.Join(items, ",")))
	s.Run("run", "--json", s.job("", fmt.Sprintf("{expand: {input-field: item}}, {wasm: {module: %q}}", moody(t)), "")).Expect(0).Summary()
	expect(t, "events", s.written(t), want)
}

func TestAKeptModuleIsReusedUntilItHasLeakedHalfItsMemory(t *testing.T) {
	s := newScene(t)
	s.in.Put("0", []byte(`{"do":"count"}`))
	s.in.Put("1", []byte(`{"do":"count"}`))
	for i := range 40 {
		s.in.Put(fmt.Sprint("leak-", i), []byte(`{"do":"leak"}`))
	}
	s.Run("run", s.jobWith("input", fmt.Sprintf("module: %q, memory: 32 MiB", judge(t)))).Expect(0)
	expect(t, "events", s.written(t)[:2], []string{`{"seen":1}`, `{"seen":2}`})
}

func TestEventsAsAPreprocessorDropsLinesAndFailsObjects(t *testing.T) {
	s := newScene(t)
	s.in.Put("a", []byte("{\"do\":\"drop\"}\n{\"id\":\"a\",\"do\":\"split\"}\n"))
	s.in.Put("b", []byte("{\"id\":\"b\"}\n{\"do\":\"panic\"}\n{}\n"))
	s.Run("run", s.jobWith("output", fmt.Sprintf("module: %q", judge(t)))).Expect(1, "line 2: panic: too much")
	e2e.ExpectDelivered(t, s.out, "", []string{"a", "a+"})
}

func TestAnInputModuleIsNotGivenACutStreamAsWhole(t *testing.T) {
	s := newScene(t)
	text, _ := e2e.Events("b", 20_000)
	packed := e2e.Gzip(text)
	s.in.Put("b.gz", packed[:len(packed)-100])
	ids := append(s.put("a", 10), s.put("c", 10)...)
	s.Run("run", s.jobWith("input", fmt.Sprintf("module: %q", moody(t)))).Expect(1, "the gzip stream ends early")
	e2e.ExpectDelivered(t, s.out, "", ids)
}
