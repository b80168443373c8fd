package s3

import (
	"context"
	"fmt"
	"net/url"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"
	"github.com/cenkalti/backoff/v5"

	"github.com/bucketline/bucketline/sdk"
)

// pagePatience is how long a page is tried for. It is within the host's default timeout.
const pagePatience = 25 * time.Second

// A cursor says where a listing goes on. The zero value is its start.
type cursor struct{ marker, id string }

// A listing is one page, with its keys as the store wrote them.
type listing struct {
	objects  []sdk.Object
	encoding types.EncodingType
	more     bool
	next     cursor
}

// List implements [sdk.Source].
func (s *source) List(ctx context.Context, query sdk.Query, page func([]sdk.Object) error) error {
	fetch := s.listObjects
	switch {
	case s.name == "":
		fetch = s.listBuckets
	case query.Versions && !isDirectoryBucket(s.name):
		fetch = s.listVersions
	}
	return s.paginate(query.Prefix, func(from cursor) (listing, error) {
		if from == (cursor{}) {
			return fetch(ctx, query, from)
		}
		// The host could only start again from the first page.
		return persist(ctx, 0, func(ctx context.Context) (listing, error) { return fetch(ctx, query, from) },
			backoff.WithMaxTries(0), backoff.WithMaxElapsedTime(pagePatience))
	}, page)
}

// paginate passes on each page's entries under prefix. Unlike the SDK's paginators,
// it fails when a store loses its place, so that a part never passes for the whole.
func (b *bucket) paginate(prefix string, fetch func(cursor) (listing, error), page func([]sdk.Object) error) error {
	var from cursor
	seen := map[cursor]bool{from: true}
	for {
		l, err := fetch(from)
		if err != nil {
			return err
		}
		objects := l.objects[:0]
		for _, object := range l.objects {
			if object.Key = decodeKey(object.Key, l.encoding); strings.HasPrefix(object.Key, prefix) {
				objects = append(objects, object)
			}
		}
		if len(objects) > 0 {
			if err := page(objects); err != nil {
				return err
			}
		}
		if !l.more {
			return nil
		}
		if seen[l.next] {
			return fmt.Errorf("the listing of %s%s is incomplete: the store has more, but its token for the next page is missing or repeated", b.Location().URL, prefix)
		}
		from, seen[l.next] = l.next, true
	}
}

// decodeKey undoes URL encoding, but only if the store says that it applied it.
func decodeKey(key string, encoding types.EncodingType) string {
	if encoding == types.EncodingTypeUrl {
		if decoded, err := url.QueryUnescape(key); err == nil {
			return decoded
		}
	}
	return key
}

func (b *bucket) listObjects(ctx context.Context, query sdk.Query, from cursor) (listing, error) {
	return call(ctx, b, request{verb: "list", key: query.Prefix, permission: "s3:ListBucket"}, func(c *client) (listing, error) {
		out, err := c.ListObjectsV2(ctx, &s3.ListObjectsV2Input{
			Bucket: &b.name, Prefix: optional(b.listable(query.Prefix)), Delimiter: optional(query.Delimiter),
			ContinuationToken: optional(from.marker), EncodingType: types.EncodingTypeUrl, RequestPayer: b.payer,
		})
		if err != nil {
			return listing{}, err
		}
		if out.Name == nil && out.IsTruncated == nil && out.Contents == nil {
			return listing{}, errNotS3
		}
		objects := folders(out.CommonPrefixes, len(out.Contents))
		for _, o := range out.Contents {
			objects = append(objects, sdk.Object{Key: aws.ToString(o.Key), Size: aws.ToInt64(o.Size), ETag: unquoted(o.ETag), Modified: aws.ToTime(o.LastModified)})
		}
		return listing{objects, out.EncodingType, aws.ToBool(out.IsTruncated), cursor{marker: aws.ToString(out.NextContinuationToken)}}, nil
	})
}

func (b *bucket) listVersions(ctx context.Context, query sdk.Query, from cursor) (listing, error) {
	l, err := call(ctx, b, request{verb: "list the versions in", key: query.Prefix, permission: "s3:ListBucketVersions"}, func(c *client) (listing, error) {
		out, err := c.ListObjectVersions(ctx, &s3.ListObjectVersionsInput{
			Bucket: &b.name, Prefix: optional(query.Prefix), Delimiter: optional(query.Delimiter),
			KeyMarker: optional(from.marker), VersionIdMarker: optional(from.id), EncodingType: types.EncodingTypeUrl, RequestPayer: b.payer,
		})
		if err != nil {
			return listing{}, err
		}
		if out.Name == nil && out.IsTruncated == nil && out.Versions == nil {
			return listing{}, errNotS3
		}
		objects := folders(out.CommonPrefixes, len(out.Versions))
		for _, v := range out.Versions {
			objects = append(objects, sdk.Object{Key: aws.ToString(v.Key), Size: aws.ToInt64(v.Size), ETag: unquoted(v.ETag), Modified: aws.ToTime(v.LastModified), Version: aws.ToString(v.VersionId)})
		}
		next := cursor{decodeKey(aws.ToString(out.NextKeyMarker), out.EncodingType), aws.ToString(out.NextVersionIdMarker)}
		return listing{objects, out.EncodingType, aws.ToBool(out.IsTruncated), next}, nil
	})
	if refusal(err).is("NotImplemented") {
		return b.listObjects(ctx, query, from)
	}
	return l, err
}

func (b *bucket) listBuckets(ctx context.Context, _ sdk.Query, from cursor) (listing, error) {
	return call(ctx, b, request{verb: "list the buckets of", permission: "s3:ListAllMyBuckets"}, func(c *client) (listing, error) {
		out, err := c.ListBuckets(ctx, &s3.ListBucketsInput{MaxBuckets: new(int32(1000)), ContinuationToken: optional(from.marker)})
		if err != nil {
			return listing{}, err
		}
		if out.Owner == nil && out.Buckets == nil {
			return listing{}, errNotS3
		}
		token := aws.ToString(out.ContinuationToken)
		l := listing{more: token != "", next: cursor{marker: token}}
		for _, each := range out.Buckets {
			l.objects = append(l.objects, sdk.Object{Key: aws.ToString(each.Name) + "/", Modified: aws.ToTime(each.CreationDate), Folder: true})
		}
		return l, nil
	})
}

// folders starts a page with its common prefixes, leaving room for more entries.
func folders(prefixes []types.CommonPrefix, room int) []sdk.Object {
	objects := make([]sdk.Object, 0, len(prefixes)+room)
	for _, p := range prefixes {
		objects = append(objects, sdk.Object{Key: aws.ToString(p.Prefix), Folder: true})
	}
	return objects
}
