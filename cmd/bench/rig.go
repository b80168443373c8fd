package main

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log"
	"os"
	"path/filepath"
	"strings"

	"github.com/bucketline/bucketline/internal/testbed"
)

// A rig is the server, the tools and the folders that all cases share.
type rig struct {
	settings
	cache  string // kept between runs
	peers  string // the folder of their executables
	work   string // removed at the end
	server *testbed.Server
	loaded map[string]testbed.Bucket // by dataset
}

func newRig(ctx context.Context, s settings) (*rig, error) {
	cache, err := os.UserCacheDir()
	if err != nil {
		return nil, err
	}
	r := &rig{settings: s, cache: filepath.Join(cache, "bucketline"), loaded: map[string]testbed.Bucket{}}
	r.peers = filepath.Join(r.cache, "peers", "bin")
	if err := installPeers(ctx, filepath.Dir(r.peers)); err != nil {
		return nil, fmt.Errorf("cannot install the peers: %w", err)
	}
	if r.binary == "" && r.only != onlyPeer {
		if r.binary, err = testbed.Binary(); err != nil {
			return nil, err
		}
	}
	if r.server, err = testbed.StartMinIO(ctx, filepath.Join(r.peers, "minio")); err != nil {
		return nil, err
	}
	if r.work, err = os.MkdirTemp("", "bucketline-bench-"); err != nil {
		r.server.Stop()
		return nil, err
	}
	return r, nil
}

func (r *rig) close() {
	r.server.Stop()
	_ = os.RemoveAll(r.work)
}

// A trial is the setting of one timed run.
type trial struct {
	peers, endpoint string
	input, output   string // buckets
	// folders, when set, stand in for the buckets.
	folders *folders
	dir     string
	scratch string // inside dir, not yet made: Bucketline's state, or a peer's files
}

type folders struct{ input, output string }

// A side is one contender in one case.
type side struct {
	name    string
	prepare func(trial) ([]command, error)
}

const ourName = "Bucketline"

func (r *rig) sides(ctx context.Context, c benchCase) []side {
	var sides []side
	if r.only != onlyPeer {
		sides = append(sides, side{ourName, func(t trial) ([]command, error) {
			run, err := c.job.prepare(ctx, r.binary, t, c.data)
			return []command{run}, err
		}})
	}
	if r.only != onlyBucketline && c.peer != nil {
		sides = append(sides, side{c.peer.name(), func(t trial) ([]command, error) { return c.peer.commands(t), nil }})
	}
	return sides
}

// runCase lets the sides take turns, so that a change in the machine's speed meets both.
func (r *rig) runCase(ctx context.Context, c benchCase) (result, error) {
	c.data = c.data.scaled(r.scale)
	res := result{benchCase: c, samples: map[string][]sample{}}
	sides := r.sides(ctx, c)
	if len(sides) == 0 {
		return res, nil
	}
	endpoint, err := r.setUp(ctx, c)
	if err != nil {
		return res, err
	}
	want, err := r.wantedDigest(ctx, c)
	if err != nil {
		return res, err
	}
	for range r.rounds {
		for _, s := range sides {
			got, err := r.runSide(ctx, c, s, endpoint, want)
			if err != nil {
				return res, fmt.Errorf("%s: %w", s.name, err)
			}
			log.Printf("%-18s %-10s %s", c.name, s.name, got)
			res.samples[s.name] = append(res.samples[s.name], got)
		}
	}
	return res, nil
}

func (r *rig) runSide(ctx context.Context, c benchCase, s side, endpoint string, want digest) (sample, error) {
	t, output, err := r.newTrial(ctx, c, endpoint)
	if err != nil {
		return sample{}, err
	}
	defer os.RemoveAll(t.dir)
	commands, err := s.prepare(t)
	if err != nil {
		return sample{}, err
	}
	var got sample
	if c.scenario != nil {
		got, err = r.serve(ctx, c, t)
	} else {
		got, err = measure(ctx, commands)
	}
	if err != nil {
		return got, err
	}
	if t.folders != nil {
		if err := uploadFolder(ctx, output, t.folders.output); err != nil {
			return got, err
		}
	}
	if got.output, err = r.check(ctx, output, c.format, want); err != nil {
		return got, err
	}
	if c.data.known > 0 {
		got.state, err = folderSize(t.scratch)
	} else if s.name == ourName && got.output > 0 {
		got.bound, err = codecBound(ctx, r.loaded[c.data.name], output)
	}
	return got, errors.Join(err, empty(ctx, output))
}

// setUp loads the case's corpus and returns the endpoint that its sides use.
func (r *rig) setUp(ctx context.Context, c benchCase) (string, error) {
	if err := r.load(ctx, c.data); err != nil {
		return "", err
	}
	if c.latency == 0 {
		return r.server.Endpoint, nil
	}
	address, err := startDelay(ctx, strings.TrimPrefix(r.server.Endpoint, "http://"), c.latency)
	return "http://" + address, err
}

func (r *rig) load(ctx context.Context, d dataset) error {
	if _, loaded := r.loaded[d.name]; loaded || d.known > 0 {
		return nil
	}
	files, err := r.corpusFiles(ctx, d)
	if err != nil {
		return err
	}
	bucket, err := r.server.NewBucket(ctx, d.name)
	if err != nil {
		return err
	}
	if err := upload(ctx, bucket, files); err != nil {
		return err
	}
	r.loaded[d.name] = bucket
	return nil
}

// uploadFolder puts a folder's files where the checker reads.
func uploadFolder(ctx context.Context, bucket testbed.Bucket, dir string) error {
	var files []string
	err := filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			files = append(files, path)
		}
		return err
	})
	return errors.Join(err, upload(ctx, bucket, files))
}

func upload(ctx context.Context, bucket testbed.Bucket, files []string) error {
	return inParallel(ctx, len(files), requestsAtOnce, func(ctx context.Context, i int) error {
		file, err := os.Open(files[i])
		if err != nil {
			return err
		}
		defer file.Close()
		return bucket.Upload(ctx, filepath.Base(files[i]), file)
	})
}

const requestsAtOnce = 8

func (r *rig) newTrial(ctx context.Context, c benchCase, endpoint string) (trial, testbed.Bucket, error) {
	output, err := r.server.NewBucket(ctx, "")
	dir := filepath.Join(r.work, output.Name)
	t := trial{peers: r.peers, endpoint: endpoint, input: c.data.name, output: output.Name, dir: dir, scratch: filepath.Join(dir, "scratch")}
	if c.onDisk {
		t.folders = &folders{input: r.corpusFolder(c.data), output: filepath.Join(dir, "output")}
	}
	return t, output, errors.Join(err, os.Mkdir(dir, 0o755))
}

// printCommands prints each side's commands, to be run under a profiler, and waits.
func (r *rig) printCommands(ctx context.Context, cases []benchCase) error {
	fmt.Println("export", strings.Join(testbed.Variables(), " "))
	for _, c := range cases {
		c.data = c.data.scaled(r.scale)
		endpoint, err := r.setUp(ctx, c)
		if err != nil {
			return err
		}
		for _, s := range r.sides(ctx, c) {
			t, _, err := r.newTrial(ctx, c, endpoint)
			if err != nil {
				return err
			}
			commands, err := s.prepare(t)
			if err != nil {
				return err
			}
			fmt.Printf("\n# %s, %s\n", c.name, s.name)
			if c.data.known == 0 {
				fmt.Println(command{"rm", "-rf", t.scratch})
			}
			for _, cmd := range commands {
				fmt.Println(cmd)
			}
		}
	}
	log.Printf("\nMinIO is on %s until Ctrl-C, or: kill %d", r.server.Endpoint, os.Getpid())
	<-ctx.Done()
	return nil
}

func empty(ctx context.Context, bucket testbed.Bucket) error {
	objects, err := bucket.List(ctx, "")
	if err != nil {
		return err
	}
	return inParallel(ctx, len(objects), requestsAtOnce, func(ctx context.Context, i int) error {
		return bucket.Delete(ctx, objects[i].Key)
	})
}

func folderSize(dir string) (size int64, err error) {
	err = filepath.WalkDir(dir, func(_ string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		info, err := entry.Info()
		if err == nil {
			size += info.Size()
		}
		return err
	})
	return size, err
}
