// Package browse lists what a store holds, for people: in ls, in shell completion and in the console.
package browse

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/bucketline/bucketline/host/plugin"
	"github.com/bucketline/bucketline/host/retry"
	"github.com/bucketline/bucketline/sdk"
	"github.com/bucketline/bucketline/sdk/option"
)

var listRetry = retry.Policy{Options: retry.Options{
	Retries: 3, Interval: option.Duration(250 * time.Millisecond), Timeout: option.Duration(30 * time.Second),
}}

// ErrEnough is for the function given to [List] to end the listing with.
var ErrEnough = errors.New("enough entries")

// An Entry is a bucket, a folder, an object or a version.
type Entry struct {
	URL      string    `json:"url"`
	Folder   bool      `json:"folder,omitempty"`
	Size     int64     `json:"size"`
	Modified time.Time `json:"modified,omitzero"`
	ETag     string    `json:"etag,omitempty"`
	Version  string    `json:"version,omitempty"`
}

// List reports what a query finds. A name in the source's own options wins over the query's prefix.
func List(ctx context.Context, source *plugin.Instance, query sdk.Query, each func(Entry) error) error {
	query.Prefix = cmp.Or(source.Location.Name, query.Prefix)
	return listRetry.Do(ctx, func(ctx context.Context, dog *retry.Watchdog) error {
		return listOnce(ctx, dog, source, query, each)
	})
}

// listOnce allows no retry after its first entry, since that would be given twice.
func listOnce(ctx context.Context, dog *retry.Watchdog, source *plugin.Instance, query sdk.Query, each func(Entry) error) error {
	begun := false
	err := source.List(ctx, query, func(page []sdk.Object) error {
		dog.Pause()
		defer dog.Resume()
		begun = true
		for _, o := range page {
			e := Entry{URL: source.Location.URL + o.Key, Folder: o.Folder, Size: o.Size, Modified: o.Modified, ETag: o.ETag, Version: o.Version}
			if err := each(e); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil && begun {
		return sdk.ErrData.Errorf("%w", dog.Explain(err))
	}
	return err
}
