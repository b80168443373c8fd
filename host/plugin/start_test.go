//go:build unix

package plugin

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/bucketline/bucketline/sdk"
)

func TestFailedStartSaysWhy(t *testing.T) {
	for name, c := range map[string]struct{ script, want string }{
		"crashes":         {"echo no licence file >&2; exit 3", `it ended before its handshake (exit status 3; it last said "no licence file")`},
		"is killed":       {"kill -KILL $$", "it ended before its handshake (signal: killed)"},
		"does nothing":    {"", "it ended before its handshake (exit status 0)"},
		"leaves a child":  {"sleep 600 & exit 1", "it ended before its handshake (exit status 1)"},
		"prints":          {"echo Welcome!; " + serveActor, `it printed "Welcome!" before its handshake`},
		"prints and ends": {"printf usage", `it printed "usage" before its handshake`},
		"is newer":        {"echo '1|2|unix|/none|grpc'; sleep 600", "it speaks protocol 2 and this bucketline speaks protocol 1; upgrade bucketline"},
		"is older":        {"echo '1|0|unix|/none|grpc'; sleep 600", "it speaks protocol 0 and this bucketline speaks protocol 1; upgrade the plugin"},
		"never listens":   {`echo "1|1|unix|$PLUGIN_UNIX_SOCKET_DIR/none|grpc"; sleep 600`, "it did not answer Describe"},
		"has no role":     {strings.Replace(serveActor, "as-plugin", "as-empty-plugin", 1), "it is neither an input nor an output"},
	} {
		t.Run(name, func(t *testing.T) {
			s := newStage(t, c.script)
			scratch := shortTempDir(t)
			t.Setenv("TMPDIR", scratch)
			_, err := s.Describe(t.Context(), "actor")
			wantError(t, err, "plugin actor ("+s.path+")", c.want)
			if left := must(os.ReadDir(scratch)); len(left) > 0 {
				t.Errorf("left behind: %v", left)
			}
		})
	}
}

// shortTempDir leaves room for a socket's name, which the test's own may not.
func shortTempDir(t *testing.T) string {
	dir := must(os.MkdirTemp("", "")) //nolint:usetesting // see above
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	return dir
}

func TestHandshakeOverTCPIsRefused(t *testing.T) {
	wantError(t, checkHandshake("1|1|tcp|127.0.0.1:1|grpc"), "must listen on a Unix socket")
}

func TestFileThatIsNoProgram(t *testing.T) {
	s := newStage(t, "")
	if err := os.WriteFile(s.path, []byte("words"), 0o755); err != nil {
		t.Fatal(err)
	}
	_, err := s.Describe(t.Context(), "actor")
	wantError(t, err, "it cannot be executed: exec format error")
}

func TestHangAtTheStart(t *testing.T) {
	for name, script := range map[string]string{
		"silent":       "sleep 600",
		"half a line":  "printf '1|1|'; sleep 600",
		"mute on gRPC": strings.Replace(serveActor, "as-plugin", "as-mute-plugin", 1),
	} {
		t.Run(name, func(t *testing.T) {
			s := newStage(t, script)
			s.timing.start = 300 * time.Millisecond
			_, err := s.Describe(t.Context(), "actor")
			wantError(t, err, "it hung for 300ms before its handshake")
		})
	}
}

func TestInterruptEndsTheWaitForAHandshake(t *testing.T) {
	s := newStage(t, "sleep 600")
	s.timing.start = time.Hour
	ctx, cancel := context.WithCancel(t.Context())
	time.AfterFunc(50*time.Millisecond, cancel)
	if _, err := s.Describe(ctx, "actor"); !errors.Is(err, context.Canceled) {
		t.Fatal(err)
	}
}

func TestHangInConfigure(t *testing.T) {
	s := newStage(t, serveActor)
	must(s.Describe(t.Context(), "actor"))
	s.spare["actor"].timing.start = 200 * time.Millisecond
	_, err := s.Open(t.Context(), Config{Name: "actor", Role: sdk.RoleSource, Options: []byte(`{"hang":true}`)})
	wantError(t, err, "plugin actor did not answer Configure within 200ms")
}

func TestPinIsCheckedAtEveryStart(t *testing.T) {
	s := newStage(t, serveActor)
	wantError(t, s.Pin("acter", strings.Repeat("0", 64)), `there is no plugin "acter" to pin`)
	wantError(t, s.Pin("actor", "abc123"), "64 hex digits")
	pin := must(SHA256(s.path))
	if err := s.Pin("actor", strings.ToUpper(pin)); err != nil {
		t.Fatal(err)
	}
	instance := s.open()

	ran := filepath.Join(t.TempDir(), "ran")
	s.write("touch " + ran + "; " + serveActor)
	_, err := ask(t.Context(), instance, "exit")
	wantError(t, err, "died")
	_, err = ask(t.Context(), instance, "pid")
	wantError(t, err, "its SHA-256 is "+must(SHA256(s.path))+", but it is pinned to "+pin)
	if _, statErr := os.Stat(ran); statErr == nil || !errors.Is(err, sdk.ErrConfig) {
		t.Errorf("the changed file ran (%v), or the run would not stop (%v)", statErr, err)
	}
}

func TestFindingExecutables(t *testing.T) {
	s := newStage(t, serveActor)
	other := t.TempDir()
	for name, mode := range map[string]os.FileMode{"actor": 0o755, "copy": 0o755, "flat": 0o644, "Loud": 0o755, "copy.tar.gz": 0o644} {
		if err := os.WriteFile(filepath.Join(other, ExecutablePrefix+name), must(os.ReadFile(s.path)), mode); err != nil {
			t.Fatal(err)
		}
	}
	catalog := must(NewCatalog(nil, []string{filepath.Dir(s.path), other}, s.log))
	defer catalog.Close()
	if names := catalog.Names(); !slices.Equal(names, []string{"actor", "copy"}) {
		t.Errorf("found %v", names)
	}
	if d := must(catalog.Describe(t.Context(), "actor")); d.Path != s.path {
		t.Errorf("the second folder won: %s", d.Path)
	}
	if d := must(catalog.Describe(t.Context(), "copy")); d.Name != "copy" {
		t.Errorf("a renamed copy goes by %q", d.Name)
	}
	log := s.logged()
	for _, want := range []string{"is already the plugin actor", "flat is not executable", "cannot be a plugin's name"} {
		if !strings.Contains(log, want) || strings.Contains(log, "tar.gz") {
			t.Errorf("want %q, and nothing of the archive, in:\n%s", want, log)
		}
	}
}
