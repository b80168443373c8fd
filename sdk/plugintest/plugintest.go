// Package plugintest holds a plugin to everything that the host relies on, in one call:
//
//	func TestConformance(t *testing.T) {
//		plugintest.Run(t, plugin, plugintest.Setup{Options: fmt.Sprintf(`{"path": %q}`, t.TempDir())})
//	}
//
// Each check is a subtest, and reaches the plugin through gRPC, as the host does.
// The checks fill the store through the plugin's output and look at it through its
// input. They keep to a prefix of their own, and delete what they wrote if the
// output is an [sdk.Deleter].
package plugintest

import (
	"cmp"
	"context"
	"errors"
	"net"
	"testing"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/test/bufconn"

	pluginv1 "github.com/bucketline/bucketline/proto/bucketline/plugin/v1"
	"github.com/bucketline/bucketline/sdk"
	"github.com/bucketline/bucketline/sdk/plugintest/suite"
)

// A Setup says where a plugin is tested. All options are JSON objects, and every
// field may be left out. A check that lacks what it needs is skipped, and says so.
type Setup struct {
	// Options are for the input and the output, which must then reach one store.
	Options string
	// OutputOptions take their place for the output.
	OutputOptions string
	// Misconfigured is options that name a store which does not exist or which
	// refuses them. Each role must then fail with [sdk.ErrConfig].
	Misconfigured string

	// Companion reaches the same store in the role that the plugin lacks. A few
	// lines of [sdk.Writer] in the test will do to fill a source.
	Companion        *sdk.Plugin
	CompanionOptions string
	// Received returns all the bytes that the service behind a stream or event
	// output has been given so far. Without it, only the plugin's replies are checked.
	Received func(context.Context) ([]byte, error)

	// ReadOnly checks only the input, against the objects that it already has.
	ReadOnly bool
	// Timeout bounds each check. The default is two minutes.
	Timeout time.Duration
}

// Run makes every check that applies to the plugin's roles.
func Run(t *testing.T, plugin sdk.Plugin, setup Setup) {
	t.Helper()
	checks, err := setup.Suite(plugin).Checks(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	for _, check := range checks {
		t.Run(check.Name, func(t *testing.T) {
			err := check.Run(t.Context())
			if skip, ok := errors.AsType[suite.Skip](err); ok {
				t.Skip(skip)
			}
			if err != nil {
				t.Error(err)
			}
		})
	}
}

// Suite gives the checks that [Run] makes, to be chosen or reported in another way.
func (s Setup) Suite(plugin sdk.Plugin) suite.Suite {
	made := suite.Suite{
		Plugin:        inProcess(plugin, s.Options, cmp.Or(s.OutputOptions, s.Options)),
		Misconfigured: []byte(s.Misconfigured), Received: s.Received, ReadOnly: s.ReadOnly, Timeout: s.Timeout,
	}
	if s.Companion != nil {
		made.Companion = new(inProcess(*s.Companion, s.CompanionOptions, s.CompanionOptions))
	}
	return made
}

// inProcess serves the plugin in the test's own process, where a debugger and coverage see it.
func inProcess(plugin sdk.Plugin, input, output string) suite.Plugin {
	return suite.Plugin{Input: []byte(input), Output: []byte(output), Start: func() (grpc.ClientConnInterface, func(), error) {
		listener := bufconn.Listen(pluginv1.SocketBuffer)
		conn, err := grpc.NewClient("passthrough:///plugin",
			grpc.WithContextDialer(func(ctx context.Context, _ string) (net.Conn, error) { return listener.DialContext(ctx) }),
			grpc.WithTransportCredentials(insecure.NewCredentials()),
			grpc.WithDefaultCallOptions(grpc.MaxCallRecvMsgSize(pluginv1.MaxReply)),
			grpc.WithStaticStreamWindowSize(pluginv1.StreamWindow),
			grpc.WithStaticConnWindowSize(pluginv1.ConnectionWindow),
		)
		if err != nil {
			return nil, nil, err
		}
		server := grpc.NewServer(grpc.StaticStreamWindowSize(pluginv1.StreamWindow), grpc.StaticConnWindowSize(pluginv1.ConnectionWindow))
		plugin.Register(server)
		go server.Serve(listener) //nolint:errcheck // it ends with Stop
		return conn, func() { conn.Close(); server.Stop() }, nil
	}}
}
