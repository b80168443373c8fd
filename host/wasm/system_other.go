//go:build !linux

package wasm

import "os"

func widen(*os.File) {}

// reserve leaves a module's memory to the heap.
func reserve(uint64) (empty []byte, release func()) { return nil, nil }

func confine(uint64) {}
