package main

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"

	"github.com/bucketline/bucketline/host/plugin"
	"github.com/bucketline/bucketline/sdk"
)

// Under the name bucketline-plugin-NAME, this program is one of these plugins.
var ownPlugins = []sdk.Plugin{{
	Name: listingPlugin, Summary: "Makes up a listing, for the benchmark.",
	Input: sdk.SourceInput(asConfigured[listing]),
}, {
	Name: folderPlugin, Summary: "Reads and writes a folder, for the benchmark.",
	Input: sdk.SourceInput(asConfigured[folder]), Output: sdk.ObjectOutput(asConfigured[folder]),
}}

func asConfigured[Config any](_ context.Context, config Config) (Config, error) { return config, nil }

func installPlugin(dir, name string) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	return os.Symlink(self, filepath.Join(dir, plugin.ExecutablePrefix+name))
}

// serveIfPlugin reports whether the program was started as a plugin, which has then ended.
func serveIfPlugin() bool {
	i := slices.IndexFunc(ownPlugins, func(p sdk.Plugin) bool { return filepath.Base(os.Args[0]) == plugin.ExecutablePrefix+p.Name })
	if i >= 0 {
		sdk.Serve(ownPlugins[i])
	}
	return i >= 0
}

const folderPlugin = "folder"

// A folder is a plugin as an author would first write it: three methods, and no thought for speed.
type folder struct {
	Path string `json:"path" doc:"The folder."`
}

func (f folder) List(_ context.Context, query sdk.Query, page func([]sdk.Object) error) error {
	entries, err := os.ReadDir(f.Path)
	if err != nil {
		return err
	}
	objects := make([]sdk.Object, len(entries))
	for i, entry := range entries {
		info, err := entry.Info()
		if err != nil {
			return err
		}
		objects[i] = sdk.Object{Key: entry.Name(), Size: info.Size(), Modified: info.ModTime()}
	}
	return page(query.Select(objects))
}

func (f folder) Read(_ context.Context, object sdk.Object, offset int64) (io.ReadCloser, error) {
	file, err := os.Open(filepath.Join(f.Path, object.Key))
	if err == nil {
		_, err = file.Seek(offset, io.SeekStart)
	}
	return file, err
}

func (f folder) Write(_ context.Context, target sdk.Target, body io.Reader) error {
	path := filepath.Join(f.Path, target.Key)
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, body)
	return errors.Join(err, file.Close())
}
