// Package plugin finds, launches and supervises plugin processes.
package plugin

import (
	"context"
	"fmt"
	"log/slog"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/bucketline/bucketline/sdk"
)

// executablePrefix starts the file name of every third-party plugin.
const executablePrefix = "bucketline-plugin-"

// A Command is how a plugin is started.
type Command struct {
	Name string
	Path string
	Args []string
}

// A Description is what a plugin says of itself, and where it was found.
type Description struct {
	sdk.Description
	Path string `json:"path"`
}

// A Catalog holds the plugins that jobs can name.
type Catalog struct {
	commands map[string]Command
	log      *slog.Logger

	mu        sync.Mutex
	described map[string]Description
	// spare holds the process that described a plugin, until it is configured or idle.
	spare map[string]*supervisor
}

// NewCatalog holds the bundled plugins and the executables in dirs. The first of a name wins.
func NewCatalog(bundled []Command, dirs []string, log *slog.Logger) (*Catalog, error) {
	c := &Catalog{commands: map[string]Command{}, log: log, described: map[string]Description{}, spare: map[string]*supervisor{}}
	all := slices.Clone(bundled)
	for _, dir := range dirs {
		found, err := executablesIn(dir)
		if err != nil {
			return nil, fmt.Errorf("cannot look for plugins: %w", err)
		}
		all = append(all, found...)
	}
	for _, command := range all {
		if first, taken := c.commands[command.Name]; taken {
			log.Warn("a plugin is hidden by another of its name", "hidden", command.Path, "by", first.Path)
			continue
		}
		c.commands[command.Name] = command
	}
	return c, nil
}

func executablesIn(dir string) ([]Command, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, err
	}
	var found []Command
	for _, entry := range entries {
		name, isPlugin := strings.CutPrefix(strings.TrimSuffix(entry.Name(), ".exe"), executablePrefix)
		if !isPlugin {
			continue
		}
		if path, err := exec.LookPath(filepath.Join(dir, entry.Name())); err == nil {
			found = append(found, Command{Name: name, Path: path})
		}
	}
	return found, nil
}

// Names lists the plugins in order.
func (c *Catalog) Names() []string { return slices.Sorted(maps.Keys(c.commands)) }

// Describe asks a plugin what it is, once.
func (c *Catalog) Describe(ctx context.Context, name string) (Description, error) {
	c.mu.Lock()
	description, known := c.described[name]
	c.mu.Unlock()
	if known {
		return description, nil
	}

	s, err := c.supervise(name)
	if err != nil {
		return Description{}, err
	}
	said, err := sdk.NewClient(s).Describe(ctx)
	if err != nil {
		s.close()
		return Description{}, err
	}
	description = Description{Description: said, Path: s.command.Path}

	c.mu.Lock()
	defer c.mu.Unlock()
	if other := c.spare[name]; other != nil {
		other.close()
	}
	c.described[name], c.spare[name] = description, s
	return description, nil
}

// An Instance is a configured plugin. Its process starts again when it has died,
// frozen or been stopped for idling, and calls fail with a passing fault meanwhile.
type Instance struct {
	*sdk.Client
	sdk.Configured
	Description Description
	supervisor  *supervisor
}

// A Config is what a plugin is opened with.
type Config struct {
	Name    string
	Role    sdk.Role
	Options []byte
	// Redact, when set, takes the options' secrets out of the plugin's errors and log.
	Redact func(string) string
}

// Open starts a plugin in a role. A wrong option is an [*option.Error].
func (c *Catalog) Open(ctx context.Context, config Config) (*Instance, error) {
	description, err := c.Describe(ctx, config.Name)
	if err != nil {
		return nil, err
	}
	s, err := c.supervise(config.Name)
	if err != nil {
		return nil, err
	}
	configured, err := s.configure(ctx, config)
	if err != nil {
		s.close()
		return nil, err
	}
	return &Instance{Client: sdk.NewClient(s), Configured: configured, Description: description, supervisor: s}, nil
}

// Close ends the plugin's process.
func (i *Instance) Close() { i.supervisor.close() }

func (c *Catalog) supervise(name string) (*supervisor, error) {
	command, found := c.commands[name]
	if !found {
		return nil, sdk.ErrConfig.Errorf("there is no plugin %q here; put %s%s in a --plugins folder", name, executablePrefix, name)
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if s := c.spare[name]; s != nil {
		delete(c.spare, name)
		return s, nil
	}
	return &supervisor{command: command, log: c.log.With("plugin", name)}, nil
}

// Close ends the processes that no Instance has taken.
func (c *Catalog) Close() {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, s := range c.spare {
		s.close()
	}
	clear(c.spare)
}
