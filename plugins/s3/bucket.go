package s3

import (
	"cmp"
	"context"
	"errors"
	"net"
	"net/http"
	"net/url"
	"strings"
	"sync/atomic"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	awshttp "github.com/aws/aws-sdk-go-v2/aws/transport/http"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"
	"github.com/aws/smithy-go/logging"
	"github.com/aws/smithy-go/middleware"

	"github.com/bucketline/bucketline/sdk"
	"github.com/bucketline/bucketline/sdk/httpclient"
	"github.com/bucketline/bucketline/sdk/option"
)

const (
	// firstRegion is where to ask when nothing names a region.
	firstRegion = "us-east-1"
	// keptConnections is above any number of downloads at once, so that none dials twice.
	keptConnections = 1024
	dialTimeout     = 8 * time.Second
)

// A bucket is a connection to one bucket.
type bucket struct {
	name  string
	payer types.RequestPayer
	// endpoint is nil for AWS's default.
	endpoint    *url.URL
	pathStyle   bool
	regionGiven bool
	config      aws.Config
	// credentials is nil when requests are anonymous.
	credentials *credentials

	// client is replaced when the bucket turns out to be in another region.
	client atomic.Pointer[client]
	// reached says that S3 has answered here, so the address is right and a silence will pass.
	reached atomic.Bool
}

// A client speaks to one region.
type client struct {
	*s3.Client
	region string
	// route is nil until a download has shown one.
	route atomic.Pointer[route]
}

func connect(ctx context.Context, name string, c Connection) (*bucket, error) {
	if err := c.check(); err != nil {
		return nil, err
	}
	transport, err := newHTTPClient(c.CAFile)
	if err != nil {
		return nil, err
	}
	b := &bucket{name: name, regionGiven: c.Region != ""}
	if b.config, err = loadConfig(ctx, c, transport); err != nil {
		return nil, err
	}
	if text := cmp.Or(c.Endpoint, aws.ToString(s3.NewFromConfig(b.config).Options().BaseEndpoint)); text != "" {
		if b.endpoint, err = parseEndpoint(text); err != nil {
			return nil, err
		}
	}
	b.config.Region = cmp.Or(c.Region, regionOf(b.endpoint), b.config.Region, firstRegion)
	b.pathStyle = b.endpoint != nil && !isDirectoryBucket(name)
	if c.PathStyle != nil {
		b.pathStyle = *c.PathStyle
	}
	if c.RequesterPays {
		b.payer = types.RequestPayerRequester
	}
	if !c.Anonymous {
		b.credentials = newCredentials(c, b.config, transport, b.endpoint)
	}
	b.client.Store(b.newClient(b.config.Region))
	return b, nil
}

func newHTTPClient(caFile option.File) (*awshttp.BuildableClient, error) {
	roots, err := httpclient.Roots(caFile)
	if err != nil {
		return nil, err
	}
	// The timeout is for credentials: every request waits for the one call that renews them.
	return awshttp.NewBuildableClient().WithTimeout(requestTimeout).
		WithDialerOptions(func(d *net.Dialer) { d.Timeout = dialTimeout }).
		WithTransportOptions(func(t *http.Transport) {
			t.MaxIdleConns, t.MaxIdleConnsPerHost = keptConnections, keptConnections
			t.TLSClientConfig.RootCAs = roots
		}), nil
}

func (b *bucket) newClient(region string) *client {
	api := s3.NewFromConfig(b.config, func(o *s3.Options) {
		o.Region = region
		o.UsePathStyle = b.pathStyle
		if b.endpoint != nil {
			o.BaseEndpoint = new(b.endpoint.String())
		}
		if b.credentials != nil {
			o.Credentials = b.credentials
		}
		o.Retryer, o.RetryMaxAttempts = aws.NopRetryer{}, 0
		o.Logger = logging.Nop{}
		// Many compatible stores refuse the checksum trailers. Parts carry theirs in a header instead.
		o.RequestChecksumCalculation = aws.RequestChecksumCalculationWhenRequired
		o.ResponseChecksumValidation = aws.ResponseChecksumValidationWhenRequired
		o.ContinueHeaderThresholdBytes = -1
		// A transfer takes as long as it takes; the host watches for stalls.
		o.HTTPClient = storedBytes{o.HTTPClient.(*awshttp.BuildableClient).WithTimeout(0)}
		o.APIOptions = append(o.APIOptions, trim)
	})
	return &client{Client: api, region: region}
}

// trim drops the steps of a request that only cost time, and the one that storedBytes replaces.
func trim(stack *middleware.Stack) error {
	// Remove fails only for a step that this kind of request does not have.
	_, _ = stack.Build.Remove("UserAgent")
	_, _ = stack.Build.Remove("ClientRequestID")
	_, _ = stack.Finalize.Remove("RetryMetricsHeader")
	_, _ = stack.Finalize.Remove("DisableAcceptEncodingGzip")
	return nil
}

// storedBytes asks for objects as they are stored. It does so after signing, since
// Google Cloud Storage rewrites Accept-Encoding and then finds the signature wrong.
type storedBytes struct{ next s3.HTTPClient }

func (c storedBytes) Do(request *http.Request) (*http.Response, error) {
	request.Header.Set("Accept-Encoding", "identity")
	request.Header.Set("User-Agent", "bucketline")
	return c.next.Do(request)
}

// call makes one request. It follows the bucket to its region unless the job names
// one, and explains a failure.
func call[Out any](ctx context.Context, b *bucket, r request, send func(*client) (Out, error)) (Out, error) {
	c := b.client.Load()
	out, err := send(c)
	if region := rightRegion(err); region != "" && region != c.region && !b.regionGiven {
		b.client.CompareAndSwap(c, b.newClient(region))
		c = b.client.Load()
		out, err = send(c)
	}
	switch {
	case err == nil:
		b.reached.Store(true)
		return out, nil
	case errors.Is(ctx.Err(), context.Canceled):
		return out, ctx.Err()
	}
	return out, b.explain(r, c.region, err)
}

// head describes an object.
func (b *bucket) head(ctx context.Context, key, version string) (*s3.HeadObjectOutput, error) {
	out, err := call(ctx, b, reading(key, version), func(c *client) (*s3.HeadObjectOutput, error) {
		out, err := c.HeadObject(ctx, &s3.HeadObjectInput{Bucket: &b.name, Key: &key, VersionId: optional(version), RequestPayer: b.payer})
		if err == nil && out.ETag == nil && !b.reached.Load() {
			return nil, errNotS3
		}
		return out, err
	})
	if status := statusOf(err); status/100 == 3 || status/100 == 4 && status != http.StatusNotFound {
		return nil, cmp.Or(b.whyNot(ctx, key, version), err)
	}
	return out, err
}

// whyNot asks again with GET, since the reply to a HEAD has no body to give its cause.
func (b *bucket) whyNot(ctx context.Context, key, version string) error {
	out, err := b.get(ctx, &s3.GetObjectInput{Key: &key, VersionId: optional(version), Range: new("bytes=0-0")})
	if err != nil {
		return err
	}
	return out.Body.Close()
}

func (b *bucket) get(ctx context.Context, in *s3.GetObjectInput) (*s3.GetObjectOutput, error) {
	in.Bucket, in.RequestPayer = &b.name, b.payer
	return call(ctx, b, reading(*in.Key, aws.ToString(in.VersionId)), func(c *client) (*s3.GetObjectOutput, error) {
		return c.getObject(ctx, in)
	})
}

// listable shortens a prefix to one that the bucket can list: a directory bucket
// takes only whole folders. The caller filters what comes back.
func (b *bucket) listable(prefix string) string {
	if isDirectoryBucket(b.name) {
		return prefix[:strings.LastIndexByte(prefix, '/')+1]
	}
	return prefix
}

// Location implements [sdk.Locator].
func (b *bucket) Location() sdk.Location {
	location := sdk.Location{URL: "s3://", Server: serverOf(b.endpoint)}
	if b.name != "" {
		location.URL += b.name + "/"
	}
	return location
}

// optional leaves an empty value out of a request.
func optional(value string) *string {
	if value == "" {
		return nil
	}
	return &value
}
