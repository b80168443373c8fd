package wasm

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/api"
	"github.com/tetratelabs/wazero/experimental"
	"github.com/tetratelabs/wazero/sys"
)

const pageSize = 64 << 10

// A guest is a module inside its process.
type guest struct {
	setup
	runtime  wazero.Runtime
	compiled wazero.CompiledModule
	// kept says that one instance serves many calls.
	kept bool

	stdio    stdio
	instance api.Module
	entry    api.Function
	memory   linearMemory
}

// call runs the module over one input.
func (g *guest) call(ctx context.Context) verdict {
	g.memory.refused, g.stdio.expansion = false, g.MaxExpansion
	status, err := g.run(ctx)
	exit, exited := errors.AsType[*sys.ExitError](err)
	if exited {
		status, err = exit.ExitCode(), nil
	}
	v := verdict{Fault: g.fault(status, err), Memory: g.memory.size}
	// Memory never shrinks. Starting afresh keeps a leak from failing an innocent call.
	if !g.kept || exited || v.Fault != "" || v.Memory > int64(g.Memory)/2 {
		g.discard(ctx)
	}
	return v
}

func (g *guest) run(ctx context.Context) (status uint32, err error) {
	if g.instance == nil {
		if err := g.prepare(ctx); err != nil {
			return 0, err
		}
	}
	results, err := g.entry.Call(ctx)
	if len(results) > 0 {
		status = api.DecodeU32(results[0])
	}
	return status, err
}

// prepare makes an instance. All that it can reach is named here.
func (g *guest) prepare(ctx context.Context) error {
	err := g.instantiate(ctx, wazero.NewModuleConfig().
		WithStdin(&g.stdio).WithStdout(&g.stdio).WithStderr(&g.stdio.stderr).
		WithArgs(g.Args...).WithEnv("BUCKETLINE_ROLE", string(g.Role)).WithEnv("BUCKETLINE_CONFIG", g.Config).
		WithSysWalltime().WithSysNanotime().WithSysNanosleep().WithRandSource(rand.Reader))
	if err != nil {
		return err
	}
	if !g.kept {
		g.entry = g.instance.ExportedFunction(exportStart)
		return nil
	}
	g.entry = g.instance.ExportedFunction(exportProcess)
	if initialize := g.instance.ExportedFunction(exportInitialize); initialize != nil {
		_, err = initialize.Call(ctx)
	}
	return err
}

func (g *guest) instantiate(ctx context.Context, config wazero.ModuleConfig) error {
	ctx = experimental.WithMemoryAllocator(ctx, experimental.MemoryAllocatorFunc(func(_, _ uint64) experimental.LinearMemory {
		g.memory = linearMemory{limit: uint64(g.Memory)}
		g.memory.bytes, g.memory.release = reserve(g.memory.limit)
		return &g.memory
	}))
	instance, err := g.runtime.InstantiateModule(ctx, g.compiled, config.WithName("").WithStartFunctions())
	if err == nil {
		g.instance = instance
	}
	return err
}

func (g *guest) discard(ctx context.Context) {
	if g.instance != nil {
		_ = g.instance.Close(ctx) // It holds no file.
	}
	g.memory.Free()
	g.instance, g.entry = nil, nil
}

// fault says what went wrong with a call that has ended, if anything did.
func (g *guest) fault(status uint32, trap error) string {
	words := g.stdio.lastWords()
	switch {
	case g.stdio.flooded:
		return fmt.Sprintf("flooded its output, with more than %d times what it had read (max-expansion)", g.MaxExpansion)
	case g.memory.refused && (trap != nil || status != 0):
		return fmt.Sprintf("ran out of its memory of %s", g.Memory)
	case trap != nil:
		return "trapped (" + strings.TrimPrefix(firstLine(trap), "wasm error: ") + ")" + words
	case status != 0:
		return fmt.Sprintf("exited with status %d%s", int32(status), words)
	case g.Role != Input && !g.stdio.drained(): // A format may have a trailer that is of no use.
		return "ended before it had read all its input" + words
	}
	return ""
}

// A linearMemory is an instance's memory. It notes when it has refused to grow.
type linearMemory struct {
	bytes   []byte
	release func()
	size    int64
	limit   uint64
	refused bool
}

// Reallocate implements experimental.LinearMemory.
func (m *linearMemory) Reallocate(size uint64) []byte {
	if size > m.limit {
		m.refused = true
		return nil
	}
	m.bytes, m.size = slices.Grow(m.bytes, int(size)-len(m.bytes))[:size], int64(size)
	return m.bytes
}

// Free implements experimental.LinearMemory.
func (m *linearMemory) Free() {
	if m.release != nil {
		m.release()
	}
	m.bytes, m.release = nil, nil
}
