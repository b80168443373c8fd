package sdk

import (
	"context"

	"github.com/bucketline/bucketline/sdk/option"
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
	kind    SinkKind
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
	return newOutput(KindStaged, open)
}

// ObjectOutput declares a store that delivers named objects at least once.
func ObjectOutput[Config any, W Writer](open func(context.Context, Config) (W, error)) *Output {
	return newOutput(KindObjects, open)
}

// StreamOutput declares a service that takes small, unnamed bodies of framed events.
func StreamOutput[Config any, W Writer](open func(context.Context, Config) (W, error)) *Output {
	return newOutput(KindStream, open)
}

// EventOutput declares a service that takes separate events.
func EventOutput[Config any, S Sender](open func(context.Context, Config) (S, error)) *Output {
	return newOutput(KindEvents, open)
}

func newOutput[Config, S any](kind SinkKind, open func(context.Context, Config) (S, error)) *Output {
	var sink S
	_, deletes := any(sink).(Deleter)
	return &Output{role: newRole(open), kind: kind, deletes: deletes}
}

// A role hides the types of a config struct and of what it opens.
type role struct {
	schema func() []byte
	open   func(ctx context.Context, options []byte) (*opened, error)
}

// opened holds a source or a sink as each interface that it meets. The rest are nil.
type opened struct {
	source    Source
	stater    Stater
	stager    Stager
	writer    Writer
	sender    Sender
	deleter   Deleter
	locator   Locator
	templater Templater
}

func newRole[Config, T any](open func(context.Context, Config) (T, error)) role {
	return role{
		schema: option.Schema[Config],
		open: func(ctx context.Context, options []byte) (*opened, error) {
			config, err := option.Decode[Config](options)
			if err != nil {
				return nil, err
			}
			value, err := open(ctx, config)
			if err != nil {
				return nil, err
			}
			var o opened
			o.source, _ = any(value).(Source)
			o.stater, _ = any(value).(Stater)
			o.stager, _ = any(value).(Stager)
			o.writer, _ = any(value).(Writer)
			o.sender, _ = any(value).(Sender)
			o.deleter, _ = any(value).(Deleter)
			o.locator, _ = any(value).(Locator)
			o.templater, _ = any(value).(Templater)
			return &o, nil
		},
	}
}
