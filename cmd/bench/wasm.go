package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/bucketline/bucketline/internal/corpus"
	"github.com/bucketline/bucketline/internal/testbed"
)

// wasmCases add a mask module, which looks at every byte, to the filter's actions.
func wasmCases() []benchCase {
	with := func(module string) job {
		return job{actions: filterActions + ", {wasm: {module: " + module + ".wasm}}", output: toGzip, module: module}
	}
	return []benchCase{{
		name: "wasm-rust", about: "filter, and then the mask module in Rust",
		data: webLogs, job: with("mask-rust"), want: masked,
		target: target{baseline: "filter", share: 0.6, memory: 400 * megabyte},
	}, {
		name: "wasm-go", about: "filter, and then the mask module in Go",
		data: webLogs, job: with("mask-go"), want: masked,
		target: target{baseline: "filter", share: 0.45, memory: 400 * megabyte},
	}, {
		name: "wasm-startup", about: "startup with the mask module in Go, its compiled code in the cache",
		data: oneSmallObject, job: with("mask-go"), want: masked,
		target: target{baseline: "startup", added: 200 * time.Millisecond},
	}}
}

func masked(b []byte, id int) []byte {
	address := `"ip":"` + corpus.NewWebLog(seed, id).User.IP + `"`
	return append(b, strings.Replace(string(filtered(nil, id)), address, `"ip":"***"`, 1)...)
}

// installModule builds an example into dir, and has it compiled into the cache.
func installModule(ctx context.Context, binary, name, dir string) error {
	var tools strings.Builder
	if !strings.HasSuffix(name, "-go") {
		top, err := testbed.Root()
		if err != nil {
			return err
		}
		if err := (command{filepath.Join(top, "tools", "wasm-toolchains")}).run(ctx, &tools, nil); err != nil {
			return fmt.Errorf("cannot install Rust: %w", err)
		}
	}
	module, err := testbed.Example(name, strings.TrimSpace(tools.String()))
	if err != nil {
		return err
	}
	if err := os.Symlink(module, filepath.Join(dir, filepath.Base(module))); err != nil {
		return err
	}
	return command{binary, "wasm", "test", module, os.DevNull}.run(ctx, nil, nil)
}
