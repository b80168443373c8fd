//go:build unix

package plugin

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/bucketline/bucketline/sdk"
	"github.com/bucketline/bucketline/sdk/option"
)

// The test binary is also the plugin, and a host that can be killed.
func TestMain(m *testing.M) {
	switch append(os.Args, "")[1] {
	case "as-plugin":
		sdk.Serve(sdk.Plugin{Name: "actor", Input: sdk.SourceInput(openActor)})
	case "as-empty-plugin":
		sdk.Serve(sdk.Plugin{Name: "actor"})
	case "as-mute-plugin":
		listener := must(net.Listen("unix", filepath.Join(os.Getenv("PLUGIN_UNIX_SOCKET_DIR"), "mute")))
		fmt.Printf("1|1|unix|%s|grpc\n", listener.Addr())
		time.Sleep(time.Hour)
		listener.Close()
	case "as-host":
		hostUntilKilled(os.Args[2])
	default:
		os.Exit(m.Run())
	}
}

// An actor does what the prefix of a listing tells it to.
type actor struct {
	Token option.Secret `json:"token"`
	Hang  bool          `json:"hang"`
}

func openActor(_ context.Context, a actor) (actor, error) {
	if a.Hang {
		time.Sleep(time.Hour)
	}
	return a, nil
}

func (a actor) List(ctx context.Context, query sdk.Query, page func([]sdk.Object) error) error {
	answer := func(text string) error { return page([]sdk.Object{{Key: text}}) }
	switch query.Prefix {
	case "pid":
		return answer(strconv.Itoa(os.Getpid()))
	case "token":
		return answer(string(a.Token))
	case "environment":
		return answer(strings.Join(os.Environ(), " "))
	case "huge":
		return answer(strings.Repeat("k", 17<<20))
	case "panic":
		panic("out of cheese")
	case "exit":
		fmt.Fprint(os.Stderr, "giving up")
		os.Exit(7)
	case "leak":
		fmt.Println("stdout has", a.Token)
		fmt.Fprintln(os.Stderr, strings.Repeat(".", shownLine-4)+string(a.Token))
		return fmt.Errorf("the store refused %s", a.Token)
	case "wait":
		_ = answer("waiting")
		<-ctx.Done()
	}
	return ctx.Err()
}

func (actor) Read(context.Context, sdk.Object, int64) (io.ReadCloser, error) {
	return nil, errors.ErrUnsupported
}

// hostUntilKilled prints the process id of the plugin in dir.
func hostUntilKilled(dir string) {
	catalog := must(NewCatalog(nil, []string{dir}, slog.Default()))
	instance := must(catalog.Open(context.Background(), Config{Name: "actor", Role: sdk.RoleSource, Options: []byte("{}")}))
	fmt.Println(must(ask(context.Background(), instance, "pid")))
	time.Sleep(time.Hour)
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func ask(ctx context.Context, instance *Instance, what string) (answer string, err error) {
	err = instance.List(ctx, sdk.Query{Prefix: what}, func(objects []sdk.Object) error {
		answer = objects[0].Key
		return nil
	})
	return answer, err
}

// serveActor is a line of shell that becomes the plugin.
var serveActor = fmt.Sprintf("exec %q as-plugin", must(os.Executable()))

// A stage is a folder with one plugin, a shell script named actor.
type stage struct {
	*Catalog
	t       *testing.T
	path    string
	logFile *os.File
}

// The tests write executables, so none runs in parallel: a fork meanwhile makes the file busy.
func newStage(t *testing.T, script string) *stage {
	s := &stage{t: t, path: filepath.Join(t.TempDir(), ExecutablePrefix+"actor")}
	s.write(script)
	s.logFile = must(os.Create(filepath.Join(t.TempDir(), "log")))
	t.Cleanup(func() { s.logFile.Close() })
	s.Catalog = must(NewCatalog(nil, []string{filepath.Dir(s.path)}, slog.New(slog.NewTextHandler(s.logFile, nil))))
	s.timing = timing{start: time.Minute, heartbeat: 20 * time.Millisecond, frozen: time.Minute, idle: time.Hour}
	t.Cleanup(s.Close)
	return s
}

func (s *stage) write(script string) {
	if err := os.WriteFile(s.path, []byte("#!/bin/sh\n"+script+"\n"), 0o755); err != nil {
		s.t.Fatal(err)
	}
}

func (s *stage) logged() string { return string(must(os.ReadFile(s.logFile.Name()))) }

const token = "hunter2-hunter2"

func (s *stage) open() *Instance {
	s.t.Helper()
	instance, err := s.Open(s.t.Context(), Config{
		Name: "actor", Role: sdk.RoleSource, Options: fmt.Appendf(nil, `{"token":%q}`, token),
		Redact: strings.NewReplacer(token, "[secret]").Replace,
	})
	if err != nil {
		s.t.Fatal(err)
	}
	s.t.Cleanup(instance.Close)
	return instance
}

func wantError(t *testing.T, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Fatalf("got %v, want an error with %q", err, part)
		}
	}
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("still waiting until " + what)
		}
	}
}
