package sdk

import (
	"context"

	pluginv1 "github.com/bucketline/bucketline/proto/bucketline/plugin/v1"
)

// A Plugin describes a plugin to [Serve]. It has an input, an output or both.
type Plugin struct {
	// Name is what jobs call the plugin. Its executable is bucketline-plugin-NAME.
	Name string
	// Version defaults to that of the main module.
	Version string
	// Summary is one sentence for "bucketline plugin list".
	Summary string
	Input   *Input
	Output  *Output
}

// An Input is a plugin's role as a source. Make one with [SourceInput].
type Input struct{ role }

// An Output is a plugin's role as a sink. Make one with [StagedOutput],
// [ObjectOutput], [StreamOutput] or [EventOutput].
type Output struct {
	role
	kind    pluginv1.SinkKind
	deletes bool
}

// SourceInput declares a source whose options are the fields of Config; package
// option says how to tag them. Open is called once. It checks what tags cannot,
// and should not contact the store.
func SourceInput[Config any, S Source](open func(context.Context, Config) (S, error)) *Input {
	return &Input{newRole(open)}
}

// StagedOutput declares a store that delivers named objects exactly once.
func StagedOutput[Config any, S Stager](open func(context.Context, Config) (S, error)) *Output {
	return newOutput(pluginv1.SinkKind_SINK_KIND_STAGED, open)
}

// ObjectOutput declares a store that delivers named objects at least once.
func ObjectOutput[Config any, W Writer](open func(context.Context, Config) (W, error)) *Output {
	return newOutput(pluginv1.SinkKind_SINK_KIND_OBJECTS, open)
}

// StreamOutput declares a service that takes small, unnamed bodies of framed events.
func StreamOutput[Config any, W Writer](open func(context.Context, Config) (W, error)) *Output {
	return newOutput(pluginv1.SinkKind_SINK_KIND_STREAM, open)
}

// EventOutput declares a service that takes separate events.
func EventOutput[Config any, S Sender](open func(context.Context, Config) (S, error)) *Output {
	return newOutput(pluginv1.SinkKind_SINK_KIND_EVENTS, open)
}

func newOutput[Config, S any](kind pluginv1.SinkKind, open func(context.Context, Config) (S, error)) *Output {
	_, deletes := any(*new(S)).(Deleter)
	return &Output{role: newRole(open), kind: kind, deletes: deletes}
}

type role struct{}

func newRole[Config, T any](func(context.Context, Config) (T, error)) role { return role{} }
