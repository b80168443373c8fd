package deploy

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/nats-io/nats.go/jetstream"
)

// transferTime replaces the client's five seconds, which a large lookup file outlasts.
const transferTime = 5 * time.Minute

func fileName(job, sum string) string { return job + "/" + sum }

// upload stores a file under its SHA-256, and returns that.
func (r *Registry) upload(ctx context.Context, job, path string) (sum string, err error) {
	ctx, cancel := context.WithTimeout(ctx, transferTime)
	defer cancel()
	data, err := os.ReadFile(path)
	if err != nil {
		return "", err
	}
	hash := sha256.Sum256(data)
	sum = hex.EncodeToString(hash[:])
	if _, err = r.files.GetInfo(ctx, fileName(job, sum)); errors.Is(err, jetstream.ErrObjectNotFound) {
		_, err = r.files.PutBytes(ctx, fileName(job, sum), data)
	}
	return sum, err
}

// download gives the path of a stored file, which it fetches the first time.
func (r *Registry) download(ctx context.Context, job, sum, written string) (string, error) {
	path := filepath.Join(r.cache, filepath.Base(sum), filepath.Base(written))
	if _, err := os.Stat(path); err == nil {
		return path, nil
	}
	if err := r.fetch(ctx, fileName(job, sum), path); err != nil {
		return "", fmt.Errorf("cannot fetch %s from NATS: %w", written, err)
	}
	return path, nil
}

func (r *Registry) fetch(ctx context.Context, name, path string) error {
	ctx, cancel := context.WithTimeout(ctx, transferTime)
	defer cancel()
	object, err := r.files.Get(ctx, name) // It checks the digest as it ends.
	if err != nil {
		return err
	}
	defer object.Close()
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	draft, err := os.CreateTemp(filepath.Dir(path), ".draft")
	if err != nil {
		return err
	}
	defer os.Remove(draft.Name())
	_, err = io.Copy(draft, object)
	if err := errors.Join(err, draft.Sync(), draft.Close()); err != nil {
		return err
	}
	return os.Rename(draft.Name(), path)
}

func (r *Registry) storedFiles(ctx context.Context) ([]*jetstream.ObjectInfo, error) {
	ctx, cancel := context.WithTimeout(ctx, transferTime)
	defer cancel()
	objects, err := r.files.List(ctx)
	if errors.Is(err, jetstream.ErrNoObjectsFound) {
		return nil, nil
	}
	return objects, err
}

func (r *Registry) deleteFiles(ctx context.Context, job string) error {
	objects, err := r.storedFiles(ctx)
	for _, object := range objects {
		if err == nil && strings.HasPrefix(object.Name, fileName(job, "")) {
			err = r.files.Delete(ctx, object.Name)
		}
	}
	return err
}
