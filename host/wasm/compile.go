package wasm

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strings"

	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/api"
	"github.com/tetratelabs/wazero/experimental"
	wasi "github.com/tetratelabs/wazero/imports/wasi_snapshot_preview1"

	"github.com/bucketline/bucketline/sdk/option"
)

// The functions that a module may export.
const (
	exportProcess    = "bucketline_v1_process"
	exportInitialize = "_initialize"
	exportStart      = "_start"
)

// compile makes machine code of the module, and checks what it imports and exports.
func (g *guest) compile(ctx context.Context, code []byte) error {
	ctx = experimental.WithCompilationWorkers(ctx, runtime.GOMAXPROCS(0))
	config := wazero.NewRuntimeConfig().WithDebugInfoEnabled(false).
		WithCoreFeatures(api.CoreFeaturesV2 | experimental.CoreFeaturesExtendedConst)
	with := func(config wazero.RuntimeConfig) (err error) {
		g.runtime = wazero.NewRuntimeWithConfig(ctx, config)
		g.compiled, err = g.runtime.CompileModule(ctx, code)
		return err
	}
	// A cache that is missing, full or damaged is no fault of the module's.
	if !throughCache(g.Cache, code, func(cache wazero.CompilationCache) error { return with(config.WithCompilationCache(cache)) }) {
		if err := with(config); err != nil {
			return fmt.Errorf("is not a valid module: %s", firstLine(err))
		}
	}
	if _, err := wasi.Instantiate(ctx, g.runtime); err != nil {
		return err
	}
	if err := g.checkImports(); err != nil {
		return err
	}
	return g.checkExports(code)
}

func (g *guest) checkImports() error {
	given := g.runtime.Module(wasi.ModuleName).ExportedFunctionDefinitions()
	for _, function := range g.compiled.ImportedFunctions() {
		if module, name, _ := function.Import(); module != wasi.ModuleName || given[name] == nil {
			return fmt.Errorf("imports %s.%s, and a module gets only the functions of %s", module, name, wasi.ModuleName)
		}
	}
	return nil
}

func (g *guest) checkExports(code []byte) error {
	exports := g.compiled.ExportedFunctions()
	process := exports[exportProcess]
	g.kept = process != nil
	for _, name := range []string{exportStart, exportInitialize} {
		if f := exports[name]; f != nil && len(f.ParamTypes())+len(f.ResultTypes()) > 0 {
			return fmt.Errorf("exports %s, which must take and return nothing", name)
		}
	}
	memory := g.compiled.ExportedMemories()["memory"]
	switch builtByGo := bytes.Contains(code[:min(len(code), 64)], []byte("go:buildid")); {
	case !g.kept && exports[exportStart] == nil:
		return fmt.Errorf("exports neither %s nor %s", exportStart, exportProcess)
	case g.kept && (len(process.ParamTypes()) > 0 || !slices.Equal(process.ResultTypes(), []api.ValueType{api.ValueTypeI32})):
		return fmt.Errorf("exports %s, which must take nothing and return an i32", exportProcess)
	case g.kept && builtByGo && exports[exportInitialize] == nil:
		return errors.New("must be built with -buildmode=c-shared")
	case memory == nil:
		return errors.New(`does not export its memory as "memory"`)
	case option.Size(memory.Min())*pageSize > g.Memory:
		return fmt.Errorf("needs %s to start, which is more than its memory of %s", option.Size(memory.Min())*pageSize, g.Memory)
	}
	return nil
}

// checkLinking tries the imports that checkImports cannot see: types, globals and tables.
func (g *guest) checkLinking(ctx context.Context) error {
	runtime.GOMAXPROCS(2) // The module holds one, and the lifeline needs the other.
	confine(uint64(g.Memory))
	if err := g.instantiate(ctx, wazero.NewModuleConfig()); err != nil {
		return fmt.Errorf("cannot be linked to %s, which is all that a module gets: %s", wasi.ModuleName, firstLine(err))
	}
	g.discard(ctx)
	return nil
}

func firstLine(err error) string {
	line, _, _ := strings.Cut(err.Error(), "\n")
	return line
}
