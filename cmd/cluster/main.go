// Cluster runs three NATS servers, three workers and an S3 server on loopback, to try things on.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"strings"
	"sync"
	"syscall"

	"github.com/bucketline/bucketline/internal/corpus"
	"github.com/bucketline/bucketline/internal/testbed"
)

const (
	size           = 3
	objects        = 8
	eventsInObject = 25_000
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := run(ctx)
	if err != nil && ctx.Err() == nil {
		fmt.Fprintln(os.Stderr, "cluster:", err)
		os.Exit(1)
	}
	stop()
	fmt.Println("\nThe servers and their data are removed.")
}

func run(ctx context.Context) error {
	fmt.Println("Building Bucketline, NATS and an S3 server (a few minutes, the first time)")
	binary, err := testbed.Binary()
	if err != nil {
		return err
	}
	dir, err := os.MkdirTemp("", "bucketline-cluster-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	store, err := testbed.StartVersity(ctx)
	if err != nil {
		return err
	}
	defer store.Stop()
	nats, err := testbed.LaunchNATS(ctx, dir, size)
	if err != nil {
		return err
	}
	defer nats.Stop()

	variables := append(testbed.Variables(), "AWS_ENDPOINT_URL="+store.Endpoint, "BUCKETLINE_NATS="+nats.URL, "BUCKETLINE_STATE="+dir)
	settings := filepath.Join(dir, "env")
	addresses, err := testbed.FreeAddresses(size)
	if err := errors.Join(err, fill(ctx, store), writeSettings(settings, variables, filepath.Dir(binary))); err != nil {
		return err
	}
	fmt.Printf("\nS3      %s, with web logs in s3://raw/logs/\nNATS    %s\n", store.Endpoint, nats.URL)
	var workers sync.WaitGroup
	defer workers.Wait()
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	var worker *exec.Cmd
	for _, address := range addresses {
		worker = testbed.Command(ctx, binary, "serve", "--http", address)
		worker.Env, worker.Stderr = append(worker.Env, variables...), os.Stderr
		if err := worker.Start(); err != nil {
			return err
		}
		wait := worker.Wait
		workers.Go(func() { _ = wait() }) // Killing one is among the things to try.
		fmt.Printf("Worker  http://%s, process %d\n", address, worker.Process.Pid)
	}
	fmt.Printf(thingsToTry, settings, store.Endpoint, worker.Process.Pid)
	<-ctx.Done()
	return nil
}

const thingsToTry = `
In another terminal, in this folder:

  . %s
  bucketline deploy docs/examples/web-logs.yaml --set endpoint=%s
  bucketline trigger web-logs --wait
  bucketline ls s3://clean/web/
  kill -9 %d
  bucketline replay web-logs --wait
  bucketline status web-logs

Ctrl-C stops everything and removes the data. The workers' logs follow.

`

func fill(ctx context.Context, store *testbed.Server) error {
	raw, err := store.NewBucket(ctx, "raw")
	for i := 0; i < objects && err == nil; i++ {
		err = raw.Put(ctx, fmt.Sprintf("logs/web-%02d.jsonl.gz", i), corpus.Gzip(corpus.WebLogs(1, i*eventsInObject, eventsInObject)))
	}
	if err == nil {
		_, err = store.NewBucket(ctx, "clean")
	}
	return err
}

// writeSettings writes what a shell needs to reach the cluster.
func writeSettings(path string, variables []string, bin string) error {
	quote := func(text string) string { return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'" }
	script := fmt.Appendf(nil, "unset AWS_PROFILE AWS_SESSION_TOKEN\nexport PATH=%s:\"$PATH\"\n", quote(bin))
	for _, variable := range variables {
		script = fmt.Appendln(script, "export", quote(variable))
	}
	return os.WriteFile(path, script, 0o600)
}
