package e2e

import (
	"fmt"
	"io/fs"
	"os"
	"strings"
	"testing"

	"github.com/bucketline/bucketline/internal/testbed"
)

// A Place is a bucket or a folder that a job writes to.
type Place interface {
	// Objects gives the bytes of each visible object under a prefix, by key.
	Objects(prefix string) map[string][]byte
	// Staged lists what is staged, and neither published nor discarded.
	Staged() []string
}

// A Store is a bucket of a test's own, behind a proxy of its own.
type Store struct {
	Bucket testbed.Bucket
	// Proxy carries the job's requests. The test's own go straight to the server.
	Proxy *testbed.Proxy
	t     testing.TB
}

// NewStore makes an empty bucket for the length of a test.
func NewStore(t testing.TB, server *testbed.Server) Store {
	t.Helper()
	return NamedStore(t, server, "")
}

// NamedStore is [NewStore] for a bucket of a given name.
func NamedStore(t testing.TB, server *testbed.Server, name string) Store {
	t.Helper()
	bucket, err := server.NewBucket(t.Context(), name)
	Must(t, err)
	proxy := server.NewProxy(nil)
	t.Cleanup(proxy.Close)
	return Store{Bucket: bucket, Proxy: proxy, t: t}
}

// Options are the s3 plugin's options for the store, to go between braces in a job.
func (s Store) Options() string {
	return fmt.Sprintf("bucket-name: %s, endpoint: %q", s.Bucket.Name, s.Proxy.Endpoint)
}

// Put stores an object.
func (s Store) Put(key string, data []byte) {
	s.t.Helper()
	Must(s.t, s.Bucket.Put(s.t.Context(), key, data))
}

// Fill stores gzipped objects of [Events], named prefix + "0000.gz" and so on, and returns the events' ids.
func (s Store) Fill(prefix string, objects, events int) (ids []string) {
	s.t.Helper()
	for i := range objects {
		name := fmt.Sprintf("%s%04d", prefix, i)
		text, more := Events(name, events)
		s.Put(name+".gz", Gzip(text))
		ids = append(ids, more...)
	}
	return ids
}

// Objects implements [Place].
func (s Store) Objects(prefix string) map[string][]byte {
	s.t.Helper()
	listed, err := s.Bucket.List(s.t.Context(), prefix)
	Must(s.t, err)
	objects := map[string][]byte{}
	for _, object := range listed {
		objects[object.Key], err = s.Bucket.Get(s.t.Context(), object.Key)
		Must(s.t, err)
	}
	return objects
}

// Staged implements [Place].
func (s Store) Staged() []string {
	s.t.Helper()
	keys, err := s.Bucket.OpenUploads(s.t.Context())
	Must(s.t, err)
	return keys
}

// A Folder is a folder for the file plugin.
type Folder struct {
	Path string
	t    testing.TB
}

// NewFolder makes an empty folder for the length of a test.
func NewFolder(t testing.TB) Folder { return Folder{Path: t.TempDir(), t: t} }

// Options are the file plugin's options for the folder, to go between braces in a job.
func (f Folder) Options() string { return fmt.Sprintf("path: %q", f.Path) }

// Put stores a file.
func (f Folder) Put(key string, data []byte) {
	f.t.Helper()
	mustWrite(f.t, f.Path+"/"+key, data)
}

// Objects implements [Place].
func (f Folder) Objects(prefix string) map[string][]byte {
	f.t.Helper()
	objects := map[string][]byte{}
	folder := os.DirFS(f.Path)
	Must(f.t, fs.WalkDir(folder, ".", func(key string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() && strings.HasPrefix(key, prefix) && !strings.HasPrefix(key, ".") {
			objects[key], err = fs.ReadFile(folder, key)
		}
		return err
	}))
	return objects
}

// Staged implements [Place].
func (f Folder) Staged() []string {
	f.t.Helper()
	hidden, err := fs.Glob(os.DirFS(f.Path), ".*")
	Must(f.t, err)
	return hidden
}
