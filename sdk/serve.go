package sdk

import (
	"context"
	"io"
	"math"
	"os"
	"os/signal"
	"strconv"
	"sync"
	"syscall"

	"github.com/hashicorp/go-hclog"
	goplugin "github.com/hashicorp/go-plugin"
	"google.golang.org/grpc"

	pluginv1 "github.com/bucketline/bucketline/proto/bucketline/plugin/v1"
	"github.com/bucketline/bucketline/sdk/profile"
)

// Serve runs the plugin until its host stops it or dies. Call it from main, before
// anything is printed on stdout. What the plugin prints on stderr reaches the
// host's log.
func Serve(plugin Plugin) {
	// A service manager signals the whole group, and the host still needs its plugins to drain.
	signal.Ignore(syscall.SIGTERM)
	if lifeline := inherited(pluginv1.EnvLifeline); lifeline != nil {
		stopProfile := profile.Start(plugin.Name)
		go func() {
			_, _ = io.Copy(io.Discard, lifeline)
			stopProfile()
			os.Exit(1)
		}()
	}
	goplugin.Serve(&goplugin.ServeConfig{
		HandshakeConfig:  goplugin.HandshakeConfig{MagicCookieKey: pluginv1.EnvCookie, MagicCookieValue: pluginv1.Cookie},
		VersionedPlugins: map[int]goplugin.PluginSet{pluginv1.ProtocolVersion: {"plugin": registrar{plugin: plugin}}},
		Logger:           hclog.New(&hclog.LoggerOptions{Level: hclog.Error, Output: os.Stderr}),
		GRPCServer: func(options []grpc.ServerOption) *grpc.Server {
			return grpc.NewServer(append(options,
				grpc.MaxRecvMsgSize(math.MaxInt32), // the host bounds an event by max-record-size
				grpc.StaticStreamWindowSize(pluginv1.StreamWindow),
				grpc.StaticConnWindowSize(pluginv1.ConnectionWindow),
				grpc.ReadBufferSize(pluginv1.SocketBuffer),
				grpc.WriteBufferSize(pluginv1.SocketBuffer),
			)...)
		},
	})
}

// Stdout is the host's standard output, for a sink that prints. A plugin's own
// belongs to the protocol.
func Stdout() io.Writer { return hostStdout() }

var hostStdout = sync.OnceValue(func() *os.File {
	if file := inherited(pluginv1.EnvStdout); file != nil {
		return file
	}
	return os.Stdout
})

// inherited opens the descriptor that a variable names, or returns nil outside a host.
func inherited(variable string) *os.File {
	descriptor, err := strconv.ParseUint(os.Getenv(variable), 10, 64)
	if err != nil {
		return nil
	}
	return os.NewFile(uintptr(descriptor), variable)
}

// A registrar is a Plugin in the form that go-plugin serves.
type registrar struct {
	goplugin.NetRPCUnsupportedPlugin
	plugin Plugin
}

func (r registrar) GRPCServer(_ *goplugin.GRPCBroker, s *grpc.Server) error {
	r.plugin.Register(s)
	return nil
}

func (registrar) GRPCClient(_ context.Context, _ *goplugin.GRPCBroker, conn *grpc.ClientConn) (any, error) {
	return NewClient(conn), nil
}
