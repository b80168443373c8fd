package bus

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"net"
	"net/url"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/gofrs/flock"
	"github.com/nats-io/nats-server/v2/server"
)

// startTimeout is how long a server has to recover its store, here or in another process.
const startTimeout = time.Minute

// handshakes is how often a command tries to greet a server that takes its connection.
const handshakes = 10

// An embedded is the server of one state folder. Whichever process holds the
// folder's lock hosts it on loopback, and leaves its URL, with a token, in a file
// that only this user can read.
type embedded struct {
	dir  string
	lock *flock.Flock
	log  *slog.Logger

	mu        sync.Mutex
	server    *server.Server // nil while another process hosts it
	lastToken string
	dialed    bool // the last try reached a server
	closed    bool
}

func serverDir(state string) string { return filepath.Join(state, "nats") }

// InUse reports whether there can be anything to read: on an outside server, or in a state that has been opened before.
func (o Options) InUse() bool {
	_, err := os.Stat(serverDir(o.State))
	return o.URL != "" || err == nil
}

func newEmbedded(state string, log *slog.Logger) (*embedded, error) {
	dir := serverDir(state)
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, fmt.Errorf("cannot make the state folder: %w", err)
	}
	return &embedded{dir: dir, lock: flock.New(filepath.Join(dir, "lock")), log: log}, nil
}

func (e *embedded) urlFile() string { return filepath.Join(e.dir, "url") }

// InProcessConn is called for each connection and reconnection, so a process takes
// over as soon as the last host has gone.
func (e *embedded) InProcessConn() (net.Conn, error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.dialed = false
	for deadline := time.Now().Add(startTimeout); !e.closed; time.Sleep(10 * time.Millisecond) {
		if err := e.hostIfFree(); err != nil {
			return nil, err
		}
		conn, err := e.dial()
		if e.dialed = err == nil; e.dialed || time.Now().After(deadline) {
			return conn, err
		}
	}
	return nil, net.ErrClosed
}

func (e *embedded) dial() (net.Conn, error) {
	text, err := os.ReadFile(e.urlFile())
	if err != nil {
		return nil, err
	}
	address, err := url.Parse(string(text))
	if err != nil {
		return nil, err
	}
	e.lastToken = address.User.Username()
	return net.Dial("tcp", address.Host)
}

func (e *embedded) answered() bool {
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.dialed
}

func (e *embedded) token() string {
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.lastToken
}

func (e *embedded) hostIfFree() error {
	if e.server != nil {
		return nil
	}
	if free, err := e.lock.TryLock(); err != nil || !free {
		return err
	}
	if err := e.host(); err != nil {
		e.stop()
		return err
	}
	return nil
}

func (e *embedded) host() (err error) {
	if err := os.Remove(e.urlFile()); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	token := rand.Text()
	e.server, err = server.NewServer(&server.Options{
		Host: "127.0.0.1", Port: server.RANDOM_PORT, Authorization: token, NoSigs: true,
		JetStream: true, StoreDir: e.dir, SyncAlways: true,
		// This timer also frees the space of what is purged. Most runs end before its default of two minutes.
		SyncInterval: time.Second,
	})
	if err != nil {
		return err
	}
	log := &serverLog{log: e.log}
	e.server.SetLogger(log, false, false)
	e.server.Start()
	if err := log.failure(); err != nil {
		return err
	}
	if !e.server.ReadyForConnections(startTimeout) || !e.server.JetStreamEnabled() {
		return errors.New("the embedded NATS server did not start")
	}
	address := url.URL{Scheme: "nats", User: url.User(token), Host: e.server.Addr().String()}
	return os.WriteFile(e.urlFile(), []byte(address.String()), 0o600)
}

func (e *embedded) stop() {
	if e.server != nil {
		_ = os.Remove(e.urlFile())
		e.server.Shutdown()
		e.server.WaitForShutdown()
		e.server = nil
	}
	_ = e.lock.Unlock()
}

func (e *embedded) close() {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.closed = true
	e.stop()
}

// A serverLog keeps the error that stops the server, which its own logger would exit on.
type serverLog struct {
	log   *slog.Logger
	mu    sync.Mutex
	fatal error
}

func (l *serverLog) failure() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.fatal
}

func (l *serverLog) Fatalf(format string, args ...any) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.fatal = fmt.Errorf(format, args...)
}

func (l *serverLog) Errorf(format string, args ...any) {
	l.log.Warn("NATS: " + fmt.Sprintf(format, args...))
}

func (l *serverLog) Warnf(format string, args ...any) {
	l.log.Debug("NATS: " + fmt.Sprintf(format, args...))
}

func (*serverLog) Noticef(string, ...any) {}
func (*serverLog) Debugf(string, ...any)  {}
func (*serverLog) Tracef(string, ...any)  {}
