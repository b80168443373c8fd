package bus

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/bucketline/bucketline/host/retry"
)

const (
	requestTimeout = 5 * time.Second
	// patience outlasts an election, a restart or a takeover of the embedded server.
	patience = time.Minute
)

// Persist repeats a request for as long as NATS is away.
func Persist(ctx context.Context, request func(context.Context) error) error {
	deadline := time.Now().Add(patience)
	for {
		requestCtx, cancel := context.WithTimeout(ctx, requestTimeout)
		err := request(requestCtx)
		cancel()
		switch {
		case err == nil || !Away(err):
			return err
		case time.Now().After(deadline):
			return fmt.Errorf("NATS has not answered for %s: %w", patience, err)
		}
		if retry.Sleep(ctx, 100*time.Millisecond); ctx.Err() != nil {
			return context.Cause(ctx)
		}
	}
}

// passingCodes are JetStream's errors in an election, a shutdown or a rush.
var passingCodes = []jetstream.ErrorCode{
	10008, // temporarily unavailable
	10009, // not the leader
	10077, // the store is closed
	10118, // the stream is offline
	10163, // a new leader cannot check revisions yet
	10167, // too many requests
}

var errLagging = errors.New("the server that answered is behind")

// Away reports whether an error means that NATS cannot answer for now.
func Away(err error) bool {
	if api, ok := errors.AsType[*jetstream.APIError](err); ok {
		return slices.Contains(passingCodes, api.ErrorCode)
	}
	for _, sign := range []error{
		context.DeadlineExceeded, nats.ErrTimeout, nats.ErrNoResponders, nats.ErrReconnectBufExceeded,
		nats.ErrDisconnected, jetstream.ErrNoStreamResponse, errLagging,
	} {
		if errors.Is(err, sign) {
			return true
		}
	}
	return false
}
