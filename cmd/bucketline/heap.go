package main

import (
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

// leastRoom is for stacks, the runtime's own tables and some garbage, above what is live.
const leastRoom = 12 << 20

// holdHeap holds the garbage collector to a limit, which it raises while what is live does
// not fit, as with a large lookup file. Collecting without pause would free nothing.
func holdHeap(limit int64) {
	sample := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(sample)
	live := int64(sample[0].Value.Uint64())
	debug.SetMemoryLimit(max(limit, live+live/8+leastRoom))
	// The next collection frees this, and so calls again.
	runtime.AddCleanup(new([64]byte), holdHeap, limit)
}
