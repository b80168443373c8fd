// Command bucketline moves data out of and into S3.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"
	_ "time/tzdata" // named zones must work where the system has none

	"github.com/bucketline/bucketline/host/control"
	"github.com/bucketline/bucketline/host/deploy"
	"github.com/bucketline/bucketline/host/job"
	"github.com/bucketline/bucketline/host/wasm"
	"github.com/bucketline/bucketline/sdk/profile"
)

// The exit codes.
const (
	exitUndelivered = 1
	exitUsage       = 2
)

// errUndelivered is a run whose summary has already said what went wrong.
var errUndelivered = errors.New("not everything was delivered")

// A usageError is a fault in the command line.
type usageError struct{ error }

func usagef(format string, args ...any) error { return usageError{fmt.Errorf(format, args...)} }

func main() {
	wasm.ServeIfChild()
	if serveBundled(os.Args[1:]) {
		return
	}
	os.Exit(execute())
}

func execute() int {
	defer profile.Start("host")()
	app := newApp()
	defer app.close()
	cmd, err := app.commands().ExecuteContextC(untilSignal(app))
	if err == nil {
		return 0
	}
	if !app.started && cmd.HasParent() {
		err = fmt.Errorf("%w; usage: %s", err, cmd.UseLine())
	}
	if !errors.Is(err, errUndelivered) {
		app.complain(err)
	}
	_, badUsage := errors.AsType[usageError](err)
	_, badJob := errors.AsType[*job.Problems](err)
	_, notFound := errors.AsType[deploy.NotFoundError](err)
	_, refused := errors.AsType[control.RefusedError](err)
	if badUsage || badJob || notFound || refused || !app.started {
		return exitUsage
	}
	return exitUndelivered
}

// untilSignal ends at the first Ctrl-C or SIGTERM. The second ends the process,
// which the ledger makes as safe as any crash.
func untilSignal(app *app) context.Context {
	ctx, stop := context.WithCancelCause(context.Background())
	signals := make(chan os.Signal, 2)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	go func() {
		<-signals
		app.log.Info("stopping after the work in hand; interrupt again to stop at once")
		stop(errors.New("the run was interrupted"))
		<-signals
		os.Exit(exitUndelivered)
	}()
	return ctx
}
