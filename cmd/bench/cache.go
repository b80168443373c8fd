package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log"
	"os"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/klauspost/compress/gzip"
	"github.com/zeebo/xxh3"
	"golang.org/x/sync/errgroup"
)

func (r *rig) corpusFolder(d dataset) string {
	return filepath.Join(r.cache, "corpora", fmt.Sprintf("%s-%dx%d-%s", d.name, d.objects, d.events, sampleOf(d.event)))
}

// corpusFiles returns the dataset's objects as files in the cache, making them
// on first use.
func (r *rig) corpusFiles(ctx context.Context, d dataset) ([]string, error) {
	dir := r.corpusFolder(d)
	files := make([]string, d.objects)
	for i := range files {
		files[i] = filepath.Join(dir, fmt.Sprintf("%05d%s", i, d.ending))
	}
	done := dir + ".complete"
	if _, err := os.Stat(done); err == nil {
		return files, nil
	}

	log.Printf("making the corpus %s", d.name)
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return nil, err
	}
	err := inParallel(ctx, d.objects, runtime.NumCPU(), func(ctx context.Context, i int) error {
		return r.pack(ctx, files[i], func(w io.Writer) error { return d.writeObject(w, i) })
	})
	if err != nil {
		return nil, err
	}
	return files, os.WriteFile(done, nil, 0o644)
}

// pack writes a file in the form that its name ends in.
func (r *rig) pack(ctx context.Context, path string, fill func(io.Writer) error) (err error) {
	if strings.HasSuffix(path, ".parquet") {
		return r.writeParquet(ctx, path, fill)
	}
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, file.Close()) }()
	if !strings.HasSuffix(path, ".gz") {
		return fill(file)
	}
	packed := gzip.NewWriter(file)
	return errors.Join(fill(packed), packed.Close())
}

// wantedDigest is the digest of what the case must write. It comes from the
// corpus's generator, never from a contender.
func (r *rig) wantedDigest(ctx context.Context, c benchCase) (digest, error) {
	if c.format == exactBytes {
		return sumDigests(ctx, c.data.objects, func(_ context.Context, i int) (digest, error) {
			return digestBytes(func(w io.Writer) error { return c.data.writeObject(w, i) })
		})
	}

	total := c.data.totalEvents()
	path := filepath.Join(r.cache, "corpora", fmt.Sprintf("%d-%s.digest", total, sampleOf(c.want)))
	var want digest
	if saved, err := os.ReadFile(path); err == nil && json.Unmarshal(saved, &want) == nil {
		return want, nil
	}
	chunk := min(c.data.events, 2000)
	want, err := sumDigests(ctx, (total+chunk-1)/chunk, func(_ context.Context, i int) (digest, error) {
		return digestEvents(bytes.NewReader(eventText(c.want, i*chunk, min(total, (i+1)*chunk))), "")
	})
	if err != nil {
		return want, err
	}
	saved, _ := json.Marshal(want) // two numbers always marshal
	return want, errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, saved, 0o644))
}

// sampleOf names a writer by a sample of its output, so that the cache is not
// used once a generator or the digest changes.
func sampleOf(write eventWriter) string {
	var text []byte
	for id := 0; id < 2000 && len(text) < 4*megabyte; id++ {
		text = write(text, id)
	}
	values, _ := digestEvents(bytes.NewReader(text), "") // zero for text that is not JSON
	return fmt.Sprintf("%016x", xxh3.Hash(text)+values.Sum)
}

func eventText(write eventWriter, from, to int) []byte {
	var text []byte
	for id := from; id < to; id++ {
		text = write(text, id)
	}
	return text
}

// inParallel calls do for 0 to n-1, and stops at the first error.
func inParallel(ctx context.Context, n, workers int, do func(context.Context, int) error) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(workers)
	for i := range n {
		group.Go(func() error {
			if err := ctx.Err(); err != nil {
				return err
			}
			return do(ctx, i)
		})
	}
	return group.Wait()
}
