package wasm

import (
	"fmt"
	"os"

	"golang.org/x/sys/unix"
)

// widen lets a pipe take a whole chunk at once. One that stays narrow is only slower.
func widen(pipe *os.File) { _, _ = unix.FcntlInt(pipe.Fd(), unix.F_SETPIPE_SZ, 2*chunkSize) }

// reserve gives addresses that memory can grow into without being copied.
func reserve(size uint64) (empty []byte, release func()) {
	mapped, err := unix.Mmap(-1, 0, int(size), unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANONYMOUS|unix.MAP_NORESERVE)
	if err != nil {
		return nil, nil // The heap serves.
	}
	return mapped[:0], func() { _ = unix.Munmap(mapped) }
}

// confine bounds what wazero does not count as a module's memory: its tables and its stack.
func confine(memory uint64) {
	const besides = 1 << 30
	var pages uint64
	status, _ := os.ReadFile("/proc/self/statm")
	if _, err := fmt.Sscan(string(status), &pages); err == nil {
		limit := pages*uint64(os.Getpagesize()) + memory + besides
		_ = unix.Setrlimit(unix.RLIMIT_AS, &unix.Rlimit{Cur: limit, Max: limit}) // It fails where the limit is lower already.
	}
}
