package wasm_test

import (
	"fmt"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/bucketline/bucketline/internal/corpus"
	"github.com/bucketline/bucketline/internal/e2e"
	"github.com/bucketline/bucketline/internal/testbed"
)

func TestABadModuleFailsItsObjectAlone(t *testing.T) {
	for _, c := range []struct{ how, options, cause string }{
		{"loop", "timeout: 3s", "ran past its timeout of 3s"},
		{"sleep", "timeout: 3s", "ran past its timeout of 3s"},
		{"recurse", "memory: 32 MiB", "ran out of its memory of 32 MiB"},
		{"hoard", "memory: 32 MiB", "ran out of its memory of 32 MiB"},
		{"trap", "", "trapped (unreachable)"},
		{"panic", "", "exited with status 2: panic: cannot go on"},
		{"flood", "max-expansion: 2", "flooded its output"},
		{"exit", "", "exited with status 3: this is poison"},
		{"quit", "", "ended before it had read all its input"},
	} {
		for _, role := range roles {
			if c.how == "quit" && role == "input" || c.how == "sleep" && role != "action" {
				continue
			}
			t.Run(c.how+" as "+role, func(t *testing.T) {
				t.Parallel()
				s := newScene(t)
				ids := append(s.put("a", 100), s.put("c", 100)...)
				s.putPoisoned("b", 8000, 500) // The output has had some batches by then.
				job := s.jobWith(role, fmt.Sprintf("module: %q, args: [%s], %s", moody(t), c.how, c.options))
				summary := s.Run("run", job, "--json").Expect(1, "moody.wasm "+c.cause).Summary()
				if summary.Objects.Failed != 1 || summary.Objects.Read != 2 || summary.Events.In != 200 {
					t.Errorf("the summary is %+v", summary)
				}
				e2e.ExpectDelivered(t, s.out, "", ids)
				if listed := s.Run("failures", "test").Expect(0).Stdout; !strings.Contains(listed, c.cause) {
					t.Errorf("failures lists %s", listed)
				}
			})
		}
	}
}

// A large body streams to its upload, which must not be completed.
func TestAnOutputModuleThatFailsLateLeavesNothing(t *testing.T) {
	for name, output := range map[string]string{
		"merged":       "preprocessors: [%s]",
		"by document":  "preprocessors: [%s, gzip], batch: {mode: document}",
		"small bodies": "preprocessors: [%s], batch: {mode: fixed, fixed-size: 7000}",
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newScene(t)
			ids := append(s.put("a", 40_000), s.put("c", 10)...)
			s.putPoisoned("b", 40_000, 10_000)
			job := s.job("", "", fmt.Sprintf(output, fmt.Sprintf("{wasm: {module: %q, args: [exit]}}", moody(t))))
			if summary := s.Run("run", job, "--json").Expect(1, "this is poison").Summary(); summary.Objects.Failed != 1 {
				t.Errorf("the summary is %+v", summary)
			}
			e2e.ExpectDelivered(t, s.out, "", ids)
		})
	}
}

func TestAnOutputModuleThatFailsLeavesNoUpload(t *testing.T) {
	t.Parallel()
	s, store := newScene(t), e2e.NewStore(t, testbed.S3(t))
	ids := s.put("a", 100)
	s.putPoisoned("b", 200_000, 0) // Parts have gone up by then.
	s.Run("run", s.Job("name: test\ninput: {file: {%s}}\noutput: {s3: {%s, object-name: {name: out}, preprocessors: [{wasm: {module: %q, args: [exit]}}]}}",
		s.in.Options(), store.Options(), moody(t))).Expect(1, "this is poison")
	e2e.ExpectDelivered(t, store, "", ids)
}

func TestObjectsThatFailAnOutputModuleOnlyTogetherAllFail(t *testing.T) {
	s := newScene(t)
	s.putPoisoned("a", 1, 1)
	s.putPoisoned("b", 1, 1)
	job := s.jobWith("output", fmt.Sprintf("module: %q, args: [second]", moody(t)))
	if summary := s.Run("run", job, "--json").Expect(1, "status 4").Summary(); summary.Objects.Failed != 2 {
		t.Errorf("the summary is %+v", summary)
	}
	e2e.ExpectDelivered(t, s.out, "", nil)
}

// These encoders write from goroutines of their own, and must hand the failure back.
func TestAModulesFailureComesBackThroughEachEncoder(t *testing.T) {
	logs := corpus.WebLogs(1, 0, 70_000) // enough to stream, once compressed
	for _, encoder := range []string{"gzip", "zstd", "parquet"} {
		s := newScene(t)
		s.in.Put("a", logs)
		s.File("trap.wasm", assemble("", 0x00)) // unreachable
		job := s.job("", "", "preprocessors: ["+encoder+", {wasm: {module: trap.wasm}}]")
		if summary := s.Run("run", job, "--json").Expect(1, "trapped").Summary(); summary.Objects.Failed != 1 {
			t.Errorf("%s: the summary is %+v", encoder, summary)
		}
		e2e.ExpectDelivered(t, s.out, "", nil)
	}
}

func TestABinaryCopyFailsAlone(t *testing.T) {
	step := fmt.Sprintf("preprocessors: [{wasm: {module: %q, args: [exit]}}]", moody(t))
	for _, sides := range [][2]string{{step, ""}, {"", step}} {
		s := newScene(t)
		ids := append(s.put("a", 40_000), s.put("c", 10)...)
		s.putPoisoned("b", 40_000, 10)
		s.Run("run", s.job("payload-mode: binary, "+sides[0], "", sides[1])).Expect(1, "this is poison")
		e2e.ExpectDelivered(t, s.out, "", ids)
	}
}

// assemble makes a module with a page of memory, a table, and _start with this body.
// No section may reach 128 bytes.
func assemble(imports string, body ...byte) string {
	section := func(id byte, content string) string { return string([]byte{id, byte(len(content))}) + content }
	start := "\x00"
	if strings.HasSuffix(imports, "\x00\x00") { // a function, which comes first
		start = "\x01"
	}
	if imports != "" {
		imports = section(2, "\x01"+imports)
	}
	return "\x00asm\x01\x00\x00\x00" + section(1, "\x01\x60\x00\x00") + imports + section(3, "\x01\x00") +
		section(4, "\x01\x70\x00\x01") + section(5, "\x01\x00\x01") + section(7, "\x02\x06memory\x02\x00\x06_start\x00"+start) +
		section(10, string(slices.Concat([]byte{1, byte(len(body) + 2), 0}, body, []byte{0x0b})))
}

func TestWhatIsNotLinearMemoryIsBoundedToo(t *testing.T) {
	modules := map[string]string{"trapped (stack overflow)": assemble("", 0x10, 0)} // call 0

	// The race detector needs more addresses than the bound leaves.
	if runtime.GOOS == "linux" && !testbed.Racing() {
		// ref.null func, i32.const 2^30, table.grow, drop
		modules["took too much memory for its tables"] = assemble("", 0xd0, 0x70, 0x41, 0x80, 0x80, 0x80, 0x80, 0x04, 0xfc, 0x0f, 0, 0x1a)
	}
	for cause, code := range modules {
		s := newScene(t)
		s.put("a", 1)
		s.File("tiny.wasm", code)
		if summary := s.Run("run", s.jobWith("input", "module: tiny.wasm"), "--json").Expect(1, cause).Summary(); summary.Objects.Failed != 1 {
			t.Errorf("the summary is %+v", summary)
		}
	}
}

func TestValidateRefuses(t *testing.T) {
	t.Parallel()
	sound := assemble("")
	for complaint, code := range map[string]string{
		"is not a WebAssembly module":              "#!/bin/sh\n",
		"is not a valid module":                    sound[:len(sound)-2],
		"is a component":                           "\x00asm\x0d\x00\x01\x00",
		"exports neither":                          strings.Replace(sound, "_start", "_other", 1),
		"does not export its memory":               strings.Replace(sound, "memory", "memoir", 1),
		"imports env.fetch":                        assemble("\x03env\x05fetch\x00\x00"),
		"imports wasi_snapshot_preview1.sock_open": assemble("\x16wasi_snapshot_preview1\x09sock_open\x00\x00"),
		"cannot be linked to wasi_snapshot_preview1, which is all that a module gets: import func": assemble("\x16wasi_snapshot_preview1\x07fd_read\x00\x00"),
		"cannot be linked": assemble("\x03env\x05limit\x03\x7f\x00"),
	} {
		for _, role := range roles {
			s := newScene(t)
			s.File("bad.wasm", code)
			s.Run("validate", s.jobWith(role, "module: bad.wasm")).Expect(2, "job.yaml:", "bad.wasm "+complaint)
		}
	}

	s := newScene(t)
	s.File("sound.wasm", sound)
	s.Run("validate", s.jobWith("action", "module: sound.wasm")).Expect(0)
	s.Run("validate", s.jobWith("action", "module: absent.wasm")).Expect(2, "there is no file")
	s.Run("validate", s.jobWith("action", fmt.Sprintf("module: %q, memory: 1 MiB", moody(t)))).Expect(2, "to start, which is more than its memory of 1 MiB")
	buildGo(t, "judge", filepath.Join(s.Dir, "command.wasm"))
	s.Run("validate", s.jobWith("action", "module: command.wasm")).Expect(2, "must be built with -buildmode=c-shared")
}
