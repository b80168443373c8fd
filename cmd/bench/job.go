package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// A job is Bucketline's side of a case: the entries that it adds to a job that
// reads one bucket and writes another, in YAML's flow style.
type job struct {
	input, actions, output string
	flags                  []string
	module                 string // of wasm-examples
	thirdParty             bool   // folders are read and written by a plugin that is not bundled
}

// prepare writes the job's files and returns the command that runs it.
func (j job) prepare(ctx context.Context, binary string, t trial, data dataset) (command, error) {
	file, plugins := filepath.Join(t.dir, "job.yaml"), filepath.Join(t.dir, "plugins")
	run := append(command{binary, "run", file, "--state", t.scratch}, j.flags...)
	input, output := s3Entry(t.input, t.endpoint, j.input), s3Entry(t.output, t.endpoint, j.output)
	if t.folders != nil {
		plugin := "file"
		if j.thirdParty {
			plugin, run = folderPlugin, append(run, "--plugins", plugins)
			if err := installPlugin(plugins, plugin); err != nil {
				return nil, err
			}
		}
		input, output = folderEntry(plugin, t.folders.input, j.input), folderEntry(plugin, t.folders.output, j.output)
	}
	write := func(input string) error {
		text := fmt.Sprintf("name: bench\ninput: {%s}\nactions: [%s]\noutput: {%s}\n",
			input, strings.Join(strings.Fields(j.actions), " "), output)
		return os.WriteFile(file, []byte(text), 0o644)
	}
	if j.module != "" {
		if err := installModule(ctx, binary, j.module, t.dir); err != nil {
			return nil, err
		}
	}
	if data.known == 0 {
		return run, errors.Join(write(input),
			os.WriteFile(filepath.Join(t.dir, lookupFile), []byte(lookupRows), 0o644))
	}

	// A first run, which downloads nothing and is not timed, makes the old keys known.
	run = append(run, "--plugins", plugins)
	keys := data.objects + data.known
	first := fmt.Sprintf("name: bench\ninput: {%s: {from: %d, to: %d, mode: list-objects, fingerprinting: true}}\noutput: {print: {}}\n",
		listingPlugin, data.objects, keys)
	if err := errors.Join(installPlugin(plugins, listingPlugin), os.WriteFile(file, []byte(first), 0o644)); err != nil {
		return nil, err
	}
	if err := run.run(ctx, nil, nil); err != nil {
		return nil, err
	}
	return run, write(fmt.Sprintf("%s: {from: 0, to: %d}", listingPlugin, keys))
}

func s3Entry(bucket, endpoint, options string) string {
	return fmt.Sprintf("s3: {bucket-name: %s, endpoint: %q, %s}", bucket, endpoint, options)
}

func folderEntry(plugin, path, options string) string {
	return fmt.Sprintf("%s: {path: %q, %s}", plugin, path, options)
}
