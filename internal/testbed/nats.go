package testbed

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

// A NATS is an outside NATS server with JetStream, or a cluster of them, in child processes.
type NATS struct {
	// URL names every node, as --nats takes them.
	URL   string
	Nodes []*Node
}

// A Node is one server. It keeps its address and its data through a restart.
type Node struct {
	// Name is the server's name, as JetStream gives it for a leader.
	Name    string
	Address string

	config  string
	process *exec.Cmd
	// fail hears that the node cannot be started again.
	fail func(...any)
}

// StartNATS starts that many nodes for the length of a test, and waits until they take streams.
func StartNATS(t testing.TB, nodes int) *NATS {
	t.Helper()
	cluster, err := LaunchNATS(t.Context(), t.TempDir(), nodes)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(cluster.Stop)
	for _, node := range cluster.Nodes {
		node.fail = t.Error
	}
	return cluster
}

// LaunchNATS is [StartNATS] for a program. The nodes keep their data under dir.
func LaunchNATS(ctx context.Context, dir string, nodes int) (*NATS, error) {
	cluster := &NATS{}
	var urls, routes []string
	addresses, err := FreeAddresses(2 * nodes)
	if err != nil {
		return nil, err
	}
	for _, address := range addresses[nodes:] {
		routes = append(routes, "nats://"+address)
	}
	for i, address := range addresses[:nodes] {
		name := fmt.Sprint("node-", i)
		node := &Node{Name: name, Address: address, config: filepath.Join(dir, name+".conf"), fail: log.Print}
		config := fmt.Sprintf("server_name: %s\nlisten: %q\njetstream {store_dir: %q}\n", name, address, filepath.Join(dir, name))
		if nodes > 1 {
			config += fmt.Sprintf("cluster {name: %q, listen: %q, routes: [\"%s\"]}\n", "testbed-"+addresses[0], addresses[nodes+i], strings.Join(routes, `", "`))
		}
		if err := errors.Join(os.WriteFile(node.config, []byte(config), 0o600), node.start()); err != nil {
			cluster.Stop()
			return nil, err
		}
		cluster.Nodes, urls = append(cluster.Nodes, node), append(urls, "nats://"+address)
	}
	cluster.URL = strings.Join(urls, ",")
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(20 * time.Millisecond) {
		if err := cluster.tryStream(ctx); err == nil {
			return cluster, nil
		} else if time.Now().After(deadline) || ctx.Err() != nil {
			cluster.Stop()
			return nil, fmt.Errorf("NATS did not start: %w", err)
		}
	}
}

// Stop kills every node.
func (n *NATS) Stop() {
	for _, node := range n.Nodes {
		node.Kill()
	}
}

// tryStream succeeds once a stream can be placed on every node.
func (n *NATS) tryStream(ctx context.Context) error {
	conn, err := nats.Connect(n.URL)
	if err != nil {
		return err
	}
	defer conn.Close()
	js, err := jetstream.New(conn, jetstream.WithDefaultTimeout(time.Second))
	if err != nil {
		return err
	}
	if _, err := js.CreateStream(ctx, jetstream.StreamConfig{Name: "testbed", Replicas: len(n.Nodes)}); err != nil {
		return err
	}
	return js.DeleteStream(ctx, "testbed")
}

// Start starts a node that was killed. It does not wait for it to answer.
func (n *Node) Start() {
	if err := n.start(); err != nil {
		n.fail(err)
	}
}

func (n *Node) start() error {
	program, err := natsBinary()
	if err != nil {
		return err
	}
	process := Command(context.Background(), program, "--config", n.config)
	if err = process.Start(); err == nil {
		n.process = process
	}
	return err
}

// Signal signals the node, unless it has ended.
func (n *Node) Signal(signal os.Signal) { _ = n.process.Process.Signal(signal) }

// Kill ends the node with SIGKILL.
func (n *Node) Kill() {
	// Both fail only if it has already ended.
	_ = n.process.Process.Kill()
	_, _ = n.process.Process.Wait()
}
