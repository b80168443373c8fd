package main

import (
	"os"
	"runtime"
	"runtime/debug"
	"slices"

	"github.com/bucketline/bucketline/host/plugin"
	"github.com/bucketline/bucketline/plugins/file"
	"github.com/bucketline/bucketline/plugins/http"
	"github.com/bucketline/bucketline/plugins/nats"
	"github.com/bucketline/bucketline/plugins/print"
	"github.com/bucketline/bucketline/plugins/s3"
	"github.com/bucketline/bucketline/plugins/splunk"
	"github.com/bucketline/bucketline/sdk"
)

// servePlugin is the argument with which the binary starts itself as a bundled plugin.
const servePlugin = "serve-plugin"

func bundledPlugins() []sdk.Plugin {
	return []sdk.Plugin{s3.Plugin(), file.Plugin(), print.Plugin(), nats.Plugin(), http.Plugin(), splunk.Plugin()}
}

func isBundled(name string) bool {
	return slices.ContainsFunc(bundledPlugins(), func(p sdk.Plugin) bool { return p.Name == name })
}

func bundledCommands() ([]plugin.Command, error) {
	self, err := os.Executable()
	var commands []plugin.Command
	for _, p := range bundledPlugins() {
		commands = append(commands, plugin.Command{Name: p.Name, Path: self, Args: []string{servePlugin, p.Name}})
	}
	return commands, err
}

// serveBundled serves the plugin that the arguments name, if they name one.
func serveBundled(args []string) (served bool) {
	for _, p := range bundledPlugins() {
		if len(args) == 2 && args[0] == servePlugin && args[1] == p.Name {
			defer runtime.KeepAlive(steadyHeadroom())
			sdk.Serve(p)
			return true
		}
	}
	return false
}

// steadyHeadroom lets garbage grow to about 10 MB, whatever is live. A plugin's heap
// is either tiny, and would be collected all the time, or full of an upload's parts,
// and would double. The ballast that it returns is never touched, so it takes no memory.
func steadyHeadroom() (ballast []byte) {
	debug.SetGCPercent(10)
	return make([]byte, 90<<20)
}
