package sdk

import (
	"context"
	"errors"
	"fmt"
	"io"

	"google.golang.org/grpc"
	"google.golang.org/grpc/mem"

	pluginv1 "github.com/bucketline/bucketline/proto/bucketline/plugin/v1"
	"github.com/bucketline/bucketline/sdk/option"
)

// A Client is the host's end of the protocol; a plugin has no use for it. It meets
// every interface of a source and a sink, and fails with [ErrUnsupported] where
// the plugin does not.
type Client struct {
	service pluginv1.PluginServiceClient
}

// NewClient speaks to the plugin at the other end of conn.
func NewClient(conn grpc.ClientConnInterface) *Client {
	return &Client{service: pluginv1.NewPluginServiceClient(conn)}
}

// Describe asks the plugin what it is.
func (c *Client) Describe(ctx context.Context) (Description, error) {
	response, err := c.service.Describe(ctx, &pluginv1.DescribeRequest{})
	return descriptionFromWire(response), errorFromWire(err)
}

// A Role is what a plugin's process is configured to be.
type Role pluginv1.Role

// The roles.
const (
	RoleSource = Role(pluginv1.Role_ROLE_SOURCE)
	RoleSink   = Role(pluginv1.Role_ROLE_SINK)
)

// Configured is what a plugin answers to its options.
type Configured struct {
	Location     Location
	Placeholders []string
}

// Configure gives the plugin its role and its options, a JSON object. A wrong
// option is an [*option.Error].
func (c *Client) Configure(ctx context.Context, role Role, options []byte) (Configured, error) {
	response, err := c.service.Configure(ctx, &pluginv1.ConfigureRequest{Role: pluginv1.Role(role), Options: string(options)})
	if problem := response.GetProblem(); problem != nil {
		return Configured{}, &option.Error{Path: problem.GetPath(), Message: problem.GetMessage()}
	}
	return Configured{Location: locationFromWire(response.GetLocation()), Placeholders: response.GetPlaceholders()}, errorFromWire(err)
}

// List implements [Source].
func (c *Client) List(ctx context.Context, query Query, page func([]Object) error) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	stream, err := c.service.List(ctx, &pluginv1.ListRequest{Prefix: query.Prefix, Delimiter: query.Delimiter, Versions: query.Versions})
	if err != nil {
		return errorFromWire(err)
	}
	for {
		response, err := stream.Recv()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return errorFromWire(err)
		}
		objects := make([]Object, len(response.GetObjects()))
		for i, wire := range response.GetObjects() {
			objects[i] = objectFromWire(wire)
		}
		if err := page(objects); err != nil {
			return err
		}
	}
}

// Stat implements [Stater], with a listing where the plugin has no Stat of its own.
func (c *Client) Stat(ctx context.Context, query StatQuery) (Object, error) {
	response, err := c.service.Stat(ctx, &pluginv1.StatRequest{Key: query.Key, Version: query.Version, Tags: query.Tags})
	if err = errorFromWire(err); !errors.Is(err, ErrUnsupported) {
		return objectFromWire(response.GetObject()), err
	}
	var found Object
	missing := ErrGone.Errorf("no such object")
	err = c.List(ctx, Query{Prefix: query.Key, Versions: query.Version != ""}, func(objects []Object) error {
		for _, object := range objects {
			if object.Key == query.Key && !object.Folder && (query.Version == "" || object.Version == query.Version) {
				found, missing = object, nil
			}
		}
		return nil
	})
	if err != nil {
		return Object{}, err
	}
	return found, missing
}

// Read implements [Source]. The plugin's refusal comes from the reader's first Read.
func (c *Client) Read(ctx context.Context, object Object, offset int64) (io.ReadCloser, error) {
	ctx, cancel := context.WithCancel(ctx)
	stream, err := c.service.Read(ctx, &pluginv1.ReadRequest{Object: object.toWire(), Offset: offset})
	if err != nil {
		cancel()
		return nil, errorFromWire(err)
	}
	frame := &incoming{message: new(pluginv1.ReadResponse)}
	next := func() error { return errorFromWire(stream.RecvMsg(frame)) }
	return &download{cancel: cancel, chunkReader: chunkReader{frame: frame, next: next}}, nil
}

type download struct {
	chunkReader
	cancel context.CancelFunc
}

func (d *download) Close() error {
	d.cancel()
	return nil
}

// Stage implements [Stager]. If the body fails, Stage waits for the plugin to clean
// up and returns the body's error.
func (c *Client) Stage(ctx context.Context, target Target, body io.Reader) (Receipt, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	stream, err := c.service.Write(ctx)
	if err != nil {
		return nil, errorFromWire(err)
	}
	header := target.toWire()
	var sendErr error
	bodyErr := sendChunks(body, func(chunk mem.Buffer, last bool) error {
		sendErr = stream.SendMsg(outgoing{&pluginv1.WriteRequest{Target: header, Last: last}, chunk})
		header = nil
		return sendErr
	})
	// When the plugin has given up, Send says only io.EOF; the cause is in the reply.
	response, err := stream.CloseAndRecv()
	switch {
	case bodyErr != nil && sendErr == nil:
		return nil, bodyErr
	case err != nil:
		return nil, errorFromWire(err)
	case sendErr != nil:
		return nil, errors.New("the plugin answered before it had the whole body")
	}
	return response.GetReceipt(), nil
}

// Write implements [Writer].
func (c *Client) Write(ctx context.Context, target Target, body io.Reader) error {
	_, err := c.Stage(ctx, target, body)
	return err
}

// Publish implements [Stager].
func (c *Client) Publish(ctx context.Context, target Target, receipt Receipt) error {
	_, err := c.service.Publish(ctx, &pluginv1.PublishRequest{Target: target.toWire(), Receipt: receipt})
	return errorFromWire(err)
}

// Discard implements [Stager].
func (c *Client) Discard(ctx context.Context, target Target, receipt Receipt) error {
	_, err := c.service.Discard(ctx, &pluginv1.DiscardRequest{Target: target.toWire(), Receipt: receipt})
	return errorFromWire(err)
}

// Send implements [Sender].
func (c *Client) Send(ctx context.Context, events []Event) ([]Refusal, error) {
	request := &pluginv1.SendRequest{Events: make([]*pluginv1.Event, len(events))}
	for i, event := range events {
		request.Events[i] = &pluginv1.Event{Data: event.Data, Values: event.Values}
	}
	response, err := c.service.Send(ctx, request)
	var refusals []Refusal
	for _, wire := range response.GetRefusals() {
		index := int(wire.GetIndex())
		if index < 0 || index >= len(events) {
			return nil, fmt.Errorf("the plugin refused event %d of %d", index, len(events))
		}
		refusals = append(refusals, Refusal{Index: index, Reason: wire.GetReason()})
	}
	return refusals, errorFromWire(err)
}

// Delete implements [Deleter].
func (c *Client) Delete(ctx context.Context, keys []string) error {
	_, err := c.service.Delete(ctx, &pluginv1.DeleteRequest{Keys: keys})
	return errorFromWire(err)
}
