package worker

import (
	"runtime"
	"sync"
)

const (
	// taskMemory is the least that a task works well in, its plugins' buffers included.
	taskMemory = 96_000_000
	// MinMemory is the smallest budget that the processes and one task fit in.
	MinMemory = 128_000_000
)

// DefaultMemory gives each core a task.
func DefaultMemory() int64 { return int64(max(runtime.GOMAXPROCS(0), 2)) * MinMemory }

// A Budget shares one process's memory and cores among the tasks of all its jobs.
type Budget struct {
	memory int64
	// alone is held for reading by each task, and for writing by one that is suspected of killing workers.
	alone sync.RWMutex
}

// NewBudget shares out this many bytes, for the host and its plugins together.
func NewBudget(memory int64) *Budget { return &Budget{memory: memory} }

// Tasks is how many tasks may run at once. Each can use all cores; a second keeps
// them busy while the first waits for its store.
func (b *Budget) Tasks() int {
	return int(max(1, min(int64(max(runtime.GOMAXPROCS(0), 2)), b.memory/taskMemory)))
}

// Heap is the part that the host's own heap should stay within. The rest goes
// to the plugins' buffers and to the pages of the program, which each process maps.
func (b *Budget) Heap() int64 { return b.memory / 10 * 3 }

func (b *Budget) perTask() int64 { return b.memory / int64(b.Tasks()) }

// prefetch is how many stored bytes a task may fetch ahead.
func (b *Budget) prefetch() int64 { return b.perTask() / 16 }

// batching is how many bytes a task's outputs may hold back together.
func (b *Budget) batching() int64 { return b.perTask() / 4 }

// transformers is how many of a task's batches are worked on at once.
func (b *Budget) transformers() int {
	const batchMemory = 8 << 20
	return int(max(2, min(int64(runtime.GOMAXPROCS(0)), b.perTask()/batchMemory)))
}
