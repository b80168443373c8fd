// Package wasm_test runs WebAssembly modules through the built binary.
package wasm_test

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/bucketline/bucketline/internal/e2e"
	"github.com/bucketline/bucketline/internal/testbed"
)

// shared holds the test modules and the cache of their compiled code.
var shared string

func TestMain(m *testing.M) {
	var err error
	if shared, err = os.MkdirTemp("", "bucketline-wasm-"); err != nil {
		panic(err)
	}
	defer os.RemoveAll(shared)
	m.Run()
}

var (
	moody = testModule("moody")
	judge = testModule("judge", "-buildmode=c-shared")
)

// testModule builds a module of testdata when it is first needed. It also has it
// compiled, which parallel tests would otherwise each do.
func testModule(name string, flags ...string) func(*testing.T) string {
	var once sync.Once
	return func(t *testing.T) string {
		path := filepath.Join(shared, name+".wasm")
		once.Do(func() {
			buildGo(t, name, path, flags...)
			newScene(t).Run("wasm", "test", path, os.DevNull).Expect(0)
		})
		return path
	}
}

func buildGo(t *testing.T, name, path string, flags ...string) {
	t.Helper()
	cmd := exec.Command("go", append(append([]string{"build", "-buildvcs=false", "-o", path}, flags...), "./testdata/"+name)...)
	cmd.Env = append(os.Environ(), "GOOS=wasip1", "GOARCH=wasm")
	if output, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
}

// tools is the folder of cargo and zig. Without it, the test is skipped.
func tools(t *testing.T) string {
	dir := os.Getenv(testbed.WASMTools)
	if dir == "" {
		t.Skipf("set %s to what tools/wasm-toolchains prints", testbed.WASMTools)
	}
	return dir
}

func example(t *testing.T, name string) string {
	t.Helper()
	dir := ""
	if !strings.HasSuffix(name, "-go") {
		dir = tools(t)
	}
	path, err := testbed.Example(name, dir)
	e2e.Must(t, err)
	return path
}

// A scene is a job from one folder to another.
type scene struct {
	*e2e.Home
	in, out, dead e2e.Folder
}

func newScene(t *testing.T) scene {
	s := scene{e2e.NewHome(t), e2e.NewFolder(t), e2e.NewFolder(t), e2e.NewFolder(t)}
	s.Env = []string{"XDG_CACHE_HOME=" + shared}
	return s
}

// job takes more options for the input, the actions, and more options for the output.
func (s scene) job(input, actions, output string) string {
	return s.Job(`name: test
input: {file: {%s, retry: {interval: 10ms}, %s}}
actions: [%s]
output: {file: {%s, object-name: {name: out}, %s}}
dead-letter: {file: {%s, object-name: {name: dead}}}`, s.in.Options(), input, actions, s.out.Options(), output, s.dead.Options())
}

var roles = []string{"input", "action", "output"}

// jobWith puts one module in a role.
func (s scene) jobWith(role, options string) string {
	step := "{wasm: {" + options + "}}"
	switch role {
	case "input":
		return s.job("preprocessors: [auto, "+step+"]", "", "")
	case "action":
		return s.job("", step, "")
	default:
		return s.job("", "", "preprocessors: ["+step+", gzip]")
	}
}

// put stores an object of sound events, and returns their ids.
func (s scene) put(name string, events int) []string {
	text, ids := e2e.Events(name, events)
	s.in.Put(name, text)
	return ids
}

// putPoisoned stores an object with the event "poison" between sound ones, and returns all ids.
func (s scene) putPoisoned(name string, before, after int) []string {
	head, first := e2e.Events(name+"-head", before)
	tail, last := e2e.Events(name+"-tail", after)
	s.in.Put(name, fmt.Appendf(head, "{\"id\":\"poison\"}\n%s", tail))
	return append(append(first, "poison"), last...)
}

// written gives the output's events, in order if there is one object.
func (s scene) written(t *testing.T) (events []string) {
	t.Helper()
	for _, object := range s.out.Objects("") {
		all, err := e2e.Decode(object)
		e2e.Must(t, err)
		for _, event := range all {
			events = append(events, string(event))
		}
	}
	return events
}

type letter struct{ Object, Position, Reason, Event string }

func (s scene) letters(t *testing.T) (letters []letter) {
	t.Helper()
	for _, object := range s.dead.Objects("") {
		for line := range strings.Lines(string(object)) {
			var l letter
			e2e.Must(t, json.Unmarshal([]byte(line), &l))
			l.Object = filepath.Base(l.Object)
			letters = append(letters, l)
		}
	}
	return letters
}
