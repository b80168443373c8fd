package service

import (
	"context"
	"errors"
	"io"
	"log/slog"
	"net"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/bucketline/bucketline/host/bus"
	"github.com/bucketline/bucketline/host/retry"
)

// AwaitNATS calls open until NATS is there. An error that waiting cannot mend, such as a wrong password, ends it.
func AwaitNATS[T any](ctx context.Context, log *slog.Logger, open func() (T, error)) (T, error) {
	for said := ""; ; retry.Sleep(ctx, time.Second) {
		opened, err := open()
		if err == nil || ctx.Err() != nil || !natsStarting(err) {
			return opened, err
		}
		if said != err.Error() {
			said = err.Error()
			log.Warn("waiting for NATS: " + said)
		}
	}
}

// noPeers is JetStream's answer while too few of a cluster's servers are up to hold a new stream.
const noPeers jetstream.ErrorCode = 10005

func natsStarting(err error) bool {
	if api, ok := errors.AsType[*jetstream.APIError](err); ok && api.ErrorCode == noPeers {
		return true
	}
	if network, ok := errors.AsType[*net.OpError](err); ok {
		return network.Op != "remote error" // which is TLS refusing a certificate
	}
	return bus.Away(err) || errors.Is(err, nats.ErrNoServers) || errors.Is(err, io.EOF) || errors.As(err, new(*net.DNSError))
}
