package s3

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"strconv"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"

	"github.com/bucketline/bucketline/sdk"
)

// Publish implements [sdk.Stager].
func (s *sink) Publish(ctx context.Context, target sdk.Target, receipt sdk.Receipt) error {
	staged, err := parseReceipt(receipt)
	if err != nil {
		return err
	}
	if guarded(target) {
		// If-None-Match closes the race, but some stores ignore it, so look first.
		switch holder, err := s.holder(ctx, target, staged); {
		case err != nil, holder == thisWrite:
			return err
		case holder == another:
			return s.taken(target)
		}
	}
	err = s.complete(ctx, target.Key, staged, guarded(target))
	if guarded(target) && statusOf(err) == http.StatusNotImplemented {
		err = s.complete(ctx, target.Key, staged, false)
	}
	if !errors.Is(err, sdk.ErrGone) {
		return err
	}

	// The upload is gone or the key is taken, perhaps by an earlier try of this very write.
	holder, lookErr := s.holder(ctx, target, staged)
	switch {
	case lookErr != nil, holder == thisWrite:
		return lookErr
	case holder == hidden:
		return sdk.ErrGone.Errorf("cannot tell whether %s%s was already published, or by whom: that needs s3:GetObject", s.Location().URL, target.Key)
	case holder == another && !target.Overwrite:
		return s.taken(target)
	}
	return sdk.ErrGone.Errorf("the upload staged for %s%s is gone; a lifecycle rule or another program may have aborted it", s.Location().URL, target.Key)
}

func (s *sink) complete(ctx context.Context, key string, staged upload, ifAbsent bool) error {
	if staged.Parts == nil {
		var size int64
		var err error
		if staged.Parts, size, err = s.parts(ctx, key, staged); err != nil {
			return err
		}
		if len(staged.Parts) != staged.Count || size != staged.Size {
			return sdk.ErrGone
		}
	}
	in := &s3.CompleteMultipartUploadInput{Bucket: &s.name, Key: &key, UploadId: &staged.ID, RequestPayer: s.payer, MultipartUpload: &types.CompletedMultipartUpload{}}
	for i, p := range staged.Parts {
		in.MultipartUpload.Parts = append(in.MultipartUpload.Parts, types.CompletedPart{PartNumber: new(int32(i + 1)), ETag: p.ETag, ChecksumCRC32: p.CRC32})
	}
	if ifAbsent {
		in.IfNoneMatch = new("*")
	}
	_, err := call(ctx, s.bucket, writing(key), func(c *client) (*s3.CompleteMultipartUploadOutput, error) {
		out, err := c.CompleteMultipartUpload(ctx, in)
		if err == nil && out.ETag == nil && out.Key == nil {
			// S3 sends "200 OK" before it knows the outcome, so only the body means success.
			return nil, errors.New("the reply ended before it gave the outcome")
		}
		return out, err
	})
	return err
}

// parts asks the store for an upload's parts, in order, and their total size.
func (s *sink) parts(ctx context.Context, key string, staged upload) (parts []sentPart, size int64, err error) {
	err = s.paginate(key, func(from cursor) (listing, error) {
		out, err := call(ctx, s.bucket, request{verb: "list the parts of", key: key, permission: "s3:ListMultipartUploadParts"}, func(c *client) (*s3.ListPartsOutput, error) {
			return c.ListParts(ctx, &s3.ListPartsInput{Bucket: &s.name, Key: &key, UploadId: &staged.ID, PartNumberMarker: optional(from.marker), RequestPayer: s.payer})
		})
		if err != nil {
			return listing{}, err
		}
		l := listing{more: aws.ToBool(out.IsTruncated)}
		for _, p := range out.Parts {
			sent := sentPart{ETag: p.ETag}
			if staged.ByCRC {
				sent.CRC32 = p.ChecksumCRC32
			}
			parts, size = append(parts, sent), size+aws.ToInt64(p.Size)
			l.next.marker = strconv.Itoa(int(aws.ToInt32(p.PartNumber)))
		}
		return l, nil
	}, nil)
	return parts, size, err
}

// A holder says whose object is at a key.
type holder int

const (
	nobody holder = iota
	thisWrite
	another
	// hidden means that the credentials may not find out.
	hidden
)

// holder looks at the target's key. Staged is zero while the write has no upload yet.
func (s *sink) holder(ctx context.Context, target sdk.Target, staged upload) (holder, error) {
	head, err := s.head(ctx, target.Key, "")
	switch {
	case errors.Is(err, sdk.ErrGone):
		return nobody, nil
	case errors.Is(err, sdk.ErrDenied):
		return s.listedHolder(ctx, target, staged)
	case err != nil:
		return hidden, err
	case head.Metadata[writeIDName] == target.WriteID:
		return thisWrite, nil
	}
	return another, nil
}

// listedHolder finds out what it can for credentials that may not read objects.
func (s *sink) listedHolder(ctx context.Context, target sdk.Target, staged upload) (holder, error) {
	// A key sorts before all others that start with it, so the first page is enough.
	l, err := s.listObjects(ctx, sdk.Query{Prefix: target.Key, Delimiter: "/"}, cursor{})
	if errors.Is(err, sdk.ErrDenied) {
		return hidden, nil
	}
	if err != nil {
		return hidden, err
	}
	at := slices.IndexFunc(l.objects, func(o sdk.Object) bool { return decodeKey(o.Key, l.encoding) == target.Key })
	switch {
	case at < 0:
		return nobody, nil
	case target.Unique:
		return thisWrite, nil
	case staged.ID == "" || l.objects[at].Size != staged.Size:
		return another, nil
	}
	return hidden, nil
}

func (s *sink) taken(target sdk.Target) error {
	return sdk.ErrExists.Errorf("%s%s already exists; set overwrite: true to replace it", s.Location().URL, target.Key)
}
