package s3

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"mime"
	"net/http"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"

	"github.com/bucketline/bucketline/sdk"
	"github.com/bucketline/bucketline/sdk/option"
)

// A source lists and reads one bucket. With no bucket, it lists the buckets.
type source struct {
	*bucket
	// key and version are what the options url and version-id choose.
	key, version string
}

func openSource(ctx context.Context, c SourceConfig) (*source, error) {
	at, err := c.address()
	if err != nil {
		return nil, err
	}
	c.Region, c.Endpoint = cmp.Or(at.region, c.Region), cmp.Or(at.endpoint, c.Endpoint)
	b, err := connect(ctx, at.bucket, c.Connection)
	if err != nil {
		return nil, err
	}
	return &source{bucket: b, key: at.key, version: c.VersionID}, nil
}

func (c SourceConfig) address() (address, error) {
	switch {
	case c.URL == "" && c.Bucket == "":
		return address{}, option.Errorf("", "input s3 needs bucket-name or url")
	case c.URL == "":
		return address{bucket: c.Bucket}, checkBucket(c.Bucket)
	case c.Bucket != "":
		return address{}, option.Errorf("url", "url takes the place of bucket-name; give only one of them")
	}
	at, err := parseAddress(c.URL)
	switch {
	case err != nil:
		return at, err
	case at.region != "" && c.Region != "" && at.region != c.Region:
		return at, option.Errorf("region", "region is %s, but url says %s", c.Region, at.region)
	case at.endpoint != "" && c.Endpoint != "":
		return at, option.Errorf("endpoint", "url already names a host; give only one of them")
	case c.VersionID != "" && !isKey(at.key):
		return at, option.Errorf("version-id", "version-id needs a url that names one object, not a prefix")
	}
	return at, nil
}

func isKey(name string) bool { return name != "" && !strings.HasSuffix(name, "/") }

// Location implements [sdk.Locator].
func (s *source) Location() sdk.Location {
	location := s.bucket.Location()
	location.Name, location.Exact, location.Version = s.key, isKey(s.key), s.version
	return location
}

// Read implements [sdk.Source].
func (s *source) Read(ctx context.Context, object sdk.Object, offset int64) (io.ReadCloser, error) {
	if offset > 0 && offset == object.Size {
		return http.NoBody, nil
	}
	in := &s3.GetObjectInput{Key: &object.Key, VersionId: optional(object.Version)}
	if object.ETag != "" {
		in.IfMatch = new(`"` + object.ETag + `"`)
	}
	if offset > 0 {
		in.Range = new(fmt.Sprintf("bytes=%d-", offset))
	}
	out, err := s.get(ctx, in)
	if errors.Is(err, sdk.ErrDenied) && in.VersionId != nil && in.IfMatch != nil {
		// Naming a version takes a permission of its own. The ETag pins the same bytes without it.
		in.VersionId = nil
		if current, currentErr := s.get(ctx, in); currentErr == nil {
			out, err = current, nil
		}
	}
	if err != nil {
		return nil, err
	}
	if err := s.align(out, object, offset); err != nil {
		out.Body.Close()
		return nil, err
	}
	return out.Body, nil
}

// align makes sure that a body is the listed object's and starts at offset, since
// some stores and proxies ignore If-Match or Range.
func (s *source) align(out *s3.GetObjectOutput, object sdk.Object, offset int64) error {
	if etag := unquoted(out.ETag); etag != "" && object.ETag != "" && etag != object.ETag {
		return s.changed(object.Key)
	}
	switch {
	case offset == 0:
		return nil
	case out.ContentRange == nil:
		_, err := io.CopyN(io.Discard, out.Body, offset)
		return err
	case !strings.HasPrefix(*out.ContentRange, fmt.Sprintf("bytes %d-", offset)):
		return fmt.Errorf("asked for %s%s from byte %d, and got %s", s.bucket.Location().URL, object.Key, offset, *out.ContentRange)
	}
	return nil
}

// Stat implements [sdk.Stater].
func (s *source) Stat(ctx context.Context, query sdk.StatQuery) (sdk.Object, error) {
	head, err := s.head(ctx, query.Key, query.Version)
	if statusOf(err) == http.StatusNotFound {
		// It may be the bucket that is missing.
		err = cmp.Or(s.whyNot(ctx, query.Key, query.Version), err)
	}
	if err != nil {
		return sdk.Object{}, err
	}
	for name, value := range head.Metadata {
		// S3 returns text that is not ASCII in the encoding of RFC 2047.
		if decoded, err := new(mime.WordDecoder).DecodeHeader(value); err == nil {
			head.Metadata[name] = decoded
		}
	}
	object := sdk.Object{
		Key:         query.Key,
		Size:        aws.ToInt64(head.ContentLength),
		ETag:        unquoted(head.ETag),
		Version:     cmp.Or(aws.ToString(head.VersionId), query.Version),
		Modified:    aws.ToTime(head.LastModified),
		ContentType: aws.ToString(head.ContentType),
		Metadata:    head.Metadata,
	}
	if query.Tags && !isDirectoryBucket(s.name) {
		object.Tags, err = s.tags(ctx, query)
	}
	return object, err
}

func (s *source) tags(ctx context.Context, query sdk.StatQuery) (map[string]string, error) {
	out, err := call(ctx, s.bucket, request{"read the tags of", query.Key, "s3:GetObjectTagging", true}, func(c *client) (*s3.GetObjectTaggingOutput, error) {
		return c.GetObjectTagging(ctx, &s3.GetObjectTaggingInput{Bucket: &s.name, Key: &query.Key, VersionId: optional(query.Version), RequestPayer: s.payer})
	})
	if refusal(err).is("NoSuchTagSet") {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	tags := make(map[string]string, len(out.TagSet))
	for _, tag := range out.TagSet {
		tags[aws.ToString(tag.Key)] = aws.ToString(tag.Value)
	}
	return tags, nil
}

func unquoted(etag *string) string {
	return strings.Trim(strings.TrimPrefix(aws.ToString(etag), "W/"), `"`)
}
