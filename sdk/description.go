package sdk

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"runtime/debug"

	pluginv1 "github.com/bucketline/bucketline/proto/bucketline/plugin/v1"
)

// A Description is what a plugin says of itself.
type Description struct {
	Name    string `json:"name"`
	Version string `json:"version"`
	Summary string `json:"summary"`
	// Source and Sink are nil for a role that the plugin lacks.
	Source *SourceDescription `json:"source,omitempty"`
	Sink   *SinkDescription   `json:"sink,omitempty"`
}

// A SourceDescription describes a plugin as an input.
type SourceDescription struct {
	// Schema is the JSON Schema of the options.
	Schema json.RawMessage `json:"schema"`
}

// A SinkDescription describes a plugin as an output.
type SinkDescription struct {
	// Schema is the JSON Schema of the options.
	Schema  json.RawMessage `json:"schema"`
	Kind    SinkKind        `json:"kind"`
	Deletes bool            `json:"deletes"`
}

// A SinkKind says what a sink takes, and so what it can promise.
type SinkKind string

// The kinds of sink, as made by [StagedOutput], [ObjectOutput], [StreamOutput] and [EventOutput].
const (
	KindStaged  SinkKind = "staged"
	KindObjects SinkKind = "objects"
	KindStream  SinkKind = "stream"
	KindEvents  SinkKind = "events"
)

var sinkKinds = map[SinkKind]pluginv1.SinkKind{
	KindStaged:  pluginv1.SinkKind_SINK_KIND_STAGED,
	KindObjects: pluginv1.SinkKind_SINK_KIND_OBJECTS,
	KindStream:  pluginv1.SinkKind_SINK_KIND_STREAM,
	KindEvents:  pluginv1.SinkKind_SINK_KIND_EVENTS,
}

// Describe gives what the plugin will tell its host.
func (p Plugin) Describe() Description {
	d := Description{Name: p.Name, Version: p.Version, Summary: p.Summary}
	if build, ok := debug.ReadBuildInfo(); ok {
		d.Version = cmp.Or(d.Version, build.Main.Version)
	}
	if p.Input != nil {
		d.Source = &SourceDescription{Schema: p.Input.schema()}
	}
	if p.Output != nil {
		d.Sink = &SinkDescription{Schema: p.Output.schema(), Kind: p.Output.kind, Deletes: p.Output.deletes}
	}
	return d
}

var validName = regexp.MustCompile(`^[a-z][a-z0-9]*(-[a-z0-9]+)*$`)

// CheckName says why a plugin cannot have this name, if it cannot.
func CheckName(name string) error {
	if !validName.MatchString(name) {
		return fmt.Errorf("%q cannot be a plugin's name, which is lower-case letters, digits and hyphens, as in my-store", name)
	}
	return nil
}

// Check says why a host cannot use the plugin, if it cannot.
func (d Description) Check() error {
	switch {
	case d.Source == nil && d.Sink == nil:
		return errors.New("it is neither an input nor an output")
	case d.Source != nil && !isObject(d.Source.Schema):
		return errors.New("the schema of its input's options is not a JSON object")
	case d.Sink != nil && !isObject(d.Sink.Schema):
		return errors.New("the schema of its output's options is not a JSON object")
	case d.Sink != nil && d.Sink.Kind == "":
		return errors.New("its output has no kind that this bucketline knows; set the kind, or upgrade bucketline")
	}
	return CheckName(d.Name)
}

func isObject(text []byte) bool {
	var members map[string]json.RawMessage
	return json.Unmarshal(text, &members) == nil && members != nil
}

func (d Description) toWire() *pluginv1.DescribeResponse {
	wire := &pluginv1.DescribeResponse{Name: d.Name, Version: d.Version, Summary: d.Summary}
	if d.Source != nil {
		wire.Source = &pluginv1.SourceDescription{Schema: string(d.Source.Schema)}
	}
	if d.Sink != nil {
		wire.Sink = &pluginv1.SinkDescription{Schema: string(d.Sink.Schema), Kind: sinkKinds[d.Sink.Kind], Deletes: d.Sink.Deletes}
	}
	return wire
}

func descriptionFromWire(wire *pluginv1.DescribeResponse) Description {
	d := Description{Name: wire.GetName(), Version: wire.GetVersion(), Summary: wire.GetSummary()}
	if source := wire.GetSource(); source != nil {
		d.Source = &SourceDescription{Schema: []byte(source.GetSchema())}
	}
	if sink := wire.GetSink(); sink != nil {
		d.Sink = &SinkDescription{Schema: []byte(sink.GetSchema()), Deletes: sink.GetDeletes()}
		for kind, number := range sinkKinds {
			if number == sink.GetKind() {
				d.Sink.Kind = kind
			}
		}
	}
	return d
}
