package wasm_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/bucketline/bucketline/internal/e2e"
)

func needsProc(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("children are found in /proc")
	}
}

func TestAKilledProcessLosesAndRepeatsNothing(t *testing.T) {
	needsProc(t)
	for _, role := range roles {
		t.Run(role, func(t *testing.T) {
			t.Parallel()
			s := newScene(t)
			ids := append(s.put("a", 5000), s.putPoisoned("b", 40_000, 5000)...)
			run := s.Start("run", s.jobWith(role, fmt.Sprintf("module: %q, args: [pause]", moody(t))), "--json")
			run.AwaitStderr("pausing")
			run.KillChildren("serve-wasm")
			result := run.Wait().Expect(0)
			if calls := strings.Count(result.Stderr, "pausing"); calls != 2 {
				t.Errorf("the module got the event %d times, want once before the kill and once after", calls)
			}
			if events := result.Summary().Events; events.In != int64(len(ids)) {
				t.Errorf("the summary counts %+v", events)
			}
			e2e.ExpectDelivered(t, s.out, "", ids)
		})
	}
}

// A batch goes to another process, so not even an output that cannot stage sees it twice.
func TestAKilledActionRepeatsNothingOnStdout(t *testing.T) {
	needsProc(t)
	t.Parallel()
	s := newScene(t)
	ids := s.putPoisoned("a", 40_000, 100)
	run := s.Start("run", s.Job("name: test\ninput: {file: {%s}}\nactions: [{wasm: {module: %q, args: [pause]}}]\noutput: print", s.in.Options(), moody(t)))
	run.AwaitStderr("pausing")
	if run.KillChildren("serve-wasm") == 0 {
		t.Fatal("there was no process to kill")
	}
	s.out.Put("stdout", []byte(run.Wait().Expect(0).Stdout))
	e2e.ExpectDelivered(t, s.out, "", ids)
}

func TestASpinningModuleDiesWithTheHost(t *testing.T) {
	needsProc(t)
	s := newScene(t)
	s.putPoisoned("a", 0, 0)
	run := s.Start("run", s.jobWith("action", fmt.Sprintf("module: %q, args: [loop], timeout: 1h", moody(t))))
	run.AwaitStderr("spinning")
	children := run.Children("serve-wasm")
	if len(children) == 0 {
		t.Fatal("the module has no process of its own")
	}
	run.Kill()
	for _, pid := range children {
		e2e.Await(t, "the child to die", func() bool {
			command, _ := os.ReadFile(fmt.Sprintf("/proc/%d/cmdline", pid)) // A zombie has none.
			return len(command) == 0
		})
	}
}

func TestADeployedModuleTravelsAndRestsBetweenRuns(t *testing.T) {
	needsProc(t)
	t.Parallel()
	s := newScene(t)
	worker := s.Start("serve", "--http", "127.0.0.1:0")
	worker.AwaitStderr("serving on")
	code, err := os.ReadFile(moody(t))
	e2e.Must(t, err)
	module := s.File("copy.wasm", string(code))
	step := "{wasm: {module: copy.wasm, args: [drop]}}"
	s.Run("deploy", s.job("preprocessors: ["+step+"]", step, "preprocessors: ["+step+"]")).Expect(0)
	e2e.Must(t, os.Remove(module))

	var ids []string
	for _, name := range []string{"a", "b"} {
		ids = append(ids, s.putPoisoned(name, 100, 0)[:100]...)
		s.Run("trigger", "test", "--wait").Expect(0)
		e2e.ExpectDelivered(t, s.out, "", ids)
		e2e.Await(t, "the modules' processes to end", func() bool { return len(worker.Children("serve-wasm")) == 0 })
	}
}

func TestAModuleGetsAClockAndRandomnessButNothingOfTheHost(t *testing.T) {
	s := newScene(t)
	s.putPoisoned("a", 0, 0)
	s.putPoisoned("b", 0, 0)
	before := time.Now().Unix()
	s.Run("run", s.jobWith("action", fmt.Sprintf("module: %q, args: [look], config: {depth: 1.50}", moody(t)))).Expect(0)
	randoms := map[string]bool{}
	for _, event := range s.written(t) {
		var seen struct {
			Files             bool
			Variables, Random string
			Unix              int64
		}
		e2e.Must(t, json.Unmarshal([]byte(event), &seen))
		randoms[seen.Random] = true
		if seen.Files || seen.Unix < before || seen.Unix > time.Now().Unix() || seen.Variables != `[BUCKETLINE_ROLE=action BUCKETLINE_CONFIG={"depth":1.50}]` {
			t.Errorf("the module saw %s", event)
		}
	}
	if len(randoms) != 2 {
		t.Errorf("two instances drew %v", randoms)
	}
}

func TestStderrReachesTheLogBounded(t *testing.T) {
	s := newScene(t)
	s.putPoisoned("noisy.jsonl", 1, 1)
	log := s.Run("run", s.jobWith("input", fmt.Sprintf("module: %q, args: [chatter]", moody(t)))).
		Expect(0, "noisy.jsonl: moody.wasm: remark 0", "further lines are left out").Stderr
	if lines := strings.Count(log, "remark"); lines != 20 || strings.Contains(log, "\x1b") {
		t.Errorf("the log has %d remarks:\n%q", lines, log)
	}
}

func TestTheCacheIsUsedMendedAndPruned(t *testing.T) {
	needsProc(t) // Only there does XDG_CACHE_HOME place the cache.
	s, cache := newScene(t), t.TempDir()
	s.Env = []string{"XDG_CACHE_HOME=" + cache}
	stale, longAgo := filepath.Join(cache, "bucketline", "wasm", "stale"), time.Now().AddDate(0, -2, 0)
	e2e.Must(t, os.MkdirAll(stale, 0o700))
	e2e.Must(t, os.Chtimes(stale, longAgo, longAgo))
	s.File("tiny.wasm", assemble(""))
	job := s.jobWith("input", "module: tiny.wasm")
	entry := func() (string, os.FileInfo) {
		s.Run("validate", job).Expect(0)
		files, _ := filepath.Glob(cache + "/bucketline/wasm/*/*/*")
		if len(files) != 1 {
			t.Fatalf("the cache holds %q", files)
		}
		info, err := os.Stat(files[0])
		e2e.Must(t, err)
		return files[0], info
	}
	path, first := entry()
	if _, second := entry(); !os.SameFile(first, second) {
		t.Error("the module was compiled again")
	}
	if _, err := os.Stat(stale); err == nil {
		t.Error("an unused entry was kept")
	}

	e2e.Must(t, os.Truncate(path, first.Size()/2))
	s.Run("validate", job).Expect(0)
	if _, mended := entry(); mended.Size() != first.Size() {
		t.Error("a damaged entry was kept")
	}
	s.Env = []string{"XDG_CACHE_HOME=" + s.File("not-a-folder", "")}
	s.Run("validate", job).Expect(0)
}
