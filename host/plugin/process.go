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
	"google.golang.org/grpc"

	pluginv1 "github.com/bucketline/bucketline/proto/bucketline/plugin/v1"
	"github.com/bucketline/bucketline/sdk/profile"
)

// startTimeout is how long a plugin has for its handshake.
const startTimeout = 10 * time.Second

// A fate is why a process ended.
type fate string

const (
	stopped fate = "was stopped"
	crashed fate = "died"
	frozen  fate = "stopped answering and was killed"
)

// A process is one life of a plugin.
type process struct {
	cmd      *exec.Cmd
	client   *goplugin.Client
	conn     *grpc.ClientConn
	lifeline *os.File
	stderr   *stderrLog

	endOnce sync.Once
	ended   chan struct{}
	epitaph string
}

func launch(ctx context.Context, command Command, stderr *stderrLog) (*process, error) {
	// The folder is private, and goes as soon as the host is connected.
	socketDir, err := os.MkdirTemp("", "bucketline-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(socketDir)
	pluginEnd, hostEnd, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer pluginEnd.Close()

	cmd := exec.Command(command.Path, command.Args...)
	cmd.Env = append(environment(), goplugin.EnvUnixSocketDir+"="+socketDir)
	isolate(cmd)
	inherit(cmd, pluginv1.EnvLifeline, pluginEnd)
	inherit(cmd, pluginv1.EnvStdout, os.Stdout)

	p := &process{cmd: cmd, lifeline: hostEnd, stderr: stderr, ended: make(chan struct{})}
	p.client = goplugin.NewClient(clientConfig(cmd, p.stderr))
	connected, err := p.client.Client()
	if err == nil {
		p.conn = connected.(*goplugin.GRPCClient).Conn
		err = p.ping(ctx)
	}
	if err != nil {
		return nil, fmt.Errorf("plugin %s (%s) did not start: it %s: %w", command.Name, command.Path, p.end(crashed), err)
	}
	return p, nil
}

func clientConfig(cmd *exec.Cmd, stderr *stderrLog) *goplugin.ClientConfig {
	return &goplugin.ClientConfig{
		HandshakeConfig:  goplugin.HandshakeConfig{MagicCookieKey: pluginv1.EnvCookie, MagicCookieValue: pluginv1.Cookie},
		VersionedPlugins: map[int]goplugin.PluginSet{pluginv1.ProtocolVersion: {}},
		AllowedProtocols: []goplugin.Protocol{goplugin.ProtocolGRPC},
		Cmd:              cmd,
		SkipHostEnv:      true,
		StartTimeout:     startTimeout,
		AutoMTLS:         runtime.GOOS == "windows", // there the socket is a loopback port, open to all
		Logger:           hclog.NewNullLogger(),
		Stderr:           stderr,
		SyncStdout:       stderr,
		SyncStderr:       stderr,
		GRPCDialOptions: []grpc.DialOption{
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
	ctx, cancel := context.WithTimeout(ctx, frozenAfter)
	defer cancel()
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
		if p.cmd.Process != nil && !p.client.Exited() {
			kill(p.cmd.Process)
		}
		p.lifeline.Close()
		p.client.Kill()
		p.epitaph = string(why)
		if why == crashed && p.cmd.ProcessState != nil {
			p.epitaph += " (" + p.cmd.ProcessState.String() + p.stderr.cause() + ")"
		}
		close(p.ended)
	})
	return p.epitaph
}

// letLeave gives the process a moment to write its profiles and exit by itself.
func (p *process) letLeave() {
	p.lifeline.Close()
	for deadline := time.Now().Add(2 * time.Second); !p.client.Exited() && time.Now().Before(deadline); {
		time.Sleep(5 * time.Millisecond)
	}
}
