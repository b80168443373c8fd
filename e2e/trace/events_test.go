package trace_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/bucketline/bucketline/host/trace"
	"github.com/bucketline/bucketline/internal/e2e"
)

func TestChangesAreMarkedByPath(t *testing.T) {
	s := newScene(t)
	s.in.Put("a", []byte(`{"big":12345678901234567890,"user":{"email":"a@b","odd.name":"7"},"tags":["x","y"],"esc":"\u00e9"}`))
	r := s.trace(0, s.job("", `{remove: {fields: [user.email]}}, {convert: {fields: {'user["odd.name"]': int}}},
  {mask: {fields: 'tags[1]'}}, {add: {output-fields: {env: '{{env}}'}}}`, ""), "--set", "env=prod")

	var changes []trace.Change
	for _, step := range r.samples[0].Steps {
		changes = append(changes, step.Changes...)
	}
	masked := changes[2].After
	expect(t, "changes", changes, []trace.Change{
		{Path: "user.email", Kind: trace.Removed, Before: `"a@b"`},
		{Path: `user["odd.name"]`, Kind: trace.Replaced, Before: `"7"`, After: `7`},
		{Path: "tags[1]", Kind: trace.Replaced, Before: `"y"`, After: masked},
		{Path: "env", Kind: trace.Added, After: `"prod"`},
	})
	expect(t, "the event", last(r.samples[0]).Event, `{"big":12345678901234567890,"user":{"odd.name":7},"tags":["x",`+masked+`],"esc":"\u00e9","env":"prod"}`)
}

func TestItLooksPastWhatAFilterDrops(t *testing.T) {
	s := newScene(t)
	for i := range 3 {
		text, _ := e2e.Events(fmt.Sprint(i), 10_000)
		s.in.Put(fmt.Sprint(i), text)
	}
	job := s.job("", `{filter: {condition: 'n == 9999 && app != absent'}}`, "")
	r := s.trace(0, job, "--limit", "2", "--search", "2m")
	expect(t, "ways", r.ways(), []string{
		"line 1: read dropped", "line 2: read dropped", "line 10000: read unchanged written", "line 10000: read unchanged written",
	})
	expect(t, "what the condition read", last(r.samples[1]).Values, []trace.Value{{Path: "n", JSON: "1"}, {Path: "app", JSON: `"app-1"`}, {Path: "absent"}})
	expect(t, "the filter", r.Steps[1], trace.Tally{Place: trace.Place{Index: 1, Name: "filter"}, In: 20_000, Out: 2, Dropped: 19_998})
	expect(t, "the ending", r.Ended, trace.Enough)

	r = s.trace(0, job, "--search", "1ns")
	expect(t, "the ending without time", r.Ended, trace.TimedOut)
}

func TestEachMishapIsShownWithItsReason(t *testing.T) {
	s := newScene(t)
	s.in.Put("a", []byte(`{"to":"a","soft":"1","hard":"1","list":[1]} 
{"broken
{"to":"a","soft":"x","hard":"1","list":[1]}
{"to":"a","soft":"1","hard":"x","list":[1]}
{"to":"a","soft":"1","hard":"1","list":[]}
{"to":"nowhere","soft":"1","hard":"1","list":[1]}
{"to":"..","soft":"1","hard":"1","list":[1]}
`))
	r := s.trace(0, "--limit", "1", s.job("", `{convert: {fields: {soft: int}, on-error: keep}}, {convert: {fields: {hard: int}}}, {expand: {input-field: list}}`,
		`object-name: {name: '${to}/x'}, condition: 'to != "nowhere"'`))
	expect(t, "ways", r.ways(), []string{
		"line 1: read changed changed changed written", "line 2: rejected", "line 3: read kept changed changed written", "line 4: read changed rejected",
		"line 5: read changed changed dropped", "line 6: read changed changed changed dropped", "line 7: read changed changed changed rejected",
	})
	for i, words := range map[int]string{1: "JSON", 3: "hard is a string", 4: "list is empty", 5: "no output's condition", 6: `".."`} {
		if reason := last(r.samples[i]).Reason; !strings.Contains(reason, words) {
			t.Errorf("the reason of %s is %q, without %q", r.samples[i].Position, reason, words)
		}
	}
}

func (s scene) build(module string, args ...string) {
	build := exec.Command("go", append([]string{"build", "-buildvcs=false", "-o", filepath.Join(s.Dir, module)}, args...)...)
	build.Env = append(os.Environ(), "GOOS=wasip1", "GOARCH=wasm")
	if output, err := build.CombinedOutput(); err != nil {
		s.t.Fatalf("%v\n%s", err, output)
	}
}

// A trace and a run of one job on random events must agree on every count, event and key.
func TestItAgreesWithARun(t *testing.T) {
	s := newScene(t)
	s.build("judge.wasm", "-buildmode=c-shared", "../wasm/testdata/judge")
	s.build("sieve.wasm", "./testdata/sieve")
	s.Env = []string{"XDG_CACHE_HOME=" + t.TempDir()}

	dice := rand.New(rand.NewPCG(7, 0))
	pick := func(choices ...string) string { return choices[dice.IntN(len(choices))] }
	for _, name := range []string{"a", "b"} {
		var text []byte
		for i := range 200 {
			text = fmt.Appendf(text, `{"id":"%s%d","do":%q,"skip":%s,"n":%q,"list":%s,"day":"2026-01-0%s"}%s`, name, i, pick("keep", "drop", "reject", "split"),
				pick("true", "false", "false"), pick("1", "2", "3", "x"), pick("[]", "[1]", "[1,2]"), pick("1", "2"), pick("\n", "\n", ""))
		}
		s.in.Put(name, text)
	}
	job := s.job("object-name-field: from", `{expand: {input-field: list}}, {convert: {fields: {n: int}}}, {filter: {condition: n != 3}},
  {wasm: {module: judge.wasm, condition: '!skip'}}, {wasm: {module: sieve.wasm}}, {add: {output-fields: {day: none}, condition: day == nil}}`, `object-name: {name: '${day}'}`)

	r := s.trace(0, job, "--limit", "1000", "--search", "2m")
	expect(t, "what the trace wrote", len(s.out.Objects("")), 0)
	var traced, written []string
	for _, sample := range r.samples {
		if sample.Fate != trace.Written {
			continue
		}
		folder, _, _ := strings.Cut(strings.TrimPrefix(sample.Destinations[0].URL, "file://"+s.out.Path+"/"), "{guid}")
		traced = append(traced, folder+last(sample).Event)
		id := strings.TrimSuffix(strings.Split(last(sample).Event, `"`)[3], "+")
		if first := sample.Steps[0]; first.Effect == trace.Read && !strings.HasPrefix(first.Event, `{"id":"`+id+`"`) {
			t.Errorf("%s is traced back to %s", id, sample.Steps[0].Event)
		}
	}
	ran := s.Run("run", job, "--json").Expect(1).Summary().Events
	for key, object := range s.out.Objects("") {
		for line := range strings.Lines(string(object)) {
			written = append(written, key[:strings.LastIndex(key, "/")+1]+strings.TrimSpace(line))
		}
	}
	expect(t, "events and their folders", slices.Sorted(slices.Values(traced)), slices.Sorted(slices.Values(written)))

	var dropped, rejected int64
	for _, tally := range r.Steps {
		dropped, rejected = dropped+tally.Dropped, rejected+tally.Rejected
	}
	expect(t, "in, dropped, rejected and written", []int64{r.Steps[0].In, dropped, rejected, r.Steps[len(r.Steps)-1].Out}, []int64{ran.In, ran.Dropped, ran.Rejected, ran.Written})
	for _, effect := range []trace.Effect{trace.Split, trace.Made, trace.Skipped} {
		if !strings.Contains(strings.Join(r.ways(), " "), string(effect)) {
			t.Errorf("no step has the effect %s", effect)
		}
	}
}

func TestTextIsHarmlessAndHoldsNoSecret(t *testing.T) {
	s := newScene(t)
	s.Env = []string{"BUCKETLINE_SECRET_KEY=hunter2"}
	// The last secret lies across the place where a long value is cut.
	s.in.Put("red\x1b[31m\nhunter2", []byte(`{"a":"hunter2","hunter2":"`+"\u202e\u009b"+`","long":"`+strings.Repeat("x", 1018)+"hunter2\"}\n{\x1b[2J\a hunter2\n"))
	job := s.job("payload-mode: json", `{mask: {fields: a, hmac-key: '${secret|key}'}}, {keep: {fields: [a]}}`, "")
	for _, format := range []string{"--json=true", "--json=false"} {
		result := s.Run("trace", job, format).Expect(0)
		if shown := result.Stdout + result.Stderr; strings.Contains(shown, "hunte") || strings.ContainsAny(shown, "\x1b\a\u202e\u009b") || !strings.Contains(shown, "[secret]") {
			t.Errorf("%s shows %q", format, shown)
		}
	}
}
