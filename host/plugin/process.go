package plugin

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/hashicorp/go-hclog"
	goplugin "github.com/hashicorp/go-plugin"
	"github.com/hashicorp/go-plugin/runner"
	"google.golang.org/grpc"
	"google.golang.org/grpc/status"

	"github.com/bucketline/bucketline/host/spawn"
	pluginv1 "github.com/bucketline/bucketline/proto/bucketline/plugin/v1"
	"github.com/bucketline/bucketline/sdk/profile"
)

// A fate is why a process ended.
type fate string

const (
	stopped fate = "was stopped"
	crashed fate = "died"
	frozen  fate = "stopped answering and was killed"
)

// A process is one life of a plugin.
type process struct {
	child    *child
	client   *goplugin.Client
	conn     *grpc.ClientConn
	lifeline *os.File

	endOnce sync.Once
	epitaph string
}

// launch starts a plugin, and waits at most patience for its first answer.
func launch(ctx context.Context, command Command, output *output, patience time.Duration) (*process, error) {
	if err := command.verify(); err != nil {
		return nil, err
	}
	pluginEnd, hostEnd, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer pluginEnd.Close()
	cmd := exec.Command(command.Path, command.Args...)
	cmd.Env = environment()
	spawn.Isolate(cmd)
	spawn.Inherit(cmd, pluginv1.EnvLifeline, pluginEnd)
	spawn.Inherit(cmd, pluginv1.EnvStdout, os.Stdout)

	ctx, cancel := within(ctx, patience, fmt.Errorf("it hung for %s before its handshake was complete", patience))
	defer cancel()
	p := &process{lifeline: hostEnd, child: &child{cmd: cmd, output: output, starting: ctx, exited: make(chan struct{})}}
	if err := p.connect(ctx); err != nil {
		p.end(stopped)
		return nil, err
	}
	return p, nil
}

// within is a timeout that gRPC does not send along. The plugin's clock could
// otherwise end a call first, and the cause would be lost.
func within(ctx context.Context, limit time.Duration, cause error) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancelCause(ctx)
	timer := time.AfterFunc(limit, func() { cancel(cause) })
	return ctx, func() { timer.Stop(); cancel(nil) }
}

func (p *process) connect(ctx context.Context) error {
	// go-plugin makes the socket a private folder, which can go as soon as the host is connected.
	var socketDir string
	defer func() { _ = os.RemoveAll(socketDir) }()
	config := clientConfig(p.child.output)
	config.RunnerFunc = func(_ hclog.Logger, spec *exec.Cmd, dir string) (_ runner.Runner, err error) {
		socketDir, err = markSocketDir(dir)
		p.child.cmd.Env = slices.Concat(p.child.cmd.Env, spec.Env, []string{goplugin.EnvUnixSocketDir + "=" + socketDir})
		return p.child, err
	}
	p.client = goplugin.NewClient(config)
	if _, err := p.client.Start(); err != nil {
		return err
	}

	// go-plugin dials with no deadline, but gives up when the process ends.
	defer context.AfterFunc(ctx, p.child.stop)()
	connected, err := p.client.Client()
	if err == nil {
		p.conn = connected.(*goplugin.GRPCClient).Conn
		err = p.ping(ctx)
	}
	switch {
	case err == nil:
		return nil
	case ctx.Err() != nil:
		return context.Cause(ctx)
	}
	p.child.stop()
	return fmt.Errorf("it did not answer Describe: %s (%s)", status.Convert(err).Message(), p.child.postMortem())
}

func clientConfig(output *output) *goplugin.ClientConfig {
	return &goplugin.ClientConfig{
		HandshakeConfig:  goplugin.HandshakeConfig{MagicCookieKey: pluginv1.EnvCookie, MagicCookieValue: pluginv1.Cookie},
		VersionedPlugins: map[int]goplugin.PluginSet{pluginv1.ProtocolVersion: {}},
		AllowedProtocols: []goplugin.Protocol{goplugin.ProtocolGRPC},
		SkipHostEnv:      true,
		AutoMTLS:         runtime.GOOS == "windows", // there the socket is a loopback port, open to all
		Logger:           hclog.NewNullLogger(),
		SyncStdout:       &spawn.Lines{Emit: output.print},
		SyncStderr:       &spawn.Lines{Emit: output.print},
		GRPCDialOptions: []grpc.DialOption{
			grpc.WithDefaultCallOptions(grpc.MaxCallRecvMsgSize(pluginv1.MaxReply)),
			grpc.WithStaticStreamWindowSize(pluginv1.StreamWindow),
			grpc.WithStaticConnWindowSize(pluginv1.ConnectionWindow),
			grpc.WithReadBufferSize(pluginv1.SocketBuffer),
			grpc.WithWriteBufferSize(pluginv1.SocketBuffer),
			grpc.WithDisableRetry(),
		},
	}
}

// environment is the host's, less the secrets: a plugin gets its own with its options.
// The rest stays, since a third-party plugin's SDK has variables that we cannot know.
func environment() []string {
	return slices.DeleteFunc(os.Environ(), func(variable string) bool {
		return strings.HasPrefix(variable, "BUCKETLINE_SECRET_")
	})
}

// ping uses Describe, the one call that every plugin answers at any time.
func (p *process) ping(ctx context.Context) error {
	_, err := pluginv1.NewPluginServiceClient(p.conn).Describe(ctx, &pluginv1.DescribeRequest{})
	return err
}

// end kills the process and its children, and says how it ended. A plugin keeps no
// state to flush. The first fate given is the one that counts.
func (p *process) end(why fate) string {
	p.endOnce.Do(func() {
		if why == stopped && profile.Wanted() {
			p.letLeave()
		}
		p.child.stop()
		p.lifeline.Close()
		if p.conn != nil {
			p.conn.Close() // or go-plugin would dial again, to say goodbye
			p.client.Kill()
		}
		p.epitaph = string(why)
		if why == crashed {
			p.epitaph += " (" + p.child.postMortem() + ")"
		}
	})
	return p.epitaph
}

// letLeave gives the process a moment to write its profiles and exit by itself.
func (p *process) letLeave() {
	p.lifeline.Close()
	select {
	case <-p.child.exited:
	case <-time.After(2 * time.Second):
	}
}
