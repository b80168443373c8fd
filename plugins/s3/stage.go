package s3

import (
	"cmp"
	"context"
	"crypto/md5"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"mime"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	v4 "github.com/aws/aws-sdk-go-v2/aws/signer/v4"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"
	"github.com/cenkalti/backoff/v5"

	"github.com/bucketline/bucketline/sdk"
)

const (
	maxKeyBytes = 1024
	// tries is how often Stage makes each request. A failed Stage costs the host a whole task.
	tries = 7
	// requestTimeout bounds one try. A part gets more, as if sent at slowestUpload bytes a second.
	requestTimeout = 20 * time.Second
	slowestUpload  = 64 << 10
)

// Stage implements [sdk.Stager].
func (s *sink) Stage(ctx context.Context, target sdk.Target, body io.Reader) (sdk.Receipt, error) {
	if len(target.Key) == 0 || len(target.Key) > maxKeyBytes {
		return nil, sdk.ErrData.Errorf("an S3 key holds 1 to %d bytes, and this one has %d", maxKeyBytes, len(target.Key))
	}
	if guarded(target) {
		holder, err := persist(ctx, requestTimeout, func(ctx context.Context) (holder, error) { return s.holder(ctx, target, upload{}) })
		if err != nil {
			return nil, err
		}
		if holder == another {
			return nil, s.taken(target)
		}
	}
	byCRC := s.checksums.useCRC.Load()
	id, err := s.create(ctx, target, byCRC)
	if err != nil {
		return nil, err
	}
	staged, err := s.sendBody(ctx, target, upload{ID: id, ByCRC: byCRC}, body)
	if err != nil {
		_ = s.cleanUp(ctx, func(ctx context.Context) error { return s.abort(ctx, target.Key, id) }) // The host's Discard is the next chance.
		if errors.Is(err, sdk.ErrGone) {
			// Someone aborted the upload. Nothing is wrong with the body, so the task is worth another try.
			return nil, errors.New(err.Error())
		}
		return nil, err
	}
	return staged.receipt()
}

// create starts an upload. A try whose reply is lost may have started one too, whose
// id nobody knows; such uploads are told from staged ones by having no parts.
func (s *sink) create(ctx context.Context, target sdk.Target, byCRC bool) (id string, err error) {
	in := s.template
	in.Key = &target.Key
	in.ContentType = cmp.Or(in.ContentType, optional(target.ContentType))
	in.Metadata = map[string]string{writeIDName: target.WriteID}
	for name, value := range target.Metadata {
		in.Metadata[name] = mime.BEncoding.Encode("UTF-8", value)
	}
	if byCRC {
		in.ChecksumAlgorithm = types.ChecksumAlgorithmCrc32
	}

	doubt := false
	id, err = persist(ctx, requestTimeout, func(ctx context.Context) (string, error) {
		if ctx.Err() != nil {
			return "", ctx.Err()
		}
		// Once sent, the request runs to its end: only its reply says what to abort.
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), requestTimeout)
		defer cancel()
		id, err := call(ctx, s.bucket, writing(target.Key), func(c *client) (string, error) {
			out, err := c.CreateMultipartUpload(ctx, &in)
			if err != nil {
				return "", err
			}
			if out.UploadId == nil {
				return "", errNotS3
			}
			return *out.UploadId, nil
		})
		doubt = doubt || sdk.Passing(err)
		return id, err
	})
	if !doubt {
		return id, err
	}
	// The host discards only after a failure, so a Stage that went on would leave them for good.
	if left := s.cleanUp(ctx, func(ctx context.Context) error { return s.abortEmpty(ctx, target.Key, id) }); sdk.Passing(left) {
		return "", cmp.Or(err, left)
	}
	return id, err
}

// sendBody uploads each part while it fills the next.
func (s *sink) sendBody(ctx context.Context, target sdk.Target, staged upload, body io.Reader) (upload, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	// previous holds the outcome of the last part, once it has one.
	previous := make(chan error, 1)
	previous <- nil
	for {
		p := new(part)
		last, readErr := p.fill(body, partSize(target.SizeLimit, staged.Size, staged.Count))
		if readErr == nil && p.size > 0 && staged.Count == maxParts {
			readErr = sdk.ErrData.Errorf("%s%s does not fit in the %d parts of an upload", s.Location().URL, target.Key, maxParts)
		}
		if readErr != nil {
			cancel()
		}
		// An empty body still needs its one empty part.
		if err := cmp.Or(readErr, <-previous); err != nil || p.size == 0 && staged.Count > 0 {
			p.release()
			return staged, err
		}
		staged.Count++
		staged.Size += p.size
		staged.Parts = append(staged.Parts, sentPart{})
		in := s3.UploadPartInput{Bucket: &s.name, Key: &target.Key, UploadId: &staged.ID, PartNumber: new(int32(staged.Count)), RequestPayer: s.payer}
		sent := &staged.Parts[staged.Count-1]
		go func() {
			defer p.release()
			previous <- s.sendPart(ctx, in, p, staged.ByCRC, sent)
		}()
		if last {
			return staged, <-previous
		}
	}
}

// sendPart hashes a part once, for the store to check. That makes a signed payload needless.
func (s *sink) sendPart(ctx context.Context, in s3.UploadPartInput, p *part, byCRC bool, sent *sentPart) error {
	if byCRC {
		in.ChecksumCRC32 = p.digest(crc32.NewIEEE())
	} else {
		in.ContentMD5 = p.digest(md5.New())
		s.tryCRC(ctx, in, p)
	}
	out, err := persist(ctx, p.timeout(), func(ctx context.Context) (*s3.UploadPartOutput, error) { return s.putPart(ctx, in, p) })
	if err != nil {
		return err
	}
	if aws.ToString(out.ETag) == "" {
		return fmt.Errorf("the store gave no ETag for part %d of %s%s", *in.PartNumber, s.Location().URL, *in.Key)
	}
	*sent = sentPart{out.ETag, in.ChecksumCRC32}
	return nil
}

func (p *part) timeout() time.Duration {
	return requestTimeout + time.Duration(p.size/slowestUpload)*time.Second
}

func (s *sink) putPart(ctx context.Context, in s3.UploadPartInput, p *part) (*s3.UploadPartOutput, error) {
	return call(ctx, s.bucket, writing(*in.Key), func(c *client) (*s3.UploadPartOutput, error) {
		in.Body, in.ContentLength = p.reader(), &p.size
		return c.UploadPart(ctx, &in, s3.WithAPIOptions(v4.SwapComputePayloadSHA256ForUnsignedPayloadMiddleware))
	})
}

// cleanUp undoes the work of a Stage, even a cancelled one.
func (s *sink) cleanUp(ctx context.Context, undo func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), requestTimeout)
	defer cancel()
	_, err := persist(ctx, requestTimeout, func(ctx context.Context) (struct{}, error) { return struct{}{}, undo(ctx) })
	return err
}

// persist gives a request a few quick tries, for as long as its fault may pass.
// A timeout of 0 leaves it to the host to end a try that stalls.
func persist[T any](ctx context.Context, timeout time.Duration, try func(context.Context) (T, error), limits ...backoff.RetryOption) (T, error) {
	pace := &backoff.ExponentialBackOff{InitialInterval: 25 * time.Millisecond, RandomizationFactor: 0.5, Multiplier: 2, MaxInterval: time.Second}
	return backoff.Retry(ctx, func() (T, error) {
		ctx := ctx
		if timeout > 0 {
			var cancel context.CancelFunc
			ctx, cancel = context.WithTimeout(ctx, timeout)
			defer cancel()
		}
		out, err := try(ctx)
		if err != nil && !sdk.Passing(err) {
			return out, backoff.Permanent(err)
		}
		return out, err
	}, append([]backoff.RetryOption{backoff.WithBackOff(pace), backoff.WithMaxTries(tries), backoff.WithMaxElapsedTime(0)}, limits...)...)
}
