// Package plugin finds, launches and supervises plugin processes.
package plugin

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"strings"
	"sync"

	"google.golang.org/grpc"

	"github.com/bucketline/bucketline/sdk"
)

// A Description is what a plugin says of itself, and where it was found.
type Description struct {
	sdk.Description
	Path string `json:"path"`
}

// A Catalog holds the plugins that jobs can name.
type Catalog struct {
	commands map[string]Command
	log      *slog.Logger
	timing   timing

	mu        sync.Mutex
	described map[string]Description
	// spare holds the process that described a plugin, until it is configured or idle.
	spare map[string]*supervisor
}

// NewCatalog holds the bundled plugins and the executables in dirs. The first of a name wins.
func NewCatalog(bundled []Command, dirs []string, log *slog.Logger) (*Catalog, error) {
	sweepSocketDirs()
	c := &Catalog{commands: map[string]Command{}, log: log, timing: defaultTiming, described: map[string]Description{}, spare: map[string]*supervisor{}}
	all := slices.Clone(bundled)
	for _, dir := range dirs {
		found, err := executablesIn(dir, log)
		if err != nil {
			return nil, fmt.Errorf("cannot look for plugins: %w", err)
		}
		all = append(all, found...)
	}
	for _, command := range all {
		if first, taken := c.commands[command.Name]; taken {
			if first.Path != command.Path {
				log.Warn(fmt.Sprintf("%s is left out: %s is already the plugin %s", command.Path, first.Path, command.Name))
			}
			continue
		}
		c.commands[command.Name] = command
	}
	return c, nil
}

// Pin holds a plugin's executable to a SHA-256, at every start of its process. Call
// it before the catalog is used.
func (c *Catalog) Pin(name, digest string) error {
	command, found := c.commands[name]
	if !found {
		return fmt.Errorf("there is no plugin %q to pin", name)
	}
	if sum, err := hex.DecodeString(digest); err != nil || len(sum) != sha256.Size {
		return fmt.Errorf("the pin of plugin %s is not a SHA-256, which has 64 hex digits", name)
	}
	command.pin = strings.ToLower(digest)
	c.commands[name] = command
	return nil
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
	if err := said.Check(); err != nil {
		s.close()
		return Description{}, sdk.ErrConfig.Errorf("plugin %s (%s) cannot be used: %w", name, s.command.Path, err)
	}
	said.Name = name // jobs go by the file's name, so a renamed copy can stand beside the original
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

// ShownURL is the location's URL as logs and records may hold it, without any secret that is part of it.
func (i *Instance) ShownURL() string { return i.supervisor.redact(i.Location.URL) }

// Send is the client's, with the secrets taken out of what the service has answered.
func (i *Instance) Send(ctx context.Context, events []sdk.Event) ([]sdk.Refusal, error) {
	refusals, err := i.Client.Send(ctx, events)
	for n := range refusals {
		refusals[n].Reason = i.supervisor.redact(refusals[n].Reason)
	}
	return refusals, err
}

// A Config is what a plugin is opened with.
type Config struct {
	Name    string
	Role    sdk.Role
	Options []byte
	// Redact, when set, takes the options' secrets out of the plugin's errors and log.
	Redact func(string) string
	// Job, when set, is named in the plugin's log.
	Job string
	// Restarted, when set, hears of each process that died or froze and is replaced.
	Restarted func()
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

// Rest ends the plugin's process until the next call, unless one is under way.
func (i *Instance) Rest() { i.supervisor.rest() }

// Close ends the plugin's process.
func (i *Instance) Close() { i.supervisor.close() }

// Connect gives the conformance kit a process of its own, which it configures itself.
// So the process is neither stopped for idling nor replaced when it dies.
func (c *Catalog) Connect(ctx context.Context, name string, redact func(string) string) (conn grpc.ClientConnInterface, stop func(), err error) {
	s, err := c.supervise(name)
	if err != nil {
		return nil, nil, err
	}
	s.redactor.Store(&redact)
	p, err := s.acquire(ctx) // never released, so never idle
	if err != nil {
		return nil, nil, err
	}
	return link{s, p}, s.close, nil
}

func (c *Catalog) supervise(name string) (*supervisor, error) {
	command, found := c.commands[name]
	if !found {
		return nil, sdk.ErrConfig.Errorf("there is no plugin %q here; put %s%s in a --plugins folder", name, ExecutablePrefix, name)
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if s := c.spare[name]; s != nil {
		delete(c.spare, name)
		return s, nil
	}
	return &supervisor{command: command, timing: c.timing, log: c.log.With("plugin", name)}, nil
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
