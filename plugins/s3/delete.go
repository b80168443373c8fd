package s3

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"
	smithyhttp "github.com/aws/smithy-go/transport/http"

	"github.com/bucketline/bucketline/sdk"
)

// Delete implements [sdk.Deleter].
func (s *sink) Delete(ctx context.Context, keys []string) error {
	var together, singly []string
	for _, key := range keys {
		switch {
		case key == "":
			// No object has this key, and a request for it would be about the bucket.
		case strings.ContainsFunc(key, lostInXML):
			singly = append(singly, key)
		default:
			together = append(together, key)
		}
	}
	if err := s.deleteTogether(ctx, together); statusOf(err) == http.StatusNotImplemented {
		singly = append(singly, together...)
	} else if err != nil {
		return err
	}
	for _, key := range singly {
		_, err := call(ctx, s.bucket, deleting(key), func(c *client) (*s3.DeleteObjectOutput, error) {
			return c.DeleteObject(ctx, &s3.DeleteObjectInput{Bucket: &s.name, Key: &key, RequestPayer: s.payer})
		})
		if err != nil && !refusal(err).is("NoSuchKey") {
			return err
		}
	}
	return nil
}

// lostInXML reports characters that XML would replace, so that another key would be deleted.
func lostInXML(r rune) bool { return r < ' ' || r == 0xFFFE || r == 0xFFFF }

func deleting(key string) request {
	return request{verb: "delete", key: key, permission: "s3:DeleteObject"}
}

func (s *sink) deleteTogether(ctx context.Context, keys []string) error {
	if len(keys) == 0 {
		return nil
	}
	in := &s3.DeleteObjectsInput{Bucket: &s.name, RequestPayer: s.payer, Delete: &types.Delete{Quiet: new(true)}}
	for _, key := range keys {
		in.Delete.Objects = append(in.Delete.Objects, types.ObjectIdentifier{Key: &key})
	}
	out, err := call(ctx, s.bucket, request{verb: "delete from", permission: "s3:DeleteObject"}, func(c *client) (*s3.DeleteObjectsOutput, error) {
		if isDirectoryBucket(s.name) {
			return c.DeleteObjects(ctx, in)
		}
		// Many compatible stores insist on Content-MD5, which the SDK no longer sends.
		return c.DeleteObjects(ctx, in, s3.WithAPIOptions(smithyhttp.AddContentChecksumMiddleware))
	})
	if err != nil {
		return err
	}
	return s.undeleted(out.Errors)
}

// undeleted explains the keys that a successful call still failed to delete. A passing
// fault comes first, so that the host tries again until only the lasting ones are left.
func (s *sink) undeleted(failures []types.Error) error {
	var worst error
	count := 0
	for _, f := range failures {
		r := reply{code: aws.ToString(f.Code), message: strings.TrimRight(aws.ToString(f.Message), ". ")}
		if r.is("NoSuchKey") {
			continue
		}
		errorf := sdk.ErrDenied.Errorf
		if r.passing() {
			errorf = fmt.Errorf
		}
		if count++; worst == nil || r.passing() && !sdk.Passing(worst) {
			worst = errorf("cannot delete %s%s: %s", s.Location().URL, aws.ToString(f.Key), r.text(errors.New("the store gave no reason")))
		}
	}
	if count > 1 {
		return fmt.Errorf("%w; %d keys failed in all", worst, count)
	}
	return worst
}
