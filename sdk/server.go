package sdk

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync/atomic"
	"unicode/utf8"

	"google.golang.org/grpc"
	"google.golang.org/grpc/mem"

	pluginv1 "github.com/bucketline/bucketline/proto/bucketline/plugin/v1"
	"github.com/bucketline/bucketline/sdk/option"
)

// maxPage keeps a page of long keys well inside one message.
const maxPage = 1000

// Register offers the plugin on a gRPC server. [Serve] calls it; so do tests that
// want no process.
func (p Plugin) Register(registrar grpc.ServiceRegistrar) {
	s := &server{plugin: p, description: p.Describe().toWire()}
	s.opened.Store(&opened{})
	pluginv1.RegisterPluginServiceServer(registrar, s)
}

// A server is the plugin's end of the protocol.
type server struct {
	pluginv1.UnimplementedPluginServiceServer
	plugin Plugin
	// description is made once, since the host also asks for it as a heartbeat.
	description *pluginv1.DescribeResponse
	opened      atomic.Pointer[opened]
}

func (s *server) lacks(call string) error {
	return errorToWire(ErrUnsupported.Errorf("plugin %s does not offer %s", s.plugin.Name, call))
}

func (s *server) Describe(context.Context, *pluginv1.DescribeRequest) (*pluginv1.DescribeResponse, error) {
	return s.description, nil
}

func (s *server) Configure(ctx context.Context, request *pluginv1.ConfigureRequest) (*pluginv1.ConfigureResponse, error) {
	var role role
	switch {
	case request.GetRole() == pluginv1.Role_ROLE_SOURCE && s.plugin.Input != nil:
		role = s.plugin.Input.role
	case request.GetRole() == pluginv1.Role_ROLE_SINK && s.plugin.Output != nil:
		role = s.plugin.Output.role
	default:
		return nil, s.lacks("that role")
	}
	// What open makes may keep the context, and lives as long as the process.
	o, err := role.open(context.WithoutCancel(ctx), []byte(request.GetOptions()))
	if problem, ok := errors.AsType[*option.Error](err); ok {
		message := (&option.Error{Message: problem.Message, Hint: problem.Hint}).Error()
		return &pluginv1.ConfigureResponse{Problem: &pluginv1.OptionProblem{Path: problem.Path, Message: message}}, nil
	} else if err != nil {
		return nil, errorToWire(err)
	}
	s.opened.Store(o)

	response := &pluginv1.ConfigureResponse{Location: Location{URL: s.plugin.Name + "://"}.toWire()}
	if o.locator != nil {
		response.Location = o.locator.Location().toWire()
	}
	if o.templater != nil {
		response.Placeholders = o.templater.Placeholders()
	}
	return response, nil
}

func (s *server) List(request *pluginv1.ListRequest, stream pluginv1.PluginService_ListServer) error {
	source := s.opened.Load().source
	if source == nil {
		return s.lacks("List")
	}
	query := Query{Prefix: request.GetPrefix(), Delimiter: request.GetDelimiter(), Versions: request.GetVersions()}
	return errorToWire(source.List(stream.Context(), query, func(objects []Object) error {
		if len(objects) == 0 { // still a sign of progress
			return stream.Send(&pluginv1.ListResponse{})
		}
		for page := range slices.Chunk(objects, maxPage) {
			wire := make([]*pluginv1.Object, len(page))
			for i, object := range page {
				if !utf8.ValidString(object.Key) {
					return ErrData.Errorf("plugin %s listed the key %q, which is not UTF-8", s.plugin.Name, object.Key)
				}
				wire[i] = object.toWire()
			}
			if err := stream.Send(&pluginv1.ListResponse{Objects: wire}); err != nil {
				return err
			}
		}
		return nil
	}))
}

func (s *server) Stat(ctx context.Context, request *pluginv1.StatRequest) (*pluginv1.StatResponse, error) {
	stater := s.opened.Load().stater
	if stater == nil {
		return nil, s.lacks("Stat")
	}
	object, err := stater.Stat(ctx, StatQuery{Key: request.GetKey(), Version: request.GetVersion(), Tags: request.GetTags()})
	return &pluginv1.StatResponse{Object: object.toWire()}, errorToWire(err)
}

func (s *server) Read(request *pluginv1.ReadRequest, stream pluginv1.PluginService_ReadServer) error {
	source := s.opened.Load().source
	if source == nil {
		return s.lacks("Read")
	}
	body, err := source.Read(stream.Context(), objectFromWire(request.GetObject()), request.GetOffset())
	if err != nil {
		return errorToWire(err)
	}
	defer body.Close()
	return errorToWire(sendChunks(body, func(chunk mem.Buffer, _ bool) error {
		if chunk.Len() == 0 {
			return nil
		}
		return stream.SendMsg(outgoing{new(pluginv1.ReadResponse), chunk})
	}))
}

func (s *server) Write(stream pluginv1.PluginService_WriteServer) error {
	request := new(pluginv1.WriteRequest)
	frame := &incoming{message: request}
	err := stream.RecvMsg(frame)
	if err != nil {
		return err
	}
	target := targetFromWire(request.GetTarget())
	body := &chunkReader{frame: frame, next: func() error {
		if request.GetLast() {
			return io.EOF
		}
		if stream.RecvMsg(frame) != nil {
			return errors.New("the host cut the body off")
		}
		return nil
	}}

	var receipt Receipt
	switch o := s.opened.Load(); {
	case o.stager != nil && s.plugin.Output.kind == KindStaged:
		receipt, err = o.stager.Stage(stream.Context(), target, body)
	case o.writer != nil:
		err = o.writer.Write(stream.Context(), target, body)
	default:
		return s.lacks("Write")
	}
	if err != nil {
		return errorToWire(err)
	}
	// A body may fit in the transport's window, so the host alone cannot tell that it was dropped.
	if n, err := body.Read(make([]byte, 1)); n > 0 || !errors.Is(err, io.EOF) {
		return errorToWire(fmt.Errorf("plugin %s reported success without reading the whole body", s.plugin.Name))
	}
	return stream.SendAndClose(&pluginv1.WriteResponse{Receipt: receipt})
}

func (s *server) Publish(ctx context.Context, request *pluginv1.PublishRequest) (*pluginv1.PublishResponse, error) {
	stager := s.opened.Load().stager
	if stager == nil {
		return nil, s.lacks("Publish")
	}
	return &pluginv1.PublishResponse{}, errorToWire(stager.Publish(ctx, targetFromWire(request.GetTarget()), request.GetReceipt()))
}

func (s *server) Discard(ctx context.Context, request *pluginv1.DiscardRequest) (*pluginv1.DiscardResponse, error) {
	stager := s.opened.Load().stager
	if stager == nil {
		return nil, s.lacks("Discard")
	}
	return &pluginv1.DiscardResponse{}, errorToWire(stager.Discard(ctx, targetFromWire(request.GetTarget()), request.GetReceipt()))
}

func (s *server) Send(ctx context.Context, request *pluginv1.SendRequest) (*pluginv1.SendResponse, error) {
	sender := s.opened.Load().sender
	if sender == nil {
		return nil, s.lacks("Send")
	}
	events := make([]Event, len(request.GetEvents()))
	for i, event := range request.GetEvents() {
		events[i] = Event{Data: event.GetData(), Values: event.GetValues()}
	}
	refusals, err := sender.Send(ctx, events)
	response := &pluginv1.SendResponse{}
	for _, refusal := range refusals {
		response.Refusals = append(response.Refusals, &pluginv1.Refusal{Index: int32(refusal.Index), Reason: refusal.Reason})
	}
	return response, errorToWire(err)
}

func (s *server) Delete(ctx context.Context, request *pluginv1.DeleteRequest) (*pluginv1.DeleteResponse, error) {
	deleter := s.opened.Load().deleter
	if deleter == nil {
		return nil, s.lacks("Delete")
	}
	return &pluginv1.DeleteResponse{}, errorToWire(deleter.Delete(ctx, request.GetKeys()))
}
