package nats

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"strings"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/bucketline/bucketline/sdk"
)

const (
	ackTimeout = 10 * time.Second
	// maxPending is above what all calls of Send hold at once, so that none stalls.
	maxPending = 64 * window
)

// A connection lasts until its first fault. It never reconnects, since the host
// does the retrying and the next Send dials again.
type connection struct {
	jetstream.JetStream
	// servers names the servers, without their credentials.
	servers string
	// alive ends, with the cause, when no more acknowledgements will come.
	alive context.Context
}

func dial(c Config) (_ *connection, err error) {
	embedded := false
	if c.URL == "" {
		if c, embedded, err = c.onHostServer(); err != nil {
			return nil, err
		}
	}
	servers, err := serverNames(c.URL)
	if err != nil {
		return nil, err
	}
	if embedded {
		servers += " (the embedded server, since the output has no url)"
	}
	options, err := c.credentials()
	if err != nil {
		return nil, sdk.ErrConfig.Errorf("cannot use the credentials for NATS: %v", err)
	}
	alive, end := context.WithCancelCause(context.Background())
	conn, err := nats.Connect(c.URL, append(options,
		nats.Name("bucketline output"),
		nats.NoReconnect(),
		nats.ClosedHandler(func(*nats.Conn) { end(fmt.Errorf("lost the connection to NATS at %s", servers)) }),
		nats.ErrorHandler(func(conn *nats.Conn, _ *nats.Subscription, err error) {
			// A forbidden message gets no reply. The server's text would quote its subject.
			if errors.Is(err, nats.ErrPermissionViolation) && !strings.Contains(err.Error(), `"`+jetstream.DefaultAPIPrefix) {
				end(sdk.ErrDenied.Errorf("NATS at %s does not let this user publish to the subject, or subscribe to _INBOX.> for the replies", servers))
				conn.Close()
			}
		}),
	)...)
	if err != nil {
		end(err)
		return nil, explainDial(servers, err)
	}
	js, err := jetstream.New(conn, jetstream.WithPublishAsyncMaxPending(maxPending), jetstream.WithPublishAsyncTimeout(ackTimeout))
	if err != nil {
		conn.Close()
		return nil, err
	}
	return &connection{js, servers, alive}, nil
}

func serverNames(address string) (string, error) {
	var names []string
	for server := range strings.SplitSeq(address, ",") {
		if server = strings.TrimSpace(server); !strings.Contains(server, "://") {
			server = "nats://" + server
		}
		u, err := url.Parse(server)
		if err != nil {
			return "", sdk.ErrConfig.Errorf("the url of output nats must look like nats://host:4222")
		}
		names = append(names, u.Host)
	}
	return strings.Join(names, ","), nil
}

// credentials gives the options for logging in and for TLS, once it has tried their files.
func (c Config) credentials() ([]nats.Option, error) {
	options := []nats.Option{nats.UserInfo(c.User, string(c.Password)), nats.Token(string(c.Token))}
	if c.CredsFile != "" {
		options = append(options, nats.UserCredentials(string(c.CredsFile)))
	}
	if c.NKeyFile != "" {
		nkey, err := nats.NkeyOptionFromSeed(string(c.NKeyFile))
		if err != nil {
			return nil, err
		}
		options = append(options, nkey)
	}
	if c.CAFile != "" {
		options = append(options, nats.RootCAs(string(c.CAFile)))
	}
	if c.CertFile != "" {
		options = append(options, nats.ClientCert(string(c.CertFile), string(c.KeyFile)))
	}
	var trial nats.Options
	for _, apply := range options {
		if err := apply(&trial); err != nil {
			return nil, err
		}
	}
	return options, nil
}

func explainDial(servers string, err error) error {
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	errorf := fmt.Errorf
	if untrusted || errors.Is(err, fs.ErrNotExist) ||
		errors.Is(err, nats.ErrSecureConnWanted) || errors.Is(err, nats.ErrNoInfoReceived) || errors.Is(err, nats.ErrNkeysNotSupported) {
		errorf = sdk.ErrConfig.Errorf
	} else if errors.Is(err, nats.ErrAuthorization) {
		errorf = sdk.ErrCredentials.Errorf
	}
	return errorf("cannot connect to NATS at %s: %s", servers, plain(err))
}

// plain drops the client library's prefix from an error's text.
func plain(err error) string {
	if api, ok := errors.AsType[*jetstream.APIError](err); ok {
		return api.Description
	}
	return strings.ReplaceAll(err.Error(), "nats: ", "")
}
