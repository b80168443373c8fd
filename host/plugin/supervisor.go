package plugin

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/connectivity"
	"google.golang.org/grpc/status"

	"github.com/bucketline/bucketline/sdk"
)

const (
	// A process that leaves a heartbeat unanswered for frozenAfter is killed.
	heartbeatEvery = 2 * time.Second
	frozenAfter    = 10 * time.Second
	// A process with no call for idleAfter is stopped, so that an idle job costs nothing.
	idleAfter = 20 * time.Second
)

var errClosed = errors.New("the plugin has been closed")

// A supervisor is a gRPC connection that keeps a plugin's process behind it.
type supervisor struct {
	command  Command
	log      *slog.Logger
	redactor atomic.Pointer[func(string) string]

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
	configured, err := sdk.NewClient(s).Configure(ctx, config.Role, config.Options)
	if err == nil {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.config = &config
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
	return s.explain(p, p.conn.Invoke(ctx, method, request, reply, options...))
}

// NewStream implements grpc.ClientConnInterface. The stream counts as a call until ctx ends.
func (s *supervisor) NewStream(ctx context.Context, desc *grpc.StreamDesc, method string, options ...grpc.CallOption) (grpc.ClientStream, error) {
	p, err := s.acquire(ctx)
	if err != nil {
		return nil, err
	}
	context.AfterFunc(ctx, s.release)
	stream, err := p.conn.NewStream(ctx, desc, method, options...)
	return explainedStream{ClientStream: stream, supervisor: s, process: p}, s.explain(p, err)
}

type explainedStream struct {
	grpc.ClientStream
	supervisor *supervisor
	process    *process
}

func (e explainedStream) RecvMsg(message any) error {
	return e.supervisor.explain(e.process, e.ClientStream.RecvMsg(message))
}

// explain puts the fate of a process in place of the transport's word for it.
func (s *supervisor) explain(p *process, err error) error {
	reply, isReply := status.FromError(err)
	switch code := reply.Code(); {
	case err == nil || !isReply:
		return err
	case (code == codes.Unavailable || code == codes.Canceled) && p.conn.GetState() != connectivity.Ready:
		return fmt.Errorf("plugin %s %s", s.command.Name, p.end(crashed))
	default:
		return status.Error(code, s.redact(reply.Message()))
	}
}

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
		s.log.Warn("the plugin " + s.current.end(crashed) + "; starting it again")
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
	p, err := launch(ctx, s.command, &stderrLog{log: s.log, redact: s.redact})
	if err != nil || s.config == nil {
		return p, err
	}
	ctx, cancel := context.WithTimeout(ctx, frozenAfter)
	defer cancel()
	if _, err := sdk.NewClient(p.conn).Configure(ctx, s.config.Role, s.config.Options); err != nil {
		p.end(stopped)
		return nil, fmt.Errorf("plugin %s did not start again: %w", s.command.Name, err)
	}
	return p, nil
}

// watch ends a process that is frozen or idle.
func (s *supervisor) watch(p *process) {
	for {
		select {
		case <-p.ended:
			return
		case <-time.After(heartbeatEvery):
		}
		if s.retireIfIdle(p) {
			return
		}
		if err := p.ping(context.Background()); status.Code(err) == codes.DeadlineExceeded {
			p.end(frozen)
		} else if err != nil {
			p.end(crashed)
		}
	}
}

func (s *supervisor) retireIfIdle(p *process) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.current != p || s.calls > 0 || time.Since(s.lastCall) < idleAfter {
		return false
	}
	p.end(stopped)
	s.current = nil
	return true
}

func (s *supervisor) close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.closed = true
	if s.current != nil {
		s.current.end(stopped)
	}
}
