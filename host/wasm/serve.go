package wasm

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/signal"
	"runtime/debug"
	"strconv"
	"syscall"
)

const (
	// serveArgument is the one with which the binary starts itself as a child.
	serveArgument    = "serve-wasm"
	lifelineVariable = "BUCKETLINE_LIFELINE"
)

// ServeIfChild never returns in a process that a [Module] has started. A program
// that loads modules calls it first.
func ServeIfChild() {
	if len(os.Args) != 2 || os.Args[1] != serveArgument {
		return
	}
	// A service manager signals the whole group, and the host still needs its modules to drain.
	signal.Ignore(syscall.SIGTERM)
	if descriptor, err := strconv.ParseUint(os.Getenv(lifelineVariable), 10, 64); err == nil {
		go func() {
			_, _ = io.Copy(io.Discard, os.NewFile(uintptr(descriptor), "lifeline"))
			os.Exit(1)
		}()
	}
	if err := serve(context.Background(), newLink(os.Stdin, os.Stdout)); err != nil {
		fmt.Fprintln(os.Stderr, err)
	}
	os.Exit(1)
}

// serve runs one module for the host, until that is gone or the module is refused.
func serve(ctx context.Context, host link) error {
	s, err := receiveJSON[setup](host)
	if err != nil {
		return err
	}
	_, code, err := host.receive(nil)
	if err != nil {
		return err
	}
	g := &guest{setup: s, stdio: stdio{host: host}}
	for _, step := range []func() error{
		func() error { return g.compile(ctx, code) },
		func() error { return g.checkLinking(ctx) },
	} {
		if refusal := step(); refusal != nil {
			return sendJSON(host, frameVerdict, verdict{Fault: refusal.Error()})
		}
		if err := sendJSON(host, frameVerdict, verdict{}); err != nil {
			return err
		}
	}
	debug.FreeOSMemory() // what compiling took
	for {
		if err := g.stdio.begin(); err != nil {
			return err
		}
		v := g.call(ctx)
		if err := g.stdio.end(v); err != nil {
			return err
		}
		if v.Fault != "" {
			debug.FreeOSMemory() // such as a stack that overflowed
		}
	}
}
