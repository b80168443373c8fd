// Package wasm runs WebAssembly modules as filters from bytes to bytes.
//
// Compiled code cannot be stopped from inside its process without slowing it many
// times over. So modules run in child processes, which are this binary again, one
// call at a time in each. Whatever goes wrong in one is then that call's doing.
package wasm

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"golang.org/x/time/rate"

	"github.com/bucketline/bucketline/sdk/option"
)

// Options name a module and its limits.
type Options struct {
	Module       option.File     `json:"module" required:"true" doc:"The .wasm file. It is read once, when the job is loaded."`
	Config       option.JSON     `json:"config" doc:"Any value. The module finds it as JSON in the variable BUCKETLINE_CONFIG."`
	Args         []string        `json:"args" doc:"The module's command-line arguments."`
	Memory       option.Size     `json:"memory" default:"256 MiB" min:"1 MiB" max:"4 GiB" doc:"The most memory that one running copy of the module may take."`
	Timeout      option.Duration `json:"timeout" default:"30s" min:"10ms" doc:"How long the module may run without finishing or moving another MiB. Time spent waiting for the job does not count."`
	MaxExpansion int64           `json:"max-expansion" default:"100" min:"1" max:"1000000" doc:"The module may write 16 MiB, and this many bytes more for each byte that it has read."`
}

// A Role is a module's place in a job.
type Role string

// The roles.
const (
	Input  Role = "input"
	Action Role = "action"
	Output Role = "output"
)

// A Failure is a module's own doing: the same bytes would fail again.
type Failure struct{ Reason string }

func (f *Failure) Error() string { return f.Reason }

// ErrInterrupted is in the error of a call whose process was killed from outside or
// could not start. The bytes are not to blame.
var ErrInterrupted = errors.New("the WASM process was interrupted")

const (
	maxModuleSize = 256 << 20
	// maxAnswer bounds what Call holds in memory.
	maxAnswer = 256 << 20
	// tries is how often work that is in hand is given to a new process.
	tries = 4
)

// A Module is checked and ready to run. It is safe for concurrent use. Its processes
// start when they are needed, and end when they have been idle for a moment.
type Module struct {
	name    string
	code    []byte
	setup   setup
	timeout time.Duration

	idle pool
	// cores bounds the calls that have all their input in hand. A stream is not
	// counted, since it may wait for others.
	cores chan struct{}

	log *slog.Logger
	// chatter bounds the lines that all calls together add to the log.
	chatter    *rate.Limiter
	peakMemory atomic.Int64
}

// Load reads a module, and has a process compile and check it. Its errors are
// faults of the options.
func Load(options Options, role Role) (*Module, error) {
	if i := slices.IndexFunc(options.Args, func(arg string) bool { return strings.Contains(arg, "\x00") }); i >= 0 {
		return nil, option.Errorf(fmt.Sprint("args.", i), "an argument cannot hold a NUL")
	}
	name := filepath.Base(string(options.Module))
	config, _ := options.Config.MarshalJSON()
	m := &Module{
		name: name, timeout: time.Duration(options.Timeout),
		setup: setup{
			Role: role, Args: append([]string{name}, options.Args...), Config: string(config),
			Memory: options.Memory, MaxExpansion: options.MaxExpansion, Cache: cacheFolder(),
		},
		cores: make(chan struct{}, runtime.GOMAXPROCS(0)),
		log:   slog.Default(), chatter: rate.NewLimiter(10, 200),
	}
	var err error
	if m.code, err = readCode(string(options.Module)); err != nil {
		return nil, option.Errorf("module", "%v", err)
	}
	err = persist(func() error {
		p, err := m.start(context.Background())
		if err == nil {
			m.idle.put(p)
		}
		return err
	})
	if err != nil {
		return nil, option.Errorf("module", "%v", err)
	}
	return m, nil
}

func readCode(path string) ([]byte, error) {
	name := filepath.Base(path)
	if info, err := os.Stat(path); err == nil && (info.Size() > maxModuleSize || !info.Mode().IsRegular()) {
		return nil, fmt.Errorf("%s is not a file of at most %s", name, option.Size(maxModuleSize))
	}
	code, err := os.ReadFile(path)
	switch {
	case err != nil:
		return nil, err
	case !bytes.HasPrefix(code, []byte("\x00asm")):
		return nil, fmt.Errorf("%s is not a WebAssembly module", name)
	case len(code) > 6 && code[6] == 1: // the header's layer
		return nil, fmt.Errorf("%s is a component; build a core module, for wasip1", name)
	}
	return code, nil
}

// persist repeats try while it is interrupted.
func persist(try func() error) (err error) {
	for range tries {
		if err = try(); !errors.Is(err, ErrInterrupted) {
			break
		}
	}
	return err
}

// LogTo says where the module's stderr goes. Call it before the module runs.
func (m *Module) LogTo(log *slog.Logger) { m.log = log }

// PeakMemory is the most memory that the module has had in any call.
func (m *Module) PeakMemory() int64 { return m.peakMemory.Load() }

// Close ends the idle processes at once. The module can still be used.
func (m *Module) Close() { m.idle.empty() }

// Call gives the module all its input at once, and puts its output in place of what
// answer holds. The log knows the input as subject. A call that is interrupted is made again.
func (m *Module) Call(ctx context.Context, subject string, input []byte, answer *bytes.Buffer) error {
	select {
	case m.cores <- struct{}{}:
		defer func() { <-m.cores }()
	case <-ctx.Done():
		return context.Cause(ctx)
	}
	return persist(func() error {
		s := &Stream{module: m, ctx: ctx, subject: subject, chunk: input, last: true}
		defer s.Close()
		answer.Reset()
		if _, err := answer.ReadFrom(io.LimitReader(s, maxAnswer+1)); err != nil || answer.Len() <= maxAnswer {
			return err
		}
		return m.failure("wrote more than " + option.Size(maxAnswer).String() + " for one batch")
	})
}

func (m *Module) failure(what string) *Failure { return &Failure{Reason: m.name + " " + what} }

// ended turns the end of a call into its error, if it has one.
func (m *Module) ended(v verdict) error {
	for peak := m.peakMemory.Load(); v.Memory > peak && !m.peakMemory.CompareAndSwap(peak, v.Memory); {
		peak = m.peakMemory.Load()
	}
	if v.Fault != "" {
		return m.failure(v.Fault)
	}
	return nil
}
