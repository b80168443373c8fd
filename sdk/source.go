package sdk

import (
	"context"
	"io"
	"strings"
	"time"
)

// A Source is a store that the host can list and read. Its methods are called
// concurrently. The host adds filters, fingerprints, retries and formats.
type Source interface {
	// List calls page with the objects that match the query, in any order and in
	// pages of any size. It stops with page's error.
	List(ctx context.Context, query Query, page func([]Object) error) error

	// Read opens the object's stored bytes at offset. It fails with [ErrGone] if
	// the object no longer has the ETag or version that it was listed with.
	Read(ctx context.Context, object Object, offset int64) (io.ReadCloser, error)
}

// A Stater is a [Source] that can describe one object. Without it the host lists
// the key as a prefix, and knows no content type, metadata or tags.
type Stater interface {
	// Stat fails with [ErrGone] if there is no such object.
	Stat(ctx context.Context, query StatQuery) (Object, error)
}

// A Locator is a source or sink that says where it points. The host uses that to
// name objects and to keep a job from reading its own output. The default is the
// plugin's name followed by "://".
type Locator interface {
	Location() Location
}

// A Query selects objects to list.
type Query struct {
	Prefix string
	// Delimiter is empty, or "/" to fold the keys below the next "/" into folders.
	Delimiter string
	// Versions asks for every version. A store that has none ignores it.
	Versions bool
}

// Select answers the query from all of a store's objects, for a store that has no
// prefixes or folders of its own.
func (q Query) Select(all []Object) []Object {
	var selected []Object
	folded := map[string]bool{}
	for _, object := range all {
		rest, matches := strings.CutPrefix(object.Key, q.Prefix)
		folder, _, deeper := strings.Cut(rest, q.Delimiter)
		switch {
		case !matches:
		case q.Delimiter == "" || !deeper:
			selected = append(selected, object)
		case !folded[folder]:
			folded[folder] = true
			selected = append(selected, Object{Key: q.Prefix + folder + q.Delimiter, Folder: true})
		}
	}
	return selected
}

// A StatQuery selects one object to describe.
type StatQuery struct {
	Key     string
	Version string
	// Tags says whether tags are wanted, since they may cost a request.
	Tags bool
}

// An Object is one entry of a store.
type Object struct {
	// Key is valid UTF-8.
	Key  string
	Size int64
	// ETag is any text that changes whenever the content does.
	ETag string
	// Version is set by Stat, and by List when versions were asked for.
	Version  string
	Modified time.Time
	// Folder marks a common prefix, in a listing with a delimiter.
	Folder bool

	// The rest comes from Stat alone.
	ContentType string
	Metadata    map[string]string
	Tags        map[string]string
}

// A Location is where a configured plugin points.
type Location struct {
	// URL stands before a key to make the object's URL, such as "s3://raw/". It
	// is part of every fingerprint, so it must be stable and hold no secret.
	URL string
	// Server tells apart two servers that have the same URL.
	Server string

	// Name is the prefix, or with Exact the key, that a source's own options choose.
	Name  string
	Exact bool
	// Version is the version that those options name.
	Version string

	// MaxSegment is the most bytes that a sink takes between two slashes of a key, or 0
	// for any number. The host rejects an event that needs more.
	MaxSegment int
}
