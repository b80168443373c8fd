package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/bucketline/bucketline/internal/testbed"
)

// A fleet is workers that share a trial's state folder, with its job deployed.
type fleet struct {
	trial
	binary string
	scale  float64
	input  testbed.Bucket

	workers   []*exec.Cmd
	conn      *nats.Conn
	jetStream jetstream.JetStream
	events    *nats.Subscription
}

func (r *rig) serve(ctx context.Context, c benchCase, t trial) (sample, error) {
	f := &fleet{trial: t, binary: r.binary, scale: r.scale, input: r.loaded[c.data.name]}
	defer f.stop()
	return c.scenario(ctx, f)
}

func (f *fleet) command(args ...string) command {
	return append(command{f.binary, "--state", f.scratch}, args...)
}

func (f *fleet) start(ctx context.Context, workers int, flags ...string) error {
	for range workers {
		serve := append(f.command("serve", "--http", "127.0.0.1:0"), flags...)
		worker := testbed.Command(ctx, serve[0], serve[1:]...)
		if err := worker.Start(); err != nil {
			return err
		}
		f.workers = append(f.workers, worker)
	}
	// The workers go first, so that one of them hosts NATS.
	if err := await(ctx, f.connect); err != nil {
		return err
	}
	err := await(ctx, func() error {
		board, err := f.jetStream.KeyValue(ctx, "bucketline_workers")
		if err != nil {
			return err
		}
		if up, err := board.Keys(ctx); len(up) < workers {
			return errors.Join(errors.New("a worker has not started"), err)
		}
		return nil
	})
	if err != nil {
		return err
	}
	if err := f.command("deploy", filepath.Join(f.dir, "job.yaml")).run(ctx, nil, nil); err != nil {
		return err
	}
	time.Sleep(time.Second) // A deployment is live within a second.
	return nil
}

func await(ctx context.Context, try func() error) (err error) {
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(20 * time.Millisecond) {
		if err = try(); err == nil || ctx.Err() != nil || time.Now().After(deadline) {
			return err
		}
	}
}

func (f *fleet) connect() error {
	url, err := os.ReadFile(filepath.Join(f.scratch, "nats", "url"))
	if err != nil {
		return err
	}
	if f.conn, err = nats.Connect(string(url)); err != nil {
		return err
	}
	if f.events, err = f.conn.SubscribeSync("bucketline.events.>"); err != nil {
		return err
	}
	f.jetStream, err = jetstream.New(f.conn)
	return err
}

func (f *fleet) stop() {
	f.conn.Close()
	for _, worker := range f.workers {
		_ = worker.Process.Signal(syscall.SIGKILL)
		_ = worker.Wait()
	}
}

// awaitRuns waits until so many more runs have finished.
func (f *fleet) awaitRuns(runs int) error {
	for runs > 0 {
		switch event, err := f.events.NextMsg(time.Minute); {
		case err != nil:
			return err
		case strings.HasSuffix(event.Subject, ".failed"):
			return fmt.Errorf("a run failed: %s", event.Data)
		case strings.HasSuffix(event.Subject, ".finished"):
			runs--
		}
	}
	return nil
}

// watch gives what the workers and their plugins use while work runs.
func (f *fleet) watch(work func() error) (sample, error) {
	var watchers sync.WaitGroup
	peaks, ended := make([]sample, len(f.workers)), make(chan struct{})
	for i, worker := range f.workers {
		watchers.Go(func() { peaks[i].watchMemory(worker.Process.Pid, ended) })
	}
	start, cpu := time.Now(), f.cpu()
	err := work()
	s := sample{wall: time.Since(start), cpu: f.cpu() - cpu}
	close(ended)
	watchers.Wait()
	for _, peak := range peaks {
		s.rss, s.pss = s.rss+peak.rss, s.pss+peak.pss
	}
	return s, err
}

// cpu adds up utime, stime, cutime and cstime, which /proc gives in hundredths of a second.
func (f *fleet) cpu() (total time.Duration) {
	for _, worker := range f.workers {
		for _, pid := range withDescendants(strconv.Itoa(worker.Process.Pid)) {
			stat, _ := os.ReadFile("/proc/" + pid + "/stat") // a process that has ended is in its parent's
			fields := strings.Fields(string(stat[bytes.LastIndexByte(stat, ')')+1:]))
			for _, field := range fields[min(11, len(fields)):min(15, len(fields))] {
				ticks, _ := strconv.Atoi(field)
				total += time.Duration(ticks) * 10 * time.Millisecond
			}
		}
	}
	return total
}
