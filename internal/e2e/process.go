package e2e

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/bucketline/bucketline/internal/testbed"
)

// A Process is a running bucketline. It is killed when its test ends.
type Process struct {
	t              testing.TB
	cmd            *exec.Cmd
	stdout, stderr transcript
	// ended is closed when stdout has ended too. Every plugin holds stdout open, so none is left then.
	ended chan struct{}
}

// Start starts bucketline in the home.
func (h *Home) Start(args ...string) *Process {
	h.t.Helper()
	binary, err := testbed.Binary()
	Must(h.t, err)
	p := &Process{t: h.t, cmd: testbed.Command(context.Background(), binary, args...), ended: make(chan struct{})}
	p.cmd.Dir, p.cmd.Stdout, p.cmd.Stderr = h.Dir, &p.stdout, &p.stderr
	p.cmd.Env = append(append(p.cmd.Env, "BUCKETLINE_STATE="+h.State), h.Env...)
	Must(h.t, p.cmd.Start())
	go func() {
		_ = p.cmd.Wait() // The exit code says it all.
		close(p.ended)
	}()
	h.t.Cleanup(func() {
		p.Kill()
		p.Wait()
	})
	return p
}

// Wait waits for the process to end. It fails the test if a plugin outlives it.
func (p *Process) Wait() Result {
	p.t.Helper()
	select {
	case <-p.ended:
	case <-time.After(patience):
		p.t.Fatalf("%v or one of its plugins is still running after %s\n%s", p.cmd.Args[1:], patience, p.Stderr())
	}
	return Result{Code: p.cmd.ProcessState.ExitCode(), Stdout: p.Stdout(), Stderr: p.Stderr(), t: p.t}
}

// Ended is closed when the process and its plugins have ended.
func (p *Process) Ended() <-chan struct{} { return p.ended }

// PID is the process's id.
func (p *Process) PID() int { return p.cmd.Process.Pid }

// Signal signals the process, unless it has ended.
func (p *Process) Signal(signal os.Signal) { _ = p.cmd.Process.Signal(signal) }

// Kill sends SIGKILL.
func (p *Process) Kill() { p.Signal(os.Kill) }

// Stdout is what the process has printed so far.
func (p *Process) Stdout() string { return p.stdout.String() }

// Stderr is what the process has said so far.
func (p *Process) Stderr() string { return p.stderr.String() }

// AwaitStderr waits until the process has said the text.
func (p *Process) AwaitStderr(text string) {
	p.t.Helper()
	Await(p.t, strconv.Quote(text), func() bool {
		select {
		case <-p.ended:
			if !strings.Contains(p.Stderr(), text) {
				p.t.Fatalf("the process ended without saying %q\n%s", text, p.Stderr())
			}
		default:
		}
		return strings.Contains(p.Stderr(), text)
	})
}

// KillPlugins sends SIGKILL to the process's children, and counts them.
func (p *Process) KillPlugins() (killed int) { return p.KillChildren("") }

// KillChildren sends SIGKILL to what [Process.Children] finds, and counts them.
func (p *Process) KillChildren(argument string) (killed int) {
	for _, pid := range p.Children(argument) {
		if child, err := os.FindProcess(pid); err == nil && child.Kill() == nil {
			killed++
		}
	}
	return killed
}

// Children lists the process's children whose command holds the argument. It finds them only on Linux.
func (p *Process) Children(argument string) (pids []int) {
	lists, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/children", p.cmd.Process.Pid))
	for _, list := range lists {
		text, _ := os.ReadFile(list) // The thread may have ended.
		for field := range strings.FieldsSeq(string(text)) {
			if command, _ := os.ReadFile("/proc/" + field + "/cmdline"); strings.Contains(string(command), argument) {
				pid, _ := strconv.Atoi(field)
				pids = append(pids, pid)
			}
		}
	}
	return pids
}

// A transcript is output that can be read while it is written.
type transcript struct {
	mu   sync.Mutex
	text bytes.Buffer
}

func (t *transcript) Write(p []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.text.Write(p)
}

func (t *transcript) String() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.text.String()
}
