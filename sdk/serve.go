package sdk

import (
	"context"
	"fmt"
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

// streamWorkers is how many goroutines are kept for calls, so that few must grow a new stack.
const streamWorkers = 128

// Serve runs the plugin until its host stops it or dies. Call it from main, before
// anything is printed on stdout. What the plugin prints after that, and on stderr at
// any time, reaches the host's log.
//
// The host kills the process when it has no more use for it, also when it has been
// idle, and starts another as needed. So keep nothing in memory that must be saved.
func Serve(plugin Plugin) {
	if os.Getenv(pluginv1.EnvCookie) != pluginv1.Cookie {
		fmt.Fprintf(os.Stderr, "This is a plugin, which bucketline starts: name its folder with --plugins, or try \"bucketline plugin test %s\".\n", os.Args[0])
		os.Exit(2)
	}
	// A service manager signals the whole group, and the host still needs its plugins to drain.
	// Unlike ignoring the signal, catching it is not handed down to the plugin's own children.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGTERM)
	if lifeline := inherited(pluginv1.EnvLifeline); lifeline != nil {
		stopProfile := profile.Start(plugin.Name)
		go func() {
			_, _ = io.Copy(io.Discard, lifeline)
			stopProfile()
			os.Exit(1)
		}()
	}
	restoreOutput := outputRestorer()
	goplugin.Serve(&goplugin.ServeConfig{
		HandshakeConfig:  goplugin.HandshakeConfig{MagicCookieKey: pluginv1.EnvCookie, MagicCookieValue: pluginv1.Cookie},
		VersionedPlugins: map[int]goplugin.PluginSet{pluginv1.ProtocolVersion: {"plugin": registrar{plugin: plugin}}},
		Logger:           hclog.New(&hclog.LoggerOptions{Level: hclog.Error, Output: os.Stderr}),
		GRPCServer: func(options []grpc.ServerOption) *grpc.Server {
			return grpc.NewServer(append(options,
				grpc.UnaryInterceptor(restoreOutput),
				grpc.NumStreamWorkers(streamWorkers),
				grpc.MaxRecvMsgSize(math.MaxInt32), // the host bounds an event by max-record-size
				grpc.StaticStreamWindowSize(pluginv1.StreamWindow),
				grpc.StaticConnWindowSize(pluginv1.ConnectionWindow),
				grpc.ReadBufferSize(pluginv1.SocketBuffer),
				grpc.WriteBufferSize(pluginv1.SocketBuffer),
			)...)
		},
	})
}

// outputRestorer puts os.Stdout and os.Stderr back at the first call. go-plugin
// relays them over gRPC, which loses what a plugin prints just before it exits.
func outputRestorer() grpc.UnaryServerInterceptor {
	stdout, stderr := os.Stdout, os.Stderr
	restore := sync.OnceFunc(func() { os.Stdout, os.Stderr = stdout, stderr })
	return func(ctx context.Context, request any, _ *grpc.UnaryServerInfo, handle grpc.UnaryHandler) (any, error) {
		restore()
		return handle(ctx, request)
	}
}

// Stdout is the host's standard output, for a sink that prints. A plugin's own
// goes to the host's log.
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
