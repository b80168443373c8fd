package testbed

import (
	"bytes"
	"context"
	"io"
	"strconv"
	"sync/atomic"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"
)

// A Client sets up and inspects buckets. It never retries.
type Client struct {
	// API is for whatever the methods do not cover.
	API *s3.Client
}

// NewClient returns a client for a test server, or for a proxy in front of one.
func NewClient(endpoint string) *Client {
	return &Client{s3.New(s3.Options{
		BaseEndpoint:               &endpoint,
		Region:                     Region,
		Credentials:                credentials.NewStaticCredentialsProvider(AccessKey, SecretKey, ""),
		UsePathStyle:               true,
		Retryer:                    aws.NopRetryer{},
		RequestChecksumCalculation: aws.RequestChecksumCalculationWhenRequired,
		ResponseChecksumValidation: aws.ResponseChecksumValidationWhenRequired,
	})}
}

// A Bucket is a bucket on a test server.
type Bucket struct {
	Name string
	api  *s3.Client
}

var bucketsMade atomic.Int64

// NewBucket creates a bucket. An empty name stands for one not used before.
func (c *Client) NewBucket(ctx context.Context, name string) (Bucket, error) {
	if name == "" {
		name = "bucket-" + strconv.FormatInt(bucketsMade.Add(1), 10)
	}
	_, err := c.API.CreateBucket(ctx, &s3.CreateBucketInput{Bucket: &name})
	return Bucket{name, c.API}, err
}

// Put stores an object.
func (b Bucket) Put(ctx context.Context, key string, data []byte) error {
	return b.Upload(ctx, key, bytes.NewReader(data))
}

// Upload stores an object that is too large to hold in memory.
func (b Bucket) Upload(ctx context.Context, key string, body io.ReadSeeker) error {
	_, err := b.api.PutObject(ctx, &s3.PutObjectInput{Bucket: &b.Name, Key: &key, Body: body})
	return err
}

// Open streams an object.
func (b Bucket) Open(ctx context.Context, key string) (io.ReadCloser, error) {
	out, err := b.api.GetObject(ctx, &s3.GetObjectInput{Bucket: &b.Name, Key: &key})
	if err != nil {
		return nil, err
	}
	return out.Body, nil
}

// Get returns an object's bytes.
func (b Bucket) Get(ctx context.Context, key string) ([]byte, error) {
	body, err := b.Open(ctx, key)
	if err != nil {
		return nil, err
	}
	defer body.Close()
	return io.ReadAll(body)
}

// Delete removes an object.
func (b Bucket) Delete(ctx context.Context, key string) error {
	_, err := b.api.DeleteObject(ctx, &s3.DeleteObjectInput{Bucket: &b.Name, Key: &key})
	return err
}

// An Object is one entry of a listing.
type Object struct {
	Key  string
	Size int64
}

// List returns the objects whose keys start with prefix.
func (b Bucket) List(ctx context.Context, prefix string) ([]Object, error) {
	var objects []Object
	pages := s3.NewListObjectsV2Paginator(b.api, &s3.ListObjectsV2Input{Bucket: &b.Name, Prefix: &prefix})
	for pages.HasMorePages() {
		page, err := pages.NextPage(ctx)
		if err != nil {
			return nil, err
		}
		for _, object := range page.Contents {
			objects = append(objects, Object{*object.Key, *object.Size})
		}
	}
	return objects, nil
}

// OpenUploads returns the key of each multipart upload that has been neither
// completed nor aborted.
func (b Bucket) OpenUploads(ctx context.Context) ([]string, error) {
	var keys []string
	pages := s3.NewListMultipartUploadsPaginator(b.api, &s3.ListMultipartUploadsInput{Bucket: &b.Name})
	for pages.HasMorePages() {
		page, err := pages.NextPage(ctx)
		if err != nil {
			return nil, err
		}
		for _, upload := range page.Uploads {
			keys = append(keys, *upload.Key)
		}
	}
	return keys, nil
}

// EnableVersioning makes the bucket keep every version of its objects.
func (b Bucket) EnableVersioning(ctx context.Context) error {
	_, err := b.api.PutBucketVersioning(ctx, &s3.PutBucketVersioningInput{
		Bucket:                  &b.Name,
		VersioningConfiguration: &types.VersioningConfiguration{Status: types.BucketVersioningStatusEnabled},
	})
	return err
}
