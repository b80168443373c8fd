package testbed

import (
	"context"
	"fmt"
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

	t       testing.TB
	config  string
	process *exec.Cmd
}

// StartNATS starts that many nodes for the length of a test, and waits until they take streams.
func StartNATS(t testing.TB, nodes int) *NATS {
	t.Helper()
	cluster := &NATS{}
	var urls, routes []string
	addresses, err := freeAddresses(2 * nodes)
	if err != nil {
		t.Fatal(err)
	}
	for _, address := range addresses[nodes:] {
		routes = append(routes, "nats://"+address)
	}
	for i, address := range addresses[:nodes] {
		dir := t.TempDir()
		node := &Node{Name: fmt.Sprint("node-", i), Address: address, t: t, config: filepath.Join(dir, "nats.conf")}
		config := fmt.Sprintf("server_name: %s\nlisten: %q\njetstream {store_dir: %q}\n", node.Name, address, dir)
		if nodes > 1 {
			config += fmt.Sprintf("cluster {name: testbed, listen: %q, routes: [\"%s\"]}\n", addresses[nodes+i], strings.Join(routes, `", "`))
		}
		if err := os.WriteFile(node.config, []byte(config), 0o600); err != nil {
			t.Fatal(err)
		}
		node.Start()
		t.Cleanup(node.Kill)
		cluster.Nodes, urls = append(cluster.Nodes, node), append(urls, "nats://"+address)
	}
	cluster.URL = strings.Join(urls, ",")
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(20 * time.Millisecond) {
		if err := cluster.tryStream(t.Context()); err == nil {
			return cluster
		} else if time.Now().After(deadline) {
			t.Fatal("NATS did not start: ", err)
		}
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
	program, err := natsBinary()
	if err == nil {
		n.process = Command(context.Background(), program, "--config", n.config)
		err = n.process.Start()
	}
	if err != nil {
		n.t.Fatal(err)
	}
}

// Kill ends the node with SIGKILL.
func (n *Node) Kill() {
	// Both fail only if it has already ended.
	_ = n.process.Process.Kill()
	_, _ = n.process.Process.Wait()
}
