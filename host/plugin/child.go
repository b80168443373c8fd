package plugin

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os/exec"
	"strconv"
	"strings"
	"time"

	"github.com/bucketline/bucketline/host/spawn"
)

// A child runs a plugin's executable for go-plugin. Its own runner would share the
// host's stdin, drop what follows the handshake, and not say why a start failed.
type child struct {
	cmd    *exec.Cmd
	output *output
	// starting ends, with the reason, when the host gives up on the handshake.
	starting context.Context

	handshake string
	exited    chan struct{}
}

// Start returns once the plugin has printed a sound handshake.
func (c *child) Start(context.Context) error {
	first := make(chan string, 1)
	stdout, stderr := &spawn.Lines{}, &spawn.Lines{Emit: c.output.print}
	stdout.Emit = func(line string) {
		first <- line
		stdout.Emit = c.output.print
	}
	c.cmd.Stdout, c.cmd.Stderr = stdout, stderr
	c.cmd.WaitDelay = time.Second // the plugin's own children may hold its pipes open
	if err := c.cmd.Start(); err != nil {
		close(c.exited)
		if failure, ok := errors.AsType[*fs.PathError](err); ok {
			err = failure.Err
		}
		return fmt.Errorf("it cannot be executed: %w", err)
	}
	go func() {
		_ = c.cmd.Wait() // ProcessState tells how it ended
		spawn.Kill(c.cmd.Process)
		stdout.Flush()
		stderr.Flush()
		close(first)
		close(c.exited)
	}()

	select {
	case line, printed := <-first:
		if !printed {
			return fmt.Errorf("it ended before its handshake (%s)", c.postMortem())
		}
		c.handshake = line
		return checkHandshake(line)
	case <-c.starting.Done():
		return context.Cause(c.starting)
	}
}

// stop kills the plugin and its children, and waits for the end.
func (c *child) stop() {
	select {
	case <-c.exited:
	default:
		if c.cmd.Process != nil {
			spawn.Kill(c.cmd.Process)
			<-c.exited
		}
	}
}

// postMortem says how a plugin that has exited did so.
func (c *child) postMortem() string {
	if words := c.output.lastWords.String(); words != "" {
		return fmt.Sprintf("%s; it last said %.200q", c.cmd.ProcessState, words)
	}
	return c.cmd.ProcessState.String()
}

// The rest of go-plugin's runner.Runner.

func (c *child) Wait(context.Context) error      { <-c.exited; return nil }
func (c *child) Kill(context.Context) error      { c.stop(); return nil }
func (c *child) Stdout() io.ReadCloser           { return io.NopCloser(strings.NewReader(c.handshake)) }
func (c *child) Stderr() io.ReadCloser           { return io.NopCloser(strings.NewReader("")) }
func (c *child) Name() string                    { return c.cmd.Path }
func (c *child) ID() string                      { return strconv.Itoa(c.cmd.Process.Pid) }
func (c *child) Diagnose(context.Context) string { return "" }

func (c *child) PluginToHost(network, address string) (string, string, error) {
	return network, address, nil
}

func (c *child) HostToPlugin(network, address string) (string, string, error) {
	return network, address, nil
}
