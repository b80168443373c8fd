package s3

import (
	"cmp"
	"context"
	"encoding/json"
	"net/url"
	"strings"

	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"

	"github.com/bucketline/bucketline/sdk"
	"github.com/bucketline/bucketline/sdk/option"
)

// writeIDName is the entry of an object's metadata that says which write made it.
const writeIDName = "bucketline-write-id"

const maxTags = 10

// A sink writes to one bucket.
type sink struct {
	*bucket
	// template holds what the options say of every object.
	template  s3.CreateMultipartUploadInput
	checksums checksums
}

func openSink(ctx context.Context, c SinkConfig) (*sink, error) {
	if err := checkBucket(c.Bucket); err != nil {
		return nil, err
	}
	if c.KMSKeyID != "" {
		if c.Encryption = cmp.Or(c.Encryption, "aws:kms"); c.Encryption == "AES256" {
			return nil, option.Errorf("kms-key-id", "kms-key-id needs server-side-encryption aws:kms or aws:kms:dsse, not AES256")
		}
	}
	if len(c.Tags) > maxTags {
		return nil, option.Errorf("tags", "an object takes at most %d tags, not %d", maxTags, len(c.Tags))
	}
	tags := url.Values{}
	for _, tag := range c.Tags {
		tags.Set(tag.Key, tag.Value)
	}
	b, err := connect(ctx, c.Bucket, c.Connection)
	if err != nil {
		return nil, err
	}
	s := &sink{bucket: b, template: s3.CreateMultipartUploadInput{
		Bucket:               &b.name,
		RequestPayer:         b.payer,
		StorageClass:         types.StorageClass(strings.ToUpper(strings.ReplaceAll(c.StorageClass, "-", "_"))),
		ACL:                  types.ObjectCannedACL(c.CannedACL),
		ServerSideEncryption: types.ServerSideEncryption(c.Encryption),
		SSEKMSKeyId:          optional(c.KMSKeyID),
		ContentType:          optional(c.ContentType),
		Tagging:              optional(strings.ReplaceAll(tags.Encode(), "+", "%20")),
	}}
	s.checksums.useCRC.Store(isDirectoryBucket(b.name)) // These take no MD5.
	return s, nil
}

// guarded reports whether the target's key might hold an object that must stay.
func guarded(target sdk.Target) bool { return !target.Unique && !target.Overwrite }

// An upload is a staged body. As JSON it is the receipt.
type upload struct {
	ID    string `json:"id"`
	Count int    `json:"count"`
	Size  int64  `json:"size"`
	// ByCRC says that the parts carry CRC32 in place of MD5.
	ByCRC bool `json:"by-crc,omitempty"`
	// Parts is left out beyond partsInReceipt, and Publish then asks the store.
	Parts []sentPart `json:"parts,omitempty"`
}

const partsInReceipt = 24

// A sentPart is what completing an upload must repeat about a part.
type sentPart struct {
	ETag  *string `json:"etag"`
	CRC32 *string `json:"crc32,omitempty"`
}

func (u upload) receipt() (sdk.Receipt, error) {
	if u.Count > partsInReceipt {
		u.Parts = nil
	}
	return json.Marshal(u)
}

func parseReceipt(receipt sdk.Receipt) (upload, error) {
	var u upload
	if json.Unmarshal(receipt, &u) != nil || u.ID == "" {
		return u, sdk.ErrGone.Errorf("the receipt is not one of the s3 output's")
	}
	return u, nil
}
