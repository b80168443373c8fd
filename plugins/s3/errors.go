package s3

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"github.com/aws/smithy-go"
	smithyhttp "github.com/aws/smithy-go/transport/http"

	"github.com/bucketline/bucketline/sdk"
)

// errNotS3 is a reply of "200 OK" that lacks what S3 always sends.
var errNotS3 = errors.New("the reply is not S3's")

// A request says what was asked, for the sentence that explains a failure.
type request struct {
	verb string
	key  string
	// permission is the IAM action that it needs.
	permission string
	// object says that a refusal is about this one object, and not about the options.
	object bool
}

func reading(key, version string) request {
	if version != "" {
		return request{"read", key, "s3:GetObjectVersion", true}
	}
	return request{"read", key, "s3:GetObject", true}
}

func writing(key string) request { return request{verb: "write", key: key, permission: "s3:PutObject"} }

// A reply is what a server said in refusing a request. It is zero if none answered.
type reply struct {
	status int
	// code and message are empty if the reply had no body in S3's form.
	code, message string
	header        http.Header
	// head says that the request was a HEAD, whose reply never has a body.
	head bool
}

func replyOf(err error) reply {
	var r reply
	if response, ok := errors.AsType[*smithyhttp.ResponseError](err); ok && response.Response.Response != nil {
		r.status, r.header = response.Response.StatusCode, response.Response.Header
		r.head = response.Response.Request != nil && response.Response.Request.Method == http.MethodHead
	}
	if api, ok := errors.AsType[smithy.APIError](err); ok {
		// Without a body, the SDK makes up a code and a message from the status.
		status := http.StatusText(r.status)
		if code := api.ErrorCode(); code != strings.ReplaceAll(status, " ", "") || api.ErrorMessage() != status && api.ErrorMessage() != "" {
			r.code, r.message = code, strings.TrimRight(api.ErrorMessage(), ". ")
		}
	}
	return r
}

func (r reply) is(codes ...string) bool { return slices.Contains(codes, r.code) }

func (r reply) expired() bool {
	return r.is("ExpiredToken", "ExpiredTokenException", "TokenRefreshRequired", "RequestExpired")
}

func (r reply) passing() bool {
	return r.expired() ||
		r.status >= 500 && r.status != http.StatusNotImplemented ||
		r.status == http.StatusTooManyRequests || r.status == http.StatusRequestTimeout ||
		strings.Contains(r.code, "Throttl") ||
		r.is("SlowDown", "InternalError", "ServiceUnavailable", "RequestTimeout", "RequestTimeTooSkewed", "OperationAborted",
			"ConditionalRequestConflict", "BadDigest", "IncompleteBody", "XAmzContentSHA256Mismatch")
}

// text gives the server's own words, or else the root of err without the SDK's wrappers.
func (r reply) text(err error) string {
	switch {
	case r.code != "" && r.message != "":
		return fmt.Sprintf("%s (%s)", r.message, r.code)
	case r.code != "":
		return r.code
	case r.status >= 300:
		return fmt.Sprintf("HTTP %d %s", r.status, http.StatusText(r.status))
	case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF):
		return "the connection closed before the whole reply came"
	case errors.Is(err, context.DeadlineExceeded):
		return "no reply in time"
	}
	for errors.Unwrap(err) != nil {
		err = errors.Unwrap(err)
	}
	return err.Error()
}

// rightRegion gives the bucket's region, if err says that the request went to another.
func rightRegion(err error) string {
	if err == nil {
		return ""
	}
	r := replyOf(err)
	if r.status != http.StatusMovedPermanently && r.status != http.StatusBadRequest {
		return ""
	}
	if region := r.header.Get("X-Amz-Bucket-Region"); region != "" {
		return region
	}
	if match := regexp.MustCompile(`region .* expecting ['"]([\w-]+)`).FindStringSubmatch(r.message); match != nil {
		return match[1]
	}
	return ""
}

// A failure is an explained error that still knows the reply behind it.
type failure struct {
	error
	reply reply
}

func (f failure) Unwrap() error { return f.error }

func refusal(err error) reply {
	f, _ := errors.AsType[failure](err)
	return f.reply
}

func statusOf(err error) int { return refusal(err).status }

// explain turns an error of the SDK into one sentence of the right class.
func (b *bucket) explain(r request, region string, err error) error {
	if known, ok := errors.AsType[credentialsError](err); ok {
		return known.error
	}
	reply := replyOf(err)
	if reply.code != "" || reply.header.Get("X-Amz-Request-Id") != "" {
		b.reached.Store(true)
	}
	if reply.expired() && b.credentials != nil {
		b.credentials.stale.Store(true)
	}
	if right := rightRegion(err); right != "" && right != region {
		return sdk.ErrConfig.Errorf("bucket %q is in region %s, not %s", b.name, right, region)
	}
	if wrong := b.wrongAddress(reply, region, err); wrong != nil {
		return failure{wrong, reply}
	}
	return failure{b.refused(r, reply, region, err), reply}
}

// wrongAddress explains a request that found no S3 server, unless that may pass.
func (b *bucket) wrongAddress(reply reply, region string, err error) error {
	server := b.server(region)
	if certificate, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return sdk.ErrConfig.Errorf("the certificate of %s is not trusted (%s); a private authority goes in ca-file", server, strings.TrimPrefix(certificate.Err.Error(), "x509: "))
	}
	if b.reached.Load() || reply.passing() {
		return nil
	}
	_, sent := errors.AsType[*smithyhttp.ResponseError](err)
	network, broken := errors.AsType[*net.OpError](err)
	lookup, unresolved := errors.AsType[*net.DNSError](err)
	switch {
	case errors.Is(err, http.ErrSchemeMismatch):
		return sdk.ErrConfig.Errorf("%s does not speak TLS; write the endpoint with http://", server)
	case unresolved:
		return sdk.ErrConfig.Errorf("cannot reach %s: looking up %s failed (%s)", server, lookup.Name, lookup.Err)
	case broken && (network.Op == "dial" || network.Op == "proxyconnect"):
		return sdk.ErrConfig.Errorf("cannot reach %s: %s", server, reply.text(err))
	case reply.status >= 300:
		return sdk.ErrConfig.Errorf("%s is not an S3 server: it answered %s; check its scheme, port and path", server, reply.text(err))
	case errors.Is(err, errNotS3), strings.Contains(reply.header.Get("Content-Type"), "html"), strings.Contains(err.Error(), "malformed HTTP"):
		return sdk.ErrConfig.Errorf("%s is not an S3 server; check its scheme, port and path", server)
	case !sent && !errors.Is(err, context.DeadlineExceeded):
		return sdk.ErrConfig.Errorf("cannot address bucket %q at %s: %s", b.name, server, reply.text(err))
	}
	return nil
}

// refused explains what an S3 server answered, or that it did not.
func (b *bucket) refused(r request, reply reply, region string, err error) error {
	server, text := b.server(region), reply.text(err)
	cannot := "cannot " + r.verb + " " + b.Location().URL + r.key
	// A reply with no code comes from something on the way, such as a proxy whose store is
	// restarting. Only the reply to a HEAD has none of its own.
	foreign := reply.code == "" && (reply.status < 300 || !reply.head)
	switch {
	case reply.passing(), foreign && reply.status != http.StatusPreconditionFailed:
		return fmt.Errorf("%s at %s: %s", cannot, server, text)
	case reply.is("NoSuchBucket"):
		return sdk.ErrConfig.Errorf("bucket %q does not exist at %s", b.name, server)
	case reply.is("InvalidBucketName"):
		return sdk.ErrConfig.Errorf("%q is not a valid bucket name at %s", b.name, server)
	case reply.is("InvalidAccessKeyId", "XAdminUserNotFound"):
		return sdk.ErrCredentials.Errorf("%s does not know the access key", server)
	case reply.is("SignatureDoesNotMatch"):
		return sdk.ErrCredentials.Errorf("%s refused the signature: the secret key does not go with the access key", server)
	case reply.is("InvalidToken", "InvalidTokenId", "InvalidSecurity"):
		return sdk.ErrCredentials.Errorf("%s refused the session token", server)
	case reply.is("AuthorizationHeaderMalformed"), reply.status/100 == 3:
		return sdk.ErrConfig.Errorf("%s at %s: %s; check the region and the endpoint", cannot, server, text)
	case reply.is("InvalidObjectState"):
		return sdk.ErrDenied.Errorf("%s: it is archived, and must be restored first", cannot)
	case reply.status == http.StatusForbidden:
		return sdk.ErrDenied.Errorf("%s: %s; %s", cannot, text, r.needs())
	case reply.status == http.StatusPreconditionFailed, reply.status == http.StatusRequestedRangeNotSatisfiable:
		return b.changed(r.key)
	case reply.status == http.StatusNotFound && r.object, reply.status == http.StatusMethodNotAllowed && r.object:
		return sdk.ErrGone.Errorf("%s: %s", cannot, cmp.Or(reply.message, "there is no such object"))
	case reply.is("NoSuchUpload", "InvalidPart"):
		return sdk.ErrGone.Errorf("%s: %s", cannot, text)
	case reply.is("KeyTooLongError", "MetadataTooLarge", "EntityTooLarge", "InvalidURI", "InvalidObjectName", "XMinioInvalidObjectName", "XMinioInvalidResourceName",
		"XMinioParentIsObject", "XMinioObjectExistsAsDirectory", "ExistingObjectIsDirectory", "ObjectParentIsFile", "DirectoryObjectContainsData"):
		return sdk.ErrData.Errorf("%s: %s", cannot, text)
	case r.object:
		return sdk.ErrDenied.Errorf("%s: %s", cannot, text)
	}
	return sdk.ErrConfig.Errorf("%s: %s", cannot, text)
}

func (r request) needs() string {
	if r.object {
		return "this needs " + r.permission + ", and without s3:ListBucket a missing object gives the same answer"
	}
	return "this needs " + r.permission
}

func (b *bucket) changed(key string) error {
	return sdk.ErrGone.Errorf("%s%s changed after it was listed", b.Location().URL, key)
}

func (b *bucket) server(region string) string {
	if b.endpoint == nil {
		return "AWS region " + region
	}
	return "endpoint " + b.endpoint.String()
}
