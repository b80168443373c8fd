// Package profile records where the host and its plugins spend time and memory.
package profile

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime/pprof"
)

// Variable names the folder that each process writes its profiles to.
const Variable = "BUCKETLINE_PROFILE"

// Wanted reports whether processes are to be profiled.
func Wanted() bool { return os.Getenv(Variable) != "" }

// Start profiles this process, if that is wanted, until stop writes NAME-PID.cpu
// and NAME-PID.heap. A failure goes to stderr and stops no work.
func Start(name string) (stop func()) {
	if !Wanted() {
		return func() {}
	}
	stem := filepath.Join(os.Getenv(Variable), fmt.Sprintf("%s-%d", name, os.Getpid()))
	cpu, cpuErr := os.Create(stem + ".cpu")
	heap, heapErr := os.Create(stem + ".heap")
	if err := errors.Join(cpuErr, heapErr); err != nil {
		complain(err)
		return func() {}
	}
	complain(pprof.StartCPUProfile(cpu))
	return func() {
		pprof.StopCPUProfile()
		complain(errors.Join(pprof.WriteHeapProfile(heap), cpu.Close(), heap.Close()))
	}
}

func complain(err error) {
	if err != nil {
		fmt.Fprintf(os.Stderr, "%s: %v\n", Variable, err)
	}
}
