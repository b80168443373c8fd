// Package e2e runs the built binary as a user would, and reads back what it wrote.
//
//	home, store := e2e.NewHome(t), e2e.NewStore(t, server)
//	ids := store.Fill("in/", 3, 100)
//	job := home.Job("name: copy\ninput: {s3: {%s, object-names: [in/]}}\noutput: {s3: {%[1]s, object-name: {name: out}}}", store.Options())
//	home.Run("run", job, "--json").Expect(0)
//	e2e.ExpectDelivered(t, store, "out/", ids)
package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/bucketline/bucketline/host/run"
)

// patience is how long anything may take on a loaded machine.
const patience = 2 * time.Minute

// A Home is a working folder and a state folder that commands share.
type Home struct {
	Dir, State string
	// Env is added to each command's environment, as "BUCKETLINE_NATS=" + url.
	Env []string
	t   testing.TB
}

// NewHome makes an empty home for the length of a test.
func NewHome(t testing.TB) *Home { return &Home{Dir: t.TempDir(), State: t.TempDir(), t: t} }

// Job writes job.yaml as [fmt.Sprintf] would, and returns its path.
func (h *Home) Job(format string, args ...any) string {
	return h.File("job.yaml", fmt.Sprintf(format, args...))
}

// File writes a file in the working folder, and returns its path.
func (h *Home) File(name, text string) string {
	Folder{Path: h.Dir, t: h.t}.Put(name, []byte(text))
	return filepath.Join(h.Dir, name)
}

// Run runs bucketline to its end.
func (h *Home) Run(args ...string) Result {
	h.t.Helper()
	return h.Start(args...).Wait()
}

// A Result is a command that has ended.
type Result struct {
	// Code is -1 after a signal.
	Code           int
	Stdout, Stderr string
	t              testing.TB
}

// Expect ends the test unless the command had that exit code and said each text on stderr.
func (r Result) Expect(code int, texts ...string) Result {
	r.t.Helper()
	if r.Code != code {
		r.t.Fatalf("exit code %d, want %d\n%s", r.Code, code, r.Stderr)
	}
	for _, text := range texts {
		if !strings.Contains(r.Stderr, text) {
			r.t.Fatalf("stderr lacks %q\n%s", text, r.Stderr)
		}
	}
	return r
}

// Summary is the last summary of a command that was given --json. Its counts must add up.
func (r Result) Summary() (s run.Summary) {
	r.t.Helper()
	for line := range strings.Lines(r.Stderr) {
		var found run.Summary
		if json.Unmarshal([]byte(line), &found) == nil && found.Objects.Skipped != nil {
			s = found
		}
	}
	if s.Objects.Skipped == nil {
		r.t.Fatalf("no JSON summary\n%s", r.Stderr)
	}
	objects := s.Objects.Read + s.Objects.Failed + s.Objects.Pending
	for _, skipped := range s.Objects.Skipped {
		objects += skipped
	}
	if e := s.Events; objects != s.Objects.Listed || e.In+e.Added != e.Dropped+e.Rejected+e.Written {
		r.t.Errorf("the summary does not add up: %+v", s)
	}
	return s
}

// Await waits for a condition, and ends the test if it does not come.
func Await(t testing.TB, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(patience); !holds(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("waited %s for %s", patience, what)
		}
	}
}

// Must ends the test at an error.
func Must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func mustWrite(t testing.TB, path string, data []byte) {
	t.Helper()
	Must(t, os.MkdirAll(filepath.Dir(path), 0o700))
	Must(t, os.WriteFile(path, data, 0o600))
}
