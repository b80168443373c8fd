// Package bus connects to NATS: to an outside server, or to one that it embeds.
package bus

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

// Options say which NATS to use.
type Options struct {
	// URL names outside servers. When it is empty, the server is embedded under State.
	URL   string
	State string

	// Credentials, NKey and the TLS options name files. A user or a token goes in the URL.
	Credentials string
	NKey        string
	TLSCA       string
	TLSCert     string
	TLSKey      string

	// Replicas is for what the bus creates. Zero means three on a cluster, else one.
	Replicas int
}

// A Bus is a connection to NATS that outlasts restarts of the server.
type Bus struct {
	Conn      *nats.Conn
	JetStream jetstream.JetStream
	replicas  int
	embedded  *embedded
	// link ends with the present connection, whose requests will then get no reply.
	link atomic.Pointer[link]
}

type link struct {
	context.Context
	cut context.CancelFunc
}

// Link ends when the present connection breaks.
func (b *Bus) Link() context.Context { return b.link.Load() }

func (b *Bus) relink() {
	ctx, cut := context.WithCancel(context.Background())
	if last := b.link.Swap(&link{ctx, cut}); last != nil {
		last.cut()
	}
}

// Open connects.
func Open(options Options, log *slog.Logger) (*Bus, error) {
	b := &Bus{replicas: options.Replicas}
	b.relink()
	connect, err := options.security()
	if err != nil {
		return nil, err
	}
	if options.URL == "" {
		if b.embedded, err = newEmbedded(options.State, log); err != nil {
			return nil, err
		}
		connect = []nats.Option{nats.InProcessServer(b.embedded), nats.TokenHandler(b.embedded.token)}
	}
	connect = append(connect,
		nats.Name("bucketline"),
		nats.MaxReconnects(-1),
		nats.ReconnectWait(100*time.Millisecond),
		nats.PingInterval(3*time.Second), // A server that hangs is left after nine seconds, not six minutes.
		nats.IgnoreAuthErrorAbort(),
		nats.DisconnectErrHandler(func(*nats.Conn, error) { b.relink() }),
		nats.ErrorHandler(func(_ *nats.Conn, _ *nats.Subscription, err error) { log.Warn("NATS: " + err.Error()) }),
	)
	b.Conn, err = nats.Connect(options.URL, connect...)
	// The process that hosts the embedded server can end in the middle of the handshake.
	for tries := 1; err != nil && b.embedded != nil && b.embedded.answered() && tries < handshakes; tries++ {
		b.Conn, err = nats.Connect(options.URL, connect...)
	}
	if err != nil {
		b.Close()
		if options.URL == "" {
			return nil, fmt.Errorf("cannot open the state in %s: %w", options.State, err)
		}
		return nil, fmt.Errorf("cannot connect to the NATS server that --nats names: %w", err)
	}
	if b.JetStream, err = jetstream.New(b.Conn); err == nil {
		err = b.checkJetStream()
	}
	if err != nil {
		b.Close()
		return nil, err
	}
	if b.replicas == 0 {
		b.replicas = 1
		if b.Conn.ConnectedClusterName() != "" {
			b.replicas = 3
		}
	}
	return b, nil
}

// checkJetStream spares a minute's wait for a server that will never answer. One
// without JetStream of its own may reach another's.
func (b *Bus) checkJetStream() error {
	if own, _ := b.Conn.ConnectedServerJetStream(); own || b.embedded != nil {
		return nil
	}
	if _, err := b.JetStream.AccountInfo(context.Background()); errors.Is(err, jetstream.ErrJetStreamNotEnabled) {
		return errors.New("the NATS server that --nats names has no JetStream; start it with --jetstream")
	}
	return nil
}

func (o Options) security() ([]nats.Option, error) {
	var options []nats.Option
	if o.Credentials != "" {
		options = append(options, nats.UserCredentials(o.Credentials))
	}
	if o.NKey != "" {
		nkey, err := nats.NkeyOptionFromSeed(o.NKey)
		if err != nil {
			return nil, err
		}
		options = append(options, nkey)
	}
	if o.TLSCA != "" {
		options = append(options, nats.RootCAs(o.TLSCA))
	}
	if o.TLSCert != "" {
		options = append(options, nats.ClientCert(o.TLSCert, o.TLSKey))
	}
	return options, nil
}

// Close disconnects, and stops the embedded server if this process hosts it.
func (b *Bus) Close() {
	if b.Conn != nil {
		b.Conn.Close()
	}
	if b.embedded != nil {
		b.embedded.close()
	}
}
