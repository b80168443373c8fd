package main

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/klauspost/compress/gzip"

	"github.com/bucketline/bucketline/internal/testbed"
	"github.com/klauspost/compress/zstd"
)

// A format says how a case's output is read back.
type format int

const (
	gzipLines format = iota
	zstdLines
	plainLines
	parquetFiles
	exactBytes
)

// check fails unless the bucket holds what is wanted. It returns the bucket's size.
func (r *rig) check(ctx context.Context, bucket testbed.Bucket, f format, want digest) (int64, error) {
	objects, err := bucket.List(ctx, "")
	if err != nil {
		return 0, err
	}
	var got digest
	if f == parquetFiles {
		got, err = r.digestParquet(ctx, bucket)
	} else {
		got, err = sumDigests(ctx, len(objects), func(ctx context.Context, i int) (digest, error) {
			return digestObject(ctx, bucket, objects[i].Key, f)
		})
	}
	switch {
	case err != nil:
		return 0, fmt.Errorf("cannot read the output: %w", err)
	case got.Count != want.Count:
		return 0, fmt.Errorf("wrong output: its count is %d and should be %d", got.Count, want.Count)
	case got != want:
		return 0, errors.New("wrong output: its count is right, but its values are not")
	}
	var size int64
	for _, object := range objects {
		size += object.Size
	}
	return size, nil
}

func digestObject(ctx context.Context, bucket testbed.Bucket, key string, f format) (digest, error) {
	body, err := bucket.Open(ctx, key)
	if err != nil {
		return digest{}, err
	}
	defer body.Close()
	switch f {
	case exactBytes:
		return digestBytes(func(w io.Writer) error {
			_, err := io.Copy(w, body)
			return err
		})
	case gzipLines:
		text, err := gzip.NewReader(body)
		if err != nil {
			return digest{}, err
		}
		return digestEvents(text, key)
	case zstdLines:
		text, err := zstd.NewReader(body)
		if err != nil {
			return digest{}, err
		}
		defer text.Close()
		return digestEvents(text, key)
	default:
		return digestEvents(body, key)
	}
}
