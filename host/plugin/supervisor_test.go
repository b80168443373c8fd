//go:build unix

package plugin

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/bucketline/bucketline/sdk"
)

func pidOf(t *testing.T, instance *Instance) int {
	t.Helper()
	answer, err := ask(t.Context(), instance, "pid")
	if err != nil {
		t.Fatal(err)
	}
	return must(strconv.Atoi(answer))
}

func signal(t *testing.T, pid int, sig syscall.Signal) {
	t.Helper()
	if err := syscall.Kill(pid, sig); err != nil {
		t.Fatal(err)
	}
}

// awaitEnd counts a zombie as ended, since a container may have nobody to reap orphans.
func awaitEnd(t *testing.T, pid int) {
	t.Helper()
	eventually(t, "the plugin has ended", func() bool {
		stat, _ := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
		return syscall.Kill(pid, 0) != nil || strings.Contains(string(stat), ") Z ")
	})
}

// wantSuccessor checks that another process serves, with the same options.
func wantSuccessor(t *testing.T, instance *Instance, old int) {
	t.Helper()
	awaitEnd(t, old)
	if got, err := ask(t.Context(), instance, "token"); got != token || err != nil {
		t.Fatalf("after the restart: %q, %v", got, err)
	}
}

// during calls act while a listing is under way, and returns how the listing ends.
func during(ctx context.Context, instance *Instance, act func()) error {
	return instance.List(ctx, sdk.Query{Prefix: "wait"}, func([]sdk.Object) error { act(); return nil })
}

func TestDeadPluginIsExplainedAndRestarted(t *testing.T) {
	instance := newStage(t, serveActor).open()
	for act, want := range map[string]string{
		"panic": `plugin actor died (exit status 2; it last said "panic: out of cheese`,
		"exit":  `plugin actor died (exit status 7; it last said "giving up")`,
	} {
		pid := pidOf(t, instance)
		_, err := ask(t.Context(), instance, act)
		if wantError(t, err, want); !sdk.Passing(err) {
			t.Errorf("%v would not be retried", err)
		}
		wantSuccessor(t, instance, pid)
	}
}

func TestKilledPluginFailsEveryCallInFlight(t *testing.T) {
	instance := newStage(t, serveActor).open()
	pid := pidOf(t, instance)
	const calls = 8
	var started sync.WaitGroup
	started.Add(calls)
	errs := make(chan error, calls)
	for range calls {
		go func() { errs <- during(t.Context(), instance, started.Done) }()
	}
	started.Wait()
	signal(t, pid, syscall.SIGKILL)
	for range calls {
		wantError(t, <-errs, "plugin actor died (signal: killed)")
	}
	wantSuccessor(t, instance, pid)
}

func TestFrozenPluginIsKilledAndRestarted(t *testing.T) {
	s := newStage(t, serveActor)
	s.timing.frozen = 3 * time.Second
	instance := s.open()
	pid := pidOf(t, instance)
	err := during(t.Context(), instance, func() { signal(t, pid, syscall.SIGSTOP) })
	if wantError(t, err, "plugin actor stopped answering and was killed"); !sdk.Passing(err) {
		t.Errorf("%v would not be retried", err)
	}
	wantSuccessor(t, instance, pid)
}

func TestFrozenPluginHoldsUpNeitherCancelNorClose(t *testing.T) {
	s := newStage(t, serveActor)
	s.timing.frozen = time.Hour
	instance := s.open()
	pid := pidOf(t, instance)
	ctx, cancel := context.WithCancel(t.Context())
	if err := during(ctx, instance, func() { signal(t, pid, syscall.SIGSTOP); cancel() }); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
	instance.Close()
	awaitEnd(t, pid)
	_, err := ask(t.Context(), instance, "pid")
	wantError(t, err, "closed")
}

func TestIdlePluginIsStoppedButNotABusyOne(t *testing.T) {
	s := newStage(t, serveActor)
	s.timing.idle = 100 * time.Millisecond
	instance := s.open()
	ctx, cancel := context.WithCancel(t.Context())
	var pid int
	_ = during(ctx, instance, func() {
		pid = pidOf(t, instance)
		time.Sleep(3 * s.timing.idle)
		if pidOf(t, instance) != pid {
			t.Error("the plugin was stopped during a call")
		}
		cancel()
	})
	wantSuccessor(t, instance, pid)
	if log := s.logged(); log != "" {
		t.Errorf("an idle stop is no news: %s", log)
	}
}

func TestConnectedProcessIsNeverReplaced(t *testing.T) {
	s := newStage(t, serveActor)
	s.timing.idle = time.Millisecond
	conn, stop, err := s.Connect(t.Context(), "actor", strings.TrimSpace)
	if err != nil {
		t.Fatal(err)
	}
	defer stop()
	instance := &Instance{Client: sdk.NewClient(conn)}
	must(instance.Configure(t.Context(), sdk.RoleSource, []byte("{}")))
	time.Sleep(10 * s.timing.heartbeat)
	pid := pidOf(t, instance)
	signal(t, pid, syscall.SIGKILL)
	awaitEnd(t, pid)
	_, err = ask(t.Context(), instance, "pid")
	wantError(t, err, "plugin actor died (signal: killed)")
}

func TestPluginOutlastsTheSignalsMeantForItsHost(t *testing.T) {
	instance := newStage(t, serveActor).open()
	pid := pidOf(t, instance)
	signal(t, pid, syscall.SIGTERM)
	signal(t, pid, syscall.SIGINT)
	time.Sleep(100 * time.Millisecond)
	if pidOf(t, instance) != pid {
		t.Error("the plugin was replaced")
	}
}

func TestNoPluginOutlivesAKilledHost(t *testing.T) {
	for name, c := range map[string]struct {
		script string
		freeze bool
	}{
		"running":          {script: serveActor},
		"frozen":           {script: serveActor, freeze: true},
		"behind a wrapper": {script: strings.TrimPrefix(serveActor, "exec ") + "; true"},
	} {
		t.Run(name, func(t *testing.T) {
			if c.freeze && runtime.GOOS != "linux" {
				t.Skip("only Linux kills a process with its parent")
			}
			host := exec.CommandContext(t.Context(), must(os.Executable()), "as-host", filepath.Dir(newStage(t, c.script).path))
			stdout := must(host.StdoutPipe())
			if err := host.Start(); err != nil {
				t.Fatal(err)
			}
			var pid int
			must(fmt.Fscan(stdout, &pid))
			if c.freeze {
				signal(t, pid, syscall.SIGSTOP)
			}
			signal(t, host.Process.Pid, syscall.SIGKILL)
			_ = host.Wait()
			awaitEnd(t, pid)
		})
	}
}

func TestCloseEndsThePluginsChildren(t *testing.T) {
	s := newStage(t, `sleep 600 & echo $! >"$0.pid"; `+serveActor)
	s.open().Close()
	awaitEnd(t, must(strconv.Atoi(strings.TrimSpace(string(must(os.ReadFile(s.path+".pid")))))))
}

func TestSecretsStayOutOfLogErrorsAndEnvironment(t *testing.T) {
	t.Setenv("BUCKETLINE_SECRET_OTHER", "not-for-this-plugin")
	t.Setenv("STORE_HOME", "for-this-plugin")
	s := newStage(t, serveActor)
	instance := s.open()
	if env := must(ask(t.Context(), instance, "environment")); strings.Contains(env, "not-for-this") || !strings.Contains(env, "STORE_HOME=") {
		t.Error("the environment has a secret, or lacks the rest")
	}
	pid := pidOf(t, instance)
	_, err := ask(t.Context(), instance, "leak")
	wantError(t, err, "the store refused [secret]")
	eventually(t, "both lines are logged", func() bool {
		return strings.Contains(s.logged(), "stdout has [secret]") && strings.Contains(s.logged(), "....")
	})
	if strings.Contains(s.logged(), token[:4]) {
		t.Error("a part of the secret is in the log")
	}
	if pidOf(t, instance) != pid {
		t.Error("a passing fault cost the plugin its process")
	}
}

func TestOversizedReplyFailsOnlyItsCall(t *testing.T) {
	instance := newStage(t, serveActor).open()
	pid := pidOf(t, instance)
	_, err := ask(t.Context(), instance, "huge")
	if wantError(t, err, "larger than max"); pidOf(t, instance) != pid {
		t.Error("the plugin was replaced")
	}
}
