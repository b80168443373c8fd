package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/bucketline/bucketline/host/bus"
	"github.com/bucketline/bucketline/host/control"
	"github.com/bucketline/bucketline/host/job"
	"github.com/bucketline/bucketline/host/ledger"
	"github.com/bucketline/bucketline/host/plugin"
	"github.com/bucketline/bucketline/host/run"
	"github.com/bucketline/bucketline/host/worker"
	"github.com/bucketline/bucketline/sdk/option"
)

// An app holds the flags that every command has, and what the command has opened.
type app struct {
	nats       bus.Options
	pluginDirs []string
	pluginPins map[string]string
	secrets    job.Secrets
	memory     option.Size
	json       bool

	stderr *logDestination
	log    *slog.Logger
	// started is false while an error can only be the command line's.
	started bool
	closers []func()
}

func newApp() *app {
	stderr := &logDestination{out: os.Stderr}
	return &app{stderr: stderr, log: slog.New(plainHandler{out: stderr})}
}

func (a *app) commands() *cobra.Command {
	root := &cobra.Command{
		Use:               "bucketline",
		Short:             "Move data out of and into S3, exactly once",
		Long:              "Move data out of and into S3, exactly once.\n\nEach global flag is also a variable: --state is BUCKETLINE_STATE.",
		SilenceErrors:     true,
		SilenceUsage:      true,
		PersistentPreRunE: func(cmd *cobra.Command, _ []string) error { return a.start(cmd.Root().PersistentFlags()) },
	}
	if build, ok := debug.ReadBuildInfo(); ok {
		root.Version = build.Main.Version
	}
	a.declareFlags(root.PersistentFlags())
	root.AddCommand(
		a.runCommand(), a.traceCommand(), a.validateCommand(), a.schemaCommand(), a.lsCommand(),
		a.serveCommand(), a.deployCommand(), a.rollbackCommand(), a.pauseCommand(), a.resumeCommand(), a.removeCommand(),
		a.statusCommand(), a.triggerCommand(), a.replayCommand(),
		a.failuresCommand(), a.rejectsCommand(),
		group("fingerprints", "Manage the record of delivered objects", a.clearFingerprintsCommand()),
		group("wasm", "Write and try WebAssembly modules", a.wasmNewCommand(), a.wasmTestCommand()),
		a.pluginCommand(),
	)
	return root
}

// group is a command that only holds others.
func group(name, short string, commands ...*cobra.Command) *cobra.Command {
	parent := &cobra.Command{Use: name, Short: short, Args: cobra.NoArgs, RunE: func(cmd *cobra.Command, _ []string) error { return cmd.Help() }}
	parent.AddCommand(commands...)
	return parent
}

func (a *app) declareFlags(flags *pflag.FlagSet) {
	flags.StringVar(&a.nats.State, "state", defaultState(), "the `folder` of the embedded NATS server")
	flags.StringVar(&a.nats.URL, "nats", "", "the `URL` of an outside NATS server, or several with commas")
	flags.StringVar(&a.nats.Credentials, "nats-creds", "", "a NATS credentials `file`")
	flags.StringVar(&a.nats.NKey, "nats-nkey", "", "a `file` with a NATS NKey seed")
	flags.StringVar(&a.nats.TLSCA, "nats-tls-ca", "", "a `file` with the authority that signed NATS's certificate")
	flags.StringVar(&a.nats.TLSCert, "nats-tls-cert", "", "a client certificate `file` for NATS")
	flags.StringVar(&a.nats.TLSKey, "nats-tls-key", "", "the `file` with that certificate's key")
	flags.IntVar(&a.nats.Replicas, "nats-replicas", 0, "the replicas of what is created in NATS (default 3 on a cluster)")
	flags.StringArrayVar(&a.pluginDirs, "plugins", nil, "a `folder` of bucketline-plugin-NAME executables; may be repeated")
	flags.StringToStringVar(&a.pluginPins, "plugin-sha256", nil, "start a plugin only if its executable has this digest, as `NAME=HEX`; may be repeated")
	flags.StringVar(&a.secrets.Dir, "secrets", "", "a `folder` with one file for each secret")
	flags.TextVar(&a.memory, "memory", option.Size(worker.DefaultMemory()), "the `size` that the process and its plugins aim to stay within")
	flags.BoolVar(&a.json, "json", false, "print JSON")
}

func defaultState() string {
	if dir := os.Getenv("XDG_STATE_HOME"); dir != "" {
		return filepath.Join(dir, "bucketline")
	}
	if runtime.GOOS == "windows" || runtime.GOOS == "darwin" {
		dir, _ := os.UserConfigDir()
		return filepath.Join(dir, "bucketline")
	}
	home, _ := os.UserHomeDir()
	return filepath.Join(home, ".local", "state", "bucketline")
}

// syncVariable fills a global flag that is not given from its variable. Those that lead
// to NATS also go the other way, for a nats output that names no server of its own.
func syncVariable(flag *pflag.Flag) error {
	variable := "BUCKETLINE_" + strings.ToUpper(strings.ReplaceAll(flag.Name, "-", "_"))
	if value := os.Getenv(variable); value != "" && !flag.Changed {
		if err := flag.Value.Set(value); err != nil {
			return fmt.Errorf("%s: %w", variable, err)
		}
	}
	if flag.Name == "state" || strings.HasPrefix(flag.Name, "nats") {
		return os.Setenv(variable, flag.Value.String())
	}
	return nil
}

func (a *app) start(flags *pflag.FlagSet) (err error) {
	flags.VisitAll(func(flag *pflag.Flag) { err = cmp.Or(err, syncVariable(flag)) })
	if err != nil {
		return err
	}
	if a.nats.State == "" { // as from a shell's unset variable; a fresh ledger here would deliver everything again
		return errors.New("--state is empty")
	}
	if a.memory < worker.MinMemory {
		return fmt.Errorf("--memory is %s, and the least is %s", a.memory, option.Size(worker.MinMemory))
	}
	if a.json {
		a.log = slog.New(slog.NewJSONHandler(a.stderr, nil))
	}
	a.started = true
	return nil
}

func (a *app) onClose(closer func()) { a.closers = append(a.closers, closer) }

func (a *app) close() {
	for _, closer := range slices.Backward(a.closers) {
		closer()
	}
}

// budget also holds the garbage collector to the host's share of it.
func (a *app) budget() *worker.Budget {
	budget := worker.NewBudget(int64(a.memory))
	holdHeap(budget.Heap())
	return budget
}

// catalog holds the bundled plugins and those in --plugins. Any given first take precedence.
func (a *app) catalog(first ...plugin.Command) (*plugin.Catalog, error) {
	bundled, err := bundledCommands()
	if err != nil {
		return nil, err
	}
	catalog, err := plugin.NewCatalog(append(first, bundled...), a.pluginDirs, a.log)
	if err != nil {
		return nil, usageError{err}
	}
	for name, digest := range a.pluginPins {
		if err := catalog.Pin(name, digest); err != nil {
			return nil, usagef("--plugin-sha256: %w", err)
		}
	}
	a.onClose(catalog.Close)
	return catalog, nil
}

func (a *app) machine() (run.Machine, error) {
	catalog, err := a.catalog()
	return run.Machine{Plugins: catalog, Secrets: a.secrets, Log: a.log}, err
}

func (a *app) bus() (*bus.Bus, error) {
	b, err := bus.Open(a.nats, a.log)
	if err == nil {
		a.onClose(b.Close)
	}
	return b, err
}

func (a *app) ledgers(ctx context.Context) (*ledger.Store, error) {
	b, err := a.bus()
	if err != nil {
		return nil, err
	}
	return ledger.Open(ctx, b)
}

func (a *app) cluster(ctx context.Context) (*control.Cluster, error) {
	b, err := a.bus()
	if err != nil {
		return nil, err
	}
	return a.clusterOn(ctx, b)
}

func (a *app) clusterOn(ctx context.Context, b *bus.Bus) (*control.Cluster, error) {
	machine, err := a.machine()
	if err != nil {
		return nil, err
	}
	return control.Open(ctx, b, machine, filepath.Join(a.nats.State, "files"))
}

// logAsService gives each line its time, level and fields, which a person at a command has no use for.
func (a *app) logAsService() {
	if !a.json {
		a.log = slog.New(slog.NewTextHandler(a.stderr, nil))
	}
}
