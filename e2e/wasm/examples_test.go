package wasm_test

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/bucketline/bucketline/internal/corpus"
	"github.com/bucketline/bucketline/internal/e2e"
	"github.com/bucketline/bucketline/internal/testbed"
)

func TestMasks(t *testing.T) {
	cases := [][2]string{
		{`write to ana.b+x@mail.example.com.`, `write to [\"x\"].`},
		{`to:\nana@example.com\t10.1.2.3`, `to:\n[\"x\"]\t[\"x\"]`},
		{`jos\u00e9@example.com, josé@example.com`, `[\"x\"], [\"x\"]`},
		{`\u002010.1.2.3:80 C:\\10.1.2.3`, `\u0020[\"x\"]:80 C:\\[\"x\"]`},
		{`10.1.2.3@example.com`, `[\"x\"]@example.com`},
		{`Chrome/131.0.0.0 605.1.15 1.2.3.256 @home a@b 1.5`, `Chrome/131.0.0.0 605.1.15 1.2.3.256 @home a@b 1.5`},
	}
	var input strings.Builder
	var want []string
	for _, c := range cases {
		fmt.Fprintf(&input, `{"text":"%s","n":1.50}`+"\n", c[0])
		want = append(want, `{"text":"`+c[1]+`","n":1.50}`)
	}
	for id := range 3000 {
		e := corpus.NewWebLog(1, id)
		input.Write(append(e.AppendJSON(nil), '\n'))
		e.User.Email, e.User.IP = `["x"]`, `["x"]`
		want = append(want, string(e.AppendJSON(nil)))
	}
	for _, name := range []string{"mask-go", "mask-rust"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			module := example(t, name)
			for _, role := range roles {
				s := newScene(t)
				s.in.Put("a", []byte(input.String()))
				s.Run("run", s.jobWith(role, fmt.Sprintf(`module: %q, config: '["x"]'`, module))).Expect(0)
				expect(t, role+": events", s.written(t), want)
			}
			s := newScene(t)
			s.Run("wasm", "test", module, s.File("a", "{}"), "--config", "7").Expect(1, "config: ")
		})
	}
}

func TestTheMasksAgreeAndKeepJSONWhole(t *testing.T) {
	rust := example(t, "mask-rust")
	pieces := []string{"@", ".", ".", "1", "25", "0", "a", "u", "é", " ", "-", `\n`, `\\`, `\"`, `\u0031`, "1.2.3.4", "b.c"}
	dice := rand.New(rand.NewPCG(7, 0))
	var input strings.Builder
	for range 20_000 {
		input.WriteString(`{"s":"`)
		for range dice.IntN(20) {
			input.WriteString(pieces[dice.IntN(len(pieces))])
		}
		input.WriteString("\"}\n")
	}
	s := newScene(t)
	file := s.File("a.jsonl", input.String())
	masked := func(module string) []string {
		return strings.Split(s.Run("wasm", "test", module, file).Expect(0, "20,000 written").Stdout, "\n")
	}
	expect(t, "lines", masked(rust), masked(example(t, "mask-go")))
}

func TestXML(t *testing.T) {
	t.Parallel()
	s := newScene(t)
	const order = `<order id="7"><item sku="a">2</item><item>3</item><note>fish &amp; chips</note></order>`
	s.in.Put("a.xml.gz", e2e.Gzip([]byte(`<?xml version="1.0"?><orders>`+order+`<order/></orders>`)))
	s.in.Put("cut.xml", []byte(`<orders>`+order+`<order>`))
	s.in.Put("text.xml", []byte(`no markup`))
	s.Run("run", s.jobWith("input", fmt.Sprintf("module: %q, config: {element: order}", example(t, "xml-go")))).
		Expect(1, "unexpected EOF", "holds no XML element")
	expect(t, "events", s.written(t), []string{`{"@id":"7","item":[{"#text":"2","@sku":"a"},"3"],"note":"fish & chips"}`, `{}`})
}

func TestGrep(t *testing.T) {
	module := example(t, "grep-c")
	for _, role := range roles {
		s := newScene(t)
		var want []string
		for n, id := range s.put("a", 40_000) {
			if n%3 == 1 {
				want = append(want, id)
			}
		}
		s.Run("run", "--json", s.jobWith(role, fmt.Sprintf("module: %q, args: [app-1]", module))).Expect(0).Summary()
		e2e.ExpectDelivered(t, s.out, "", want)
	}
}

// The commands that "wasm new" prints are run as they stand, and are those of the guide.
func TestANewModuleWorksAsItStands(t *testing.T) {
	for _, language := range []string{"go", "rust"} {
		t.Run(language, func(t *testing.T) {
			t.Parallel()
			binary, err := testbed.Binary()
			e2e.Must(t, err)
			s, path := newScene(t), filepath.Dir(binary)
			if language == "rust" {
				path += string(os.PathListSeparator) + tools(t)
			}
			commands := s.Run("wasm", "new", "tidy", "--language", language).Expect(0).Stdout
			guide, err := os.ReadFile("../../docs/wasm.md")
			if e2e.Must(t, err); !strings.Contains(string(guide), commands) {
				t.Errorf("the guide lacks\n%s", commands)
			}
			var stderr strings.Builder
			shell := testbed.Command(t.Context(), "sh", "-ec", strings.ReplaceAll(commands, "\nbucketline ", "\n"+s.Env[0]+" bucketline "))
			shell.Dir, shell.Stderr = s.Dir, &stderr
			shell.Env = append(shell.Env, testbed.SearchPath(path), "BUCKETLINE_STATE="+s.State, "GOPROXY=off")
			output, err := shell.Output()
			if err != nil || strings.Count(string(output), `"checked_by"`) != 4 || strings.Count(string(output), `"my-module"`) != 2 {
				t.Errorf("%v\n%s%s", err, output, &stderr)
			}
			s.Run("wasm", "new", "tidy").Expect(2, "tidy already exists")
			s.Run("wasm", "new", "../tidy").Expect(2, "is no name for a module")
		})
	}
}

func TestWASMTestShowsOutputSpeedAndMemory(t *testing.T) {
	s := newScene(t)
	file := s.File("a.jsonl", "{\"id\":\"a\"}\n{\"do\":\"reject\"}\n{\"do\":\"drop\"}\n")
	result := s.Run("wasm", "test", judge(t), file).Expect(1, "line 2: action 1 (wasm): not", "1 dropped, 1 rejected, 1 written", "/s on one core", "MiB of memory")
	if result.Stdout != "{\"id\":\"a\"}\n" {
		t.Errorf("stdout is %q", result.Stdout)
	}

	result = s.Run("wasm", "test", moody(t), s.File("b.txt", "one\npoison\n"), "--as", "input", "--arg", "drop", "--json").Expect(0)
	var report map[string]float64
	e2e.Must(t, json.Unmarshal([]byte(result.Stderr), &report))
	if result.Stdout != "one\n" || report["bytes-in"] != 11 || report["bytes-out"] != 4 || report["memory"] < 1<<20 {
		t.Errorf("got %q and %v", result.Stdout, report)
	}
	s.Run("wasm", "test", moody(t), "b.txt", "--arg", "hoard", "--memory", "16MiB").Expect(1, "ran out of its memory of 16 MiB")
	s.Run("wasm", "test", file, file).Expect(2, "is not a WebAssembly module")
	s.Run("wasm", "test", moody(t), file, "--as", "sink").Expect(2, "an action, an input or an output")
	s.Run("wasm", "test", moody(t), file, "--timeout", "0").Expect(2, "timeout")
}
