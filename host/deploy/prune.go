package deploy

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/bucketline/bucketline/host/bus"
)

// prune deletes the revisions that are too old to keep, and the files that only they had.
func (r *Registry) prune(ctx context.Context, name string) error {
	var dropped []Entry
	d, err := r.change(ctx, name, func(d *Deployment) error {
		if dropped = nil; len(d.Revisions) <= keptRevisions {
			return bus.Unchanged
		}
		oldest := d.Revisions[len(d.Revisions)-keptRevisions].Number
		d.Revisions = slices.DeleteFunc(d.Revisions, func(e Entry) bool {
			old := e.Number < oldest && !slices.Contains([]int{d.Live, d.Staged, d.Wanted}, e.Number)
			if old {
				dropped = append(dropped, e)
			}
			return old
		})
		if len(dropped) == 0 {
			return bus.Unchanged
		}
		return nil
	})
	if err != nil {
		return err
	}
	for _, entry := range dropped {
		if err := r.deleteRevision(ctx, d, entry); err != nil {
			return err
		}
	}
	return nil
}

func (r *Registry) deleteRevision(ctx context.Context, d Deployment, entry Entry) error {
	revision, err := r.load(ctx, revisionKind, d.Name, entry.Digest)
	if err != nil {
		return err
	}
	for _, kept := range d.Revisions {
		if len(revision.Files) == 0 {
			break
		}
		other, err := r.Revision(ctx, d, kept.Number)
		if err != nil {
			return err
		}
		shared := slices.Collect(maps.Values(other.Files))
		maps.DeleteFunc(revision.Files, func(_, sum string) bool { return slices.Contains(shared, sum) })
	}
	for _, sum := range revision.Files {
		if err := r.files.Delete(ctx, fileName(d.Name, sum)); err != nil && !errors.Is(err, jetstream.ErrObjectNotFound) {
			return err
		}
	}
	return r.state.Purge(ctx, revisionKind+"."+d.Name+"."+entry.Digest, 0)
}

// cacheGrace is how long a fetched file outlives its revisions. Tasks may still need
// it, and a worker of another NATS may share the folder.
const cacheGrace = 24 * time.Hour

// PruneCache deletes the fetched files that no revision has had for a day. Call it more often than that.
func (r *Registry) PruneCache(ctx context.Context) error {
	folders, err := os.ReadDir(r.cache)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	objects, err := r.storedFiles(ctx)
	if err != nil {
		return err
	}
	var faults []error
	for _, folder := range folders {
		// A state folder such as "." can hold a user's own folder of the cache's name.
		if sum, err := hex.DecodeString(folder.Name()); err != nil || len(sum) != sha256.Size || !folder.IsDir() {
			continue
		}
		path := filepath.Join(r.cache, folder.Name())
		if slices.ContainsFunc(objects, func(o *jetstream.ObjectInfo) bool { return strings.HasSuffix(o.Name, "/"+folder.Name()) }) {
			faults = append(faults, os.Chtimes(path, time.Time{}, time.Now()))
		} else if info, err := folder.Info(); err == nil && time.Since(info.ModTime()) > cacheGrace {
			faults = append(faults, os.RemoveAll(path))
		}
	}
	return errors.Join(faults...)
}
