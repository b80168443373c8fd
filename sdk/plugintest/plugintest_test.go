package plugintest_test

import (
	"context"
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"google.golang.org/grpc"

	"github.com/bucketline/bucketline/sdk"
	"github.com/bucketline/bucketline/sdk/plugintest"
	"github.com/bucketline/bucketline/sdk/plugintest/suite"
)

// A shape is a choice of roles for a memory, and what the checks then need.
type shape func(*memory) (sdk.Plugin, plugintest.Setup)

const misconfigured = `{"store": "none"}`

func store(m *memory) (sdk.Plugin, plugintest.Setup) {
	return m.plugin(), plugintest.Setup{Misconfigured: misconfigured}
}

func sourceAlone(m *memory) (sdk.Plugin, plugintest.Setup) {
	return sdk.Plugin{Name: "source", Input: sdk.SourceInput(m.open)}, plugintest.Setup{Misconfigured: misconfigured, Companion: new(m.plugin())}
}

func writerAlone(m *memory) (sdk.Plugin, plugintest.Setup) {
	return sdk.Plugin{Name: "writer", Output: sdk.ObjectOutput(m.open)}, plugintest.Setup{Misconfigured: misconfigured, Companion: new(m.plugin())}
}

func streams(m *memory) (sdk.Plugin, plugintest.Setup) {
	return sdk.Plugin{Name: "streams", Output: sdk.StreamOutput(m.open)}, plugintest.Setup{Misconfigured: misconfigured, Received: m.allReceived}
}

func events(m *memory) (sdk.Plugin, plugintest.Setup) {
	return sdk.Plugin{Name: "events", Output: sdk.EventOutput(m.open)}, plugintest.Setup{Misconfigured: misconfigured, Received: m.allReceived}
}

func readOnly(m *memory) (sdk.Plugin, plugintest.Setup) {
	m.objects["logs/a.json"], m.objects["b.json"] = blob{data: []byte("first"), etag: "1"}, blob{data: []byte("second"), etag: "2"}
	return m.plugin(), plugintest.Setup{ReadOnly: true}
}

func checksOf(t *testing.T, s suite.Suite) []suite.Check {
	t.Helper()
	checks, err := s.Checks(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	return checks
}

func suiteOf(shape shape, m *memory) suite.Suite {
	plugin, setup := shape(m)
	return setup.Suite(plugin)
}

func TestRun(t *testing.T) {
	m := newMemory("")
	m.objects["precious"] = blob{data: []byte("x"), etag: "1"}
	plugin, setup := store(m)
	plugintest.Run(t, plugin, setup)
	if _, kept := m.objects["precious"]; !kept || len(m.objects) != 1 || len(m.staged) != 0 {
		t.Errorf("the store is left with %d objects and %d staged bodies", len(m.objects), len(m.staged))
	}
}

func TestRightPluginsPassWithNoSkips(t *testing.T) {
	for name, shape := range map[string]shape{"source": sourceAlone, "writer": writerAlone, "streams": streams, "events": events} {
		for _, check := range checksOf(t, suiteOf(shape, newMemory(""))) {
			if err := check.Run(t.Context()); err != nil {
				t.Errorf("%s: %s: %v", name, check.Name, err)
			}
		}
	}
}

// Nothing may pass for being out of sight.
func TestChecksThatCannotSeeAreSkipped(t *testing.T) {
	m := newMemory("")
	for _, plugin := range []sdk.Plugin{{Name: "sink", Output: sdk.StagedOutput(m.open)}, {Name: "source", Input: sdk.SourceInput(m.open)}} {
		for _, check := range checksOf(t, plugintest.Setup{}.Suite(plugin)) {
			_, skipped := errors.AsType[suite.Skip](check.Run(t.Context()))
			if needsNothing := check.Name == "location" || check.Name == "missing objects"; skipped == needsNothing {
				t.Errorf("%s: %s: skipped is %t", plugin.Name, check.Name, skipped)
			}
		}
	}
}

var wrongPlugins = []struct {
	shape       shape
	flaw        flaw
	check, says string
}{
	{store, "has a session in its location", "location", "different locations"},
	{store, "has no location", "location", "must be a URL"},
	{store, "retries a wrong store", "bad configuration", "it must fail with ErrConfig"},
	{events, "retries a wrong store", "bad configuration", "it must fail with ErrConfig"},
	{store, "takes a prefix for a folder", "listing", "left out"},
	{store, "has no ETags", "listing", "no ETag"},
	{store, "has ETags that differ by process", "listing", "with no write"},
	{store, "lists no sizes", "listing", "the size 0"},
	{store, "ignores the delimiter", "folders", "does not belong there"},
	{readOnly, "ignores the delimiter", "folders", "does not belong there"},
	{store, "stops after a page", "paging", "left out 10 of 1010"},
	{sourceAlone, "repeats the end of a page", "paging", "twice"},
	{store, "reads only 64 KiB", "whole reads", "gave 65536 bytes"},
	{store, "ignores the offset", "ranged reads", "from byte 1 gave 600001 bytes"},
	{readOnly, "ignores the offset", "ranged reads", "from byte 1 gave 6 bytes"},
	{store, "refuses the offset at the end", "ranged reads", "from byte 600001"},
	{store, "reads whatever is there", "pinned reads", "it must fail with ErrGone"},
	{readOnly, "reads whatever is there", "pinned reads", "it must fail with ErrGone"},
	{store, "takes the size for an ETag", "pinned reads", "its ETag is still"},
	{store, "quotes the ETag in Stat", "stat", "from Stat, but"},
	{store, "retries a missing key", "missing objects", "reading a key that does not exist failed with a passing fault"},
	{store, "retries Stat of a missing key", "missing objects", "Stat of a key that does not exist"},
	{store, "leaks a cancelled read", "cancelled reads", "not finished"},
	{store, "tidies keys", "odd keys", `a+b" was written, but the input does not list it`},
	{store, "hides empty objects", "empty objects", "does not list it"},
	{store, "loses its last part", "writes", "is listed with 10485760 bytes"},
	{store, "never overwrites", "overwriting", "with overwrite set"},
	{events, "drops an event", "delivery", "the service does not have it"},
	{events, "refuses a good event", "delivery", "was refused"},
	{store, "keeps half a body", "cut-off writes", "visible after its write was cut off"},
	{writerAlone, "keeps half a body", "cut-off writes", "visible after its write was cut off"},
	{streams, "keeps half a body", "cut-off writes", "from a write that was cut off"},
	{store, "keeps half a body", "cancelled writes", "does not belong there"},
	{store, "leaks a cancelled write", "cancelled writes", "not finished"},
	{streams, "leaks a cancelled write", "cancelled writes", "not finished"},
	{store, "stages in place", "invisible staging", "visible before Publish"},
	{store, "stages under a visible name", "invisible staging", "visible before Publish"},
	{store, "makes room when it stages", "invisible staging", "with a replacement staged"},
	{store, "stages in its own process", "publishing elsewhere", "in another process"},
	{store, "publishes only once", "publishing twice", "the second time"},
	{store, "publishes over another's object", "taken keys", "publishing to a key that another write has taken succeeded"},
	{store, "stages for a taken key", "taken keys", "staging for a key that is taken succeeded"},
	{store, "discards only once", "discarding", "discarding it again"},
	{store, "takes a lost body for a published one", "discarding", "publishing a discarded body succeeded"},
	{store, "needs a receipt to discard", "discarding", "without its receipt succeeded"},
	{store, "discards what is published", "discarding", "after Discard of a published body"},
	{store, "stops deleting at a missing key", "deleting", "still listed"},
	{store, "deletes by prefix", "deleting", "does not list it"},
}

func wantFailure(t *testing.T, s suite.Suite, name, says string) {
	t.Helper()
	checks := checksOf(t, s)
	at := slices.IndexFunc(checks, func(c suite.Check) bool { return c.Name == name })
	if err := checks[at].Run(t.Context()); err == nil || !strings.Contains(err.Error(), says) {
		t.Errorf("%s gave %v, want a failure with %q", name, err, says)
	}
}

func TestEachCheckCatchesAWrongPlugin(t *testing.T) {
	unproven := map[string]bool{}
	for _, shape := range []shape{store, streams, events} {
		for _, check := range checksOf(t, suiteOf(shape, newMemory(""))) {
			unproven[check.Name] = true
		}
	}
	for _, c := range wrongPlugins {
		delete(unproven, c.check)
		t.Run(string(c.flaw), func(t *testing.T) {
			t.Parallel()
			s := suiteOf(c.shape, newMemory(c.flaw))
			if c.says == "not finished" {
				s.Timeout = 3 * time.Second
			}
			wantFailure(t, s, c.check, c.says)
		})
	}
	if len(unproven) > 0 {
		t.Errorf("no wrong plugin fails these checks: %v", unproven)
	}
}

// A forgiving connection hides the failure of a write, which the SDK never would,
// but a plugin in another language could.
type forgiving struct{ grpc.ClientConnInterface }

type forgivingStream struct{ grpc.ClientStream }

func (f forgiving) NewStream(ctx context.Context, desc *grpc.StreamDesc, method string, options ...grpc.CallOption) (grpc.ClientStream, error) {
	stream, err := f.ClientConnInterface.NewStream(ctx, desc, method, options...)
	return forgivingStream{stream}, err
}

func (f forgivingStream) RecvMsg(message any) error {
	_ = f.ClientStream.RecvMsg(message)
	return nil
}

func TestSuccessWithoutTheLastFrameIsCaught(t *testing.T) {
	s := suiteOf(streams, newMemory(""))
	start := s.Plugin.Start
	s.Plugin.Start = func() (grpc.ClientConnInterface, func(), error) {
		conn, stop, err := start()
		return forgiving{conn}, stop, err
	}
	wantFailure(t, s, "cut-off writes", "ended without its last frame succeeded")
}

func TestUnusableSetupIsRefused(t *testing.T) {
	m := newMemory("")
	for want, s := range map[string]suite.Suite{
		`did you mean "store"?`:     plugintest.Setup{Options: `{"stor": "x"}`}.Suite(m.plugin()),
		"companion adds nothing":    plugintest.Setup{Companion: new(m.plugin())}.Suite(m.plugin()),
		"cannot be a plugin's name": plugintest.Setup{}.Suite(sdk.Plugin{Name: "My Store", Input: sdk.SourceInput(m.open)}),
	} {
		if _, err := s.Checks(t.Context()); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
