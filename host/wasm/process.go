package wasm

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"time"

	"github.com/bucketline/bucketline/host/spawn"
	"github.com/bucketline/bucketline/sdk/option"
)

// compileTime is how long a process may take to start and compile.
const compileTime = 5 * time.Minute

// A process is the host's hold on one child.
type process struct {
	link
	cmd *exec.Cmd
	// pipes are the host's ends, the lifeline's among them.
	pipes     []*os.File
	lastWords spawn.LastWords
	exited    chan struct{}
}

// start returns a process that is ready for a call.
func (m *Module) start(ctx context.Context) (*process, error) {
	p, err := launch()
	if err != nil {
		return nil, fmt.Errorf("%w: it cannot start: %w", ErrInterrupted, err)
	}
	err = m.await(ctx, p, compileTime, func() error {
		return errors.Join(sendJSON(p.link, frameSetup, m.setup), p.send(frameCode, m.code))
	})
	if err == nil { // Linking runs the code of a start section.
		err = m.await(ctx, p, m.timeout, func() error { return nil })
	}
	if err != nil {
		p.end()
		return nil, err
	}
	return p, nil
}

// await gives the verdict on one step of a process's start.
func (m *Module) await(ctx context.Context, p *process, limit time.Duration, ask func() error) error {
	dog := watch(ctx, p, limit)
	dog.waiting.Store(true)
	var v verdict
	err := ask()
	if err == nil {
		v, err = receiveJSON[verdict](p.link)
	}
	if dog.stop() || err != nil {
		return m.explainDeath(ctx, p, dog)
	}
	return m.ended(v)
}

// explainDeath ends a process that no longer answers, and says whose doing that was.
func (m *Module) explainDeath(ctx context.Context, p *process, dog *watchdog) error {
	dog.stop()
	p.end()
	words := p.lastWords.String()
	switch {
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case dog.expired:
		return m.failure(fmt.Sprintf("ran past its timeout of %s", option.Duration(dog.limit)))
	case strings.Contains(words, "out of memory"): // It has met the bound of confine.
		return m.failure("took too much memory for its tables or its stack")
	case words != "":
		words = "; " + words
	}
	return fmt.Errorf("%w while it ran %s (%s%s)", ErrInterrupted, m.name, p.cmd.ProcessState, words)
}

func launch() (*process, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	p := &process{cmd: exec.Command(self, serveArgument), exited: make(chan struct{})}
	stdin, input, err1 := os.Pipe()
	output, stdout, err2 := os.Pipe()
	lifeline, held, err3 := os.Pipe()
	defer closeAll(stdin, stdout, lifeline)
	p.pipes, p.link = []*os.File{input, output, held}, newLink(output, input)

	if err = errors.Join(err1, err2, err3); err == nil {
		widen(stdin)
		widen(stdout)
		p.cmd.Stdin, p.cmd.Stdout, p.cmd.Stderr = stdin, stdout, &spawn.Lines{Emit: p.lastWords.Hear}
		p.cmd.Env = []string{} // nil would be the host's
		spawn.Isolate(p.cmd)
		spawn.Inherit(p.cmd, lifelineVariable, lifeline)
		err = p.cmd.Start()
	}
	if err != nil {
		closeAll(p.pipes...)
		return nil, err
	}
	go func() {
		_ = p.cmd.Wait() // ProcessState says how it ended.
		close(p.exited)
	}()
	return p, nil
}

func closeAll(files ...*os.File) {
	for _, file := range files {
		file.Close()
	}
}

func (p *process) alive() bool {
	select {
	case <-p.exited:
		return false
	default:
		return true
	}
}

// kill is safe at any time. The child has no children of its own.
func (p *process) kill() { _ = p.cmd.Process.Kill() }

// end kills the process and releases all that it holds. It may be called again.
func (p *process) end() {
	p.kill()
	<-p.exited
	closeAll(p.pipes...)
}
