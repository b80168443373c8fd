package s3

import (
	"context"
	"errors"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"

	"github.com/bucketline/bucketline/sdk"
)

// Discard implements [sdk.Stager]. It only aborts uploads, so it cannot touch an object.
// With no receipt it aborts all those at the key, on which the host then holds a claim.
func (s *sink) Discard(ctx context.Context, target sdk.Target, receipt sdk.Receipt) error {
	if len(receipt) == 0 {
		return s.eachUpload(ctx, target.Key, func(id string) error { return s.abort(ctx, target.Key, id) })
	}
	staged, err := parseReceipt(receipt)
	if err != nil {
		return err
	}
	return s.abort(ctx, target.Key, staged.ID)
}

func (s *sink) abort(ctx context.Context, key, id string) error {
	_, err := call(ctx, s.bucket, request{verb: "abort the upload to", key: key, permission: "s3:AbortMultipartUpload"}, func(c *client) (*s3.AbortMultipartUploadOutput, error) {
		return c.AbortMultipartUpload(ctx, &s3.AbortMultipartUploadInput{Bucket: &s.name, Key: &key, UploadId: &id, RequestPayer: s.payer})
	})
	if refusal(err).is("NoSuchUpload", "NoSuchKey") {
		return nil
	}
	return err
}

// abortEmpty aborts the uploads at a key that have no parts, except the one to keep.
func (s *sink) abortEmpty(ctx context.Context, key, keep string) error {
	return s.eachUpload(ctx, key, func(id string) error {
		if id == keep {
			return nil
		}
		switch parts, _, err := s.parts(ctx, key, upload{ID: id}); {
		case errors.Is(err, sdk.ErrGone):
			return nil
		case err != nil || len(parts) > 0:
			return err
		}
		return s.abort(ctx, key, id)
	})
}

// eachUpload visits the incomplete uploads at exactly this key.
func (s *sink) eachUpload(ctx context.Context, key string, visit func(id string) error) error {
	var ids []string
	err := s.paginate(key, func(from cursor) (listing, error) {
		out, err := call(ctx, s.bucket, request{verb: "list the uploads to", key: key, permission: "s3:ListBucketMultipartUploads"}, func(c *client) (*s3.ListMultipartUploadsOutput, error) {
			return c.ListMultipartUploads(ctx, &s3.ListMultipartUploadsInput{
				Bucket: &s.name, Prefix: optional(s.listable(key)), KeyMarker: optional(from.marker), UploadIdMarker: optional(from.id),
				EncodingType: types.EncodingTypeUrl, RequestPayer: s.payer,
			})
		})
		if err != nil {
			return listing{}, err
		}
		for _, u := range out.Uploads {
			if decodeKey(aws.ToString(u.Key), out.EncodingType) == key {
				ids = append(ids, aws.ToString(u.UploadId))
			}
		}
		next := cursor{decodeKey(aws.ToString(out.NextKeyMarker), out.EncodingType), aws.ToString(out.NextUploadIdMarker)}
		return listing{more: aws.ToBool(out.IsTruncated), next: next}, nil
	}, nil)
	if err != nil {
		return err
	}
	// Aborting waits for the listing to end, since its cursor names an upload.
	for _, id := range ids {
		if err := visit(id); err != nil {
			return err
		}
	}
	return nil
}
