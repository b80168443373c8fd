package s3

import (
	"context"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	awsmiddleware "github.com/aws/aws-sdk-go-v2/aws/middleware"
	v4 "github.com/aws/aws-sdk-go-v2/aws/signer/v4"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/smithy-go/encoding/httpbinding"
	smithyhttp "github.com/aws/smithy-go/transport/http"
)

// emptyPayload is the SHA-256 of no bytes.
const emptyPayload = "e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855"

// A route is how the SDK has reached one of a bucket's objects, and so how to reach the others.
// The SDK works that out afresh for each request, which costs more than a small download does.
type route struct {
	// base stands before an escaped key.
	base   string
	region string
	http   s3.HTTPClient
	signer *v4.Signer
	// credentials is nil when requests are anonymous.
	credentials aws.CredentialsProvider
}

// getObject is GetObject, of whose output only Body, ETag and ContentRange are sure to be set.
func (c *client) getObject(ctx context.Context, in *s3.GetObjectInput) (*s3.GetObjectOutput, error) {
	r := c.route.Load()
	if r == nil {
		out, err := c.GetObject(ctx, in)
		if err == nil {
			c.route.Store(c.routeOf(*in.Key, awsmiddleware.GetRawResponse(out.ResultMetadata).(*smithyhttp.Response)))
		}
		return out, err
	}
	request, err := r.request(ctx, in)
	if err != nil {
		return nil, err
	}
	response, err := r.http.Do(request) //nolint:bodyclose // a good one is the caller's to close
	if err == nil && response.StatusCode/100 == 2 {
		header := response.Header
		return &s3.GetObjectOutput{Body: response.Body, ETag: optional(header.Get("Etag")), ContentRange: optional(header.Get("Content-Range"))}, nil
	}
	// The SDK reads the failure as if it had asked, and the next request is its own again.
	c.route.Store(nil)
	if err == nil {
		defer response.Body.Close()
	}
	return c.GetObject(ctx, in, func(o *s3.Options) {
		o.HTTPClient = smithyhttp.ClientDoFunc(func(*http.Request) (*http.Response, error) { return response, err })
	})
}

// routeOf gives nil if the SDK did more than sign plainly and send: if it followed a
// redirect, used a session or another scope, or may have made up for a wrong clock.
func (c *client) routeOf(key string, response *smithyhttp.Response) *route {
	sent, options := response.Request, c.Options()
	address, _, _ := strings.Cut(sent.URL.String(), "?")
	base, endsInKey := strings.CutSuffix(address, httpbinding.EscapePath(key, false))
	signature := sent.Header.Get("Authorization")
	plain := signature == "" || strings.Contains(signature, "/"+c.region+"/s3/aws4_request")
	date, _ := http.ParseTime(response.Header.Get("Date"))
	if !endsInKey || !strings.HasSuffix(base, "/") || sent.Response != nil || !plain || time.Since(date).Abs() > time.Minute {
		return nil
	}
	r := &route{base: base, region: c.region, http: options.HTTPClient}
	if signature != "" {
		r.credentials = options.Credentials
		r.signer = v4.NewSigner(func(o *v4.SignerOptions) { o.DisableURIPathEscaping = true })
	}
	return r
}

func (r *route) request(ctx context.Context, in *s3.GetObjectInput) (*http.Request, error) {
	query := "?x-id=GetObject"
	if in.VersionId != nil {
		query = "?versionId=" + url.QueryEscape(*in.VersionId) + "&x-id=GetObject"
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, r.base+httpbinding.EscapePath(*in.Key, false)+query, nil)
	if err != nil {
		return nil, err
	}
	for name, value := range map[string]*string{"If-Match": in.IfMatch, "Range": in.Range, "X-Amz-Request-Payer": optional(string(in.RequestPayer))} {
		if value != nil {
			request.Header.Set(name, *value)
		}
	}
	if r.credentials == nil {
		return request, nil
	}
	credentials, err := r.credentials.Retrieve(ctx)
	if err != nil {
		return nil, err
	}
	request.Header.Set("X-Amz-Content-Sha256", emptyPayload)
	return request, r.signer.SignHTTP(ctx, credentials, request, emptyPayload, "s3", r.region, time.Now())
}
