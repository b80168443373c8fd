package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"github.com/bucketline/bucketline/internal/corpus"
	"github.com/bucketline/bucketline/internal/testbed"
)

const arrivalGap = 5 * time.Second

// serveConsole deploys the jobs in cmd/demo/jobs, and feeds them until the demo is stopped.
func (d *demo) serveConsole(ctx context.Context) error {
	heading("The console, until Ctrl-C: open the link below")
	orders := []byte(`{"order":1,"amount":"12.50"}` + "\n" + `{"order":2,"amount":"twelve"}` + "\n")
	packed := corpus.Gzip(orders)
	if err := errors.Join(d.raw.Put(ctx, "partner/monday.jsonl", orders), d.raw.Put(ctx, "partner/tuesday.jsonl.gz", packed[:len(packed)/2])); err != nil {
		return err
	}
	jobs, err := filepath.Glob(filepath.Join(d.root, "cmd/demo/jobs/*.yaml"))
	if err != nil {
		return err
	}
	for _, job := range jobs {
		if err := d.bucketline(ctx, "deploy", job).Run(); err != nil {
			return err
		}
	}

	serving, stop := context.WithCancel(ctx)
	defer stop()
	go d.feed(serving)
	if err := d.bucketline(serving, "serve").Run(); ctx.Err() == nil {
		return err
	}
	return nil
}

// bucketline prepares a command whose jobs, those made in the console too, reach the demo's server.
func (d *demo) bucketline(ctx context.Context, args ...string) *exec.Cmd {
	cmd := testbed.Command(ctx, d.binary, args...)
	cmd.Env = append(cmd.Env, "BUCKETLINE_STATE="+d.state, "AWS_ENDPOINT_URL="+d.endpoint)
	cmd.Dir, cmd.Stdout, cmd.Stderr = d.root, os.Stdout, os.Stderr
	return cmd
}

func (d *demo) feed(ctx context.Context) {
	const eventsInArrival = 500
	for n := 0; ctx.Err() == nil; n++ {
		events := corpus.Gzip(corpus.WebLogs(seed, n*eventsInArrival, eventsInArrival))
		if err := d.raw.Put(ctx, fmt.Sprintf("live/%06d.jsonl.gz", n), events); err != nil && ctx.Err() == nil {
			fmt.Fprintln(os.Stderr, "demo:", err)
		}
		time.Sleep(arrivalGap)
	}
}
