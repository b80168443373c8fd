package main

import (
	"runtime"
	"runtime/debug"
	"testing"

	"github.com/bucketline/bucketline/internal/e2e"
)

func TestTheHeapsLimitGivesWayToWhatIsLive(t *testing.T) {
	const limit = 64 << 20
	limitAfterCollection := func() int64 {
		runtime.GC()
		return debug.SetMemoryLimit(-1)
	}
	holdHeap(limit)
	table := make([]byte, 2*limit)
	e2e.Await(t, "the limit to rise", func() bool { return limitAfterCollection() > 2*limit })
	runtime.KeepAlive(table)
	e2e.Await(t, "the limit to fall again", func() bool { return limitAfterCollection() == limit })
}
