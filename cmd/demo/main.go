// Demo runs docs/examples/web-logs.yaml against an S3 server on loopback, shows
// what it wrote, and shows that running it again repeats nothing. With -console it
// then leaves a worker running, with jobs at work.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/dustin/go-humanize"
	"github.com/fatih/color"

	"github.com/bucketline/bucketline/internal/corpus"
	"github.com/bucketline/bucketline/internal/testbed"
)

const (
	jobFile        = "docs/examples/web-logs.yaml"
	seed           = 1
	firstObjects   = 8
	eventsInObject = 25_000
)

func main() {
	console := flag.Bool("console", false, "end by serving the console, until Ctrl-C")
	flag.Parse()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := run(ctx, *console)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "demo:", err)
		os.Exit(1)
	}
}

type demo struct {
	root, binary, state, endpoint string
	raw, clean                    testbed.Bucket
	objects                       int
	wanted                        int // events in raw that the job should keep
}

func run(ctx context.Context, console bool) (err error) {
	heading("Building Bucketline and an S3 server (a few minutes, the first time)")
	var d demo
	if d.root, err = testbed.Root(); err != nil {
		return err
	}
	if d.binary, err = testbed.Binary(); err != nil {
		return err
	}
	server, err := testbed.StartVersity(ctx)
	if err != nil {
		return err
	}
	defer server.Stop()
	d.endpoint = server.Endpoint
	fmt.Println("VersityGW is listening on", d.endpoint)

	if d.state, err = os.MkdirTemp("", "bucketline-demo-"); err != nil {
		return err
	}
	defer os.RemoveAll(d.state)
	if d.raw, err = server.NewBucket(ctx, "raw"); err != nil {
		return err
	}
	if d.clean, err = server.NewBucket(ctx, "clean"); err != nil {
		return err
	}
	if err = d.play(ctx); err == nil && console {
		err = d.serveConsole(ctx)
	}
	if err == nil {
		heading("Done")
		fmt.Println("The server and its data are removed. The binary stays in bin/bucketline.")
	}
	return err
}

func (d *demo) play(ctx context.Context) error {
	type action = func(context.Context) error
	for _, scene := range []struct {
		title   string
		actions []action
	}{
		{"Filling s3://raw with web logs", []action{d.fill}},
		{"The job, " + jobFile, []action{d.showJob}},
		{"Running it", []action{d.runJob}},
		{"What it wrote to s3://clean", []action{d.showOutput, d.count}},
		{"Running it again: nothing is read twice", []action{d.runJob, d.count}},
		{"One more object arrives: only that one is read", []action{d.addObject, d.runJob, d.count}},
	} {
		heading(scene.title)
		for _, act := range scene.actions {
			if err := act(ctx); err != nil {
				return err
			}
		}
	}
	return nil
}

func (d *demo) fill(ctx context.Context) error {
	for range firstObjects {
		if err := d.addObject(ctx); err != nil {
			return err
		}
	}
	showEvent(corpus.WebLogs(seed, 0, 1))
	return nil
}

func (d *demo) addObject(ctx context.Context) error {
	first := d.objects * eventsInObject
	for id := first; id < first+eventsInObject; id++ {
		if corpus.NewWebLog(seed, id).Level != "debug" {
			d.wanted++
		}
	}
	d.objects++
	key := fmt.Sprintf("logs/web-%02d.jsonl.gz", d.objects)
	data := corpus.Gzip(corpus.WebLogs(seed, first, eventsInObject))
	showObject(d.raw, testbed.Object{Key: key, Size: int64(len(data))})
	return d.raw.Put(ctx, key, data)
}

func (d *demo) showJob(context.Context) error {
	job, err := os.ReadFile(filepath.Join(d.root, jobFile))
	if err != nil {
		return err
	}
	for line := range strings.Lines(string(job)) {
		if !strings.HasPrefix(line, "#") {
			fmt.Print(line)
		}
	}
	return nil
}

func (d *demo) runJob(ctx context.Context) error {
	args := []string{"run", jobFile, "--set", "endpoint=" + d.endpoint}
	color.Cyan("$ bucketline %s", strings.Join(args, " "))
	return d.bucketline(ctx, args...).Run()
}

func (d *demo) showOutput(ctx context.Context) error {
	objects, err := d.clean.List(ctx, "")
	if err != nil {
		return err
	}
	if len(objects) == 0 {
		return errors.New("the job wrote nothing")
	}
	for _, object := range objects {
		showObject(d.clean, object)
	}
	events, err := d.read(ctx, objects[0].Key)
	if err != nil {
		return err
	}
	showEvent(events)
	return nil
}

// count reads the whole output back, so that the demo claims only what is so.
func (d *demo) count(ctx context.Context) error {
	objects, err := d.clean.List(ctx, "")
	if err != nil {
		return err
	}
	total, distinct := 0, map[string]bool{}
	for _, object := range objects {
		events, err := d.read(ctx, object.Key)
		if err != nil {
			return err
		}
		for line := range strings.Lines(string(events)) {
			total++
			distinct[line] = true
		}
	}
	if total != d.wanted || len(distinct) != d.wanted {
		return fmt.Errorf("s3://clean should hold %d events, but holds %d, of which %d are distinct", d.wanted, total, len(distinct))
	}
	color.Green("\ns3://clean holds %s events: the %s in s3://raw, less the debug ones, each once.",
		humanize.Comma(int64(total)), humanize.Comma(int64(d.objects*eventsInObject)))
	return nil
}

func (d *demo) read(ctx context.Context, key string) ([]byte, error) {
	packed, err := d.clean.Get(ctx, key)
	if err != nil {
		return nil, err
	}
	return corpus.Gunzip(packed)
}

func heading(title string) {
	fmt.Printf("\n%s\n", color.New(color.Bold).Sprint("== ", title))
}

func showObject(bucket testbed.Bucket, object testbed.Object) {
	fmt.Printf("%8s  s3://%s/%s\n", humanize.Bytes(uint64(object.Size)), bucket.Name, object.Key)
}

func showEvent(lines []byte) {
	first, _, _ := strings.Cut(string(lines), "\n")
	fmt.Printf("\nThe first event:\n%s\n", first)
}
