package plugin

import (
	"context"
	"fmt"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
)

// A link is the gRPC connection to one process, with errors fit for the log.
type link struct {
	supervisor *supervisor
	process    *process
}

// Invoke implements grpc.ClientConnInterface.
func (l link) Invoke(ctx context.Context, method string, request, reply any, options ...grpc.CallOption) error {
	return l.explain(ctx, l.process.conn.Invoke(ctx, method, request, reply, options...))
}

// NewStream implements grpc.ClientConnInterface.
func (l link) NewStream(ctx context.Context, desc *grpc.StreamDesc, method string, options ...grpc.CallOption) (grpc.ClientStream, error) {
	stream, err := l.process.conn.NewStream(ctx, desc, method, options...)
	return explainedStream{ClientStream: stream, link: l, ctx: ctx}, l.explain(ctx, err)
}

type explainedStream struct {
	grpc.ClientStream
	link link
	ctx  context.Context
}

func (e explainedStream) RecvMsg(message any) error {
	return e.link.explain(e.ctx, e.ClientStream.RecvMsg(message))
}

// explain puts the fate of a process in place of the transport's word for it. A
// store's outage has the same code as a lost connection, so only a ping can tell.
func (l link) explain(ctx context.Context, err error) error {
	reply, isReply := status.FromError(err)
	switch code := reply.Code(); {
	case err == nil || !isReply:
		return err
	case ctx.Err() != nil:
		return ctx.Err()
	case (code == codes.Unavailable || code == codes.Canceled) && !l.supervisor.alive(ctx, l.process):
		return fmt.Errorf("plugin %s %s", l.supervisor.command.Name, l.process.end(crashed))
	default:
		return status.Error(code, l.supervisor.redact(reply.Message()))
	}
}
