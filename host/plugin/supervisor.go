package plugin

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/connectivity"

	"github.com/bucketline/bucketline/sdk"
	"github.com/bucketline/bucketline/sdk/option"
)

// A timing says how long a supervisor waits.
type timing struct {
	// start is for the handshake and the first answer, and again for a restart's Configure.
	start time.Duration
	// A process that leaves a heartbeat unanswered for frozen is killed.
	heartbeat, frozen time.Duration
	// A process with no call for idle is stopped, so that an idle job costs nothing.
	idle time.Duration
}

var defaultTiming = timing{start: 10 * time.Second, heartbeat: 2 * time.Second, frozen: 10 * time.Second, idle: 20 * time.Second}

var errClosed = errors.New("the plugin has been closed")

// A supervisor is a gRPC connection that keeps a plugin's process behind it.
type supervisor struct {
	command  Command
	timing   timing
	log      *slog.Logger
	redactor atomic.Pointer[func(string) string]
	jobLog   atomic.Pointer[slog.Logger]

	mu       sync.Mutex
	current  *process
	config   *Config // nil until configured
	calls    int
	lastCall time.Time
	closed   bool
}

// configure configures the current process, and each later one in the same way.
func (s *supervisor) configure(ctx context.Context, config Config) (sdk.Configured, error) {
	if config.Redact != nil {
		s.redactor.Store(&config.Redact)
	}
	if config.Job != "" {
		s.jobLog.Store(s.log.With("job", config.Job))
	}
	p, err := s.acquire(ctx)
	if err != nil {
		return sdk.Configured{}, err
	}
	defer s.release()
	configured, err := s.apply(ctx, p, config)
	if err == nil {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.config = &config
	}
	return configured, err
}

// apply has a deadline, since a plugin can hang in Configure and still answer its heartbeat.
func (s *supervisor) apply(ctx context.Context, p *process, config Config) (sdk.Configured, error) {
	late := fmt.Errorf("plugin %s did not answer Configure within %s", s.command.Name, s.timing.start)
	ctx, cancel := within(ctx, s.timing.start, late)
	defer cancel()
	configured, err := sdk.NewClient(link{s, p}).Configure(ctx, config.Role, config.Options)
	if err != nil && ctx.Err() != nil {
		return configured, context.Cause(ctx)
	}
	if problem, ok := errors.AsType[*option.Error](err); ok {
		problem.Message = s.redact(problem.Message)
	}
	return configured, err
}

// Invoke implements grpc.ClientConnInterface.
func (s *supervisor) Invoke(ctx context.Context, method string, request, reply any, options ...grpc.CallOption) error {
	p, err := s.acquire(ctx)
	if err != nil {
		return err
	}
	defer s.release()
	return link{s, p}.Invoke(ctx, method, request, reply, options...)
}

// NewStream implements grpc.ClientConnInterface. The stream counts as a call until ctx ends.
func (s *supervisor) NewStream(ctx context.Context, desc *grpc.StreamDesc, method string, options ...grpc.CallOption) (grpc.ClientStream, error) {
	p, err := s.acquire(ctx)
	if err != nil {
		return nil, err
	}
	context.AfterFunc(ctx, s.release)
	return link{s, p}.NewStream(ctx, desc, method, options...)
}

// logger names the job once there is one. A process can be started before that, to describe itself.
func (s *supervisor) logger() *slog.Logger { return cmp.Or(s.jobLog.Load(), s.log) }

func (s *supervisor) redact(text string) string {
	if redact := s.redactor.Load(); redact != nil {
		return (*redact)(text)
	}
	return text
}

func (s *supervisor) acquire(ctx context.Context) (*process, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed {
		return nil, errClosed
	}
	if s.current != nil && s.current.conn.GetState() != connectivity.Ready {
		s.logger().Warn("the plugin " + s.current.end(crashed) + "; starting it again")
		if s.config != nil && s.config.Restarted != nil {
			s.config.Restarted()
		}
		s.current = nil
	}
	if s.current == nil {
		p, err := s.start(ctx)
		if err != nil {
			return nil, err
		}
		s.current = p
		go s.watch(p)
	}
	s.calls++
	return s.current, nil
}

func (s *supervisor) release() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.calls--
	s.lastCall = time.Now()
}

func (s *supervisor) start(ctx context.Context) (*process, error) {
	p, err := launch(ctx, s.command, &output{log: s.logger, redact: s.redact}, s.timing.start)
	if err != nil {
		return nil, fmt.Errorf("plugin %s (%s) did not start: %w", s.command.Name, s.command.Path, err)
	}
	if s.config == nil {
		return p, nil
	}
	if _, err := s.apply(ctx, p, *s.config); err != nil {
		p.end(stopped)
		return nil, fmt.Errorf("plugin %s did not start again: %w", s.command.Name, err)
	}
	return p, nil
}

// watch ends a process that is dead, frozen or idle.
func (s *supervisor) watch(p *process) {
	for {
		select {
		case <-p.child.exited:
			p.end(crashed)
			return
		case <-time.After(s.timing.heartbeat):
		}
		if s.retireIfIdle(p) || !s.alive(context.Background(), p) {
			return
		}
	}
}

// alive pings a process, and ends it if that fails. It gives no verdict once ctx is over.
func (s *supervisor) alive(ctx context.Context, p *process) bool {
	// The caller's deadline must not travel with the ping, or the plugin's clock could end it.
	pingCtx, cancel := context.WithCancel(context.Background())
	defer cancel()
	defer context.AfterFunc(ctx, cancel)()
	timer := time.AfterFunc(s.timing.frozen, func() { p.end(frozen) })
	defer timer.Stop()
	if err := p.ping(pingCtx); err != nil && ctx.Err() == nil {
		p.end(crashed)
		return false
	}
	return true
}

func (s *supervisor) retireIfIdle(p *process) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.current != p || s.calls > 0 || time.Since(s.lastCall) < s.timing.idle {
		return false
	}
	p.end(stopped)
	s.current = nil
	return true
}

func (s *supervisor) rest() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.current != nil && s.calls == 0 {
		s.current.end(stopped)
		s.current = nil
	}
}

func (s *supervisor) close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.closed = true
	if s.current != nil {
		s.current.end(stopped)
	}
}
