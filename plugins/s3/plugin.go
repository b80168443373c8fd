// Package s3 reads from and writes to Amazon S3 and the stores that speak its protocol.
//
// The sink stages a body as a multipart upload that is left incomplete, and publishes
// it by completing the upload. The host retries every call, and the plugin the steps inside
// a Stage or a List, so the SDK's own retries are off.
package s3

import (
	"github.com/bucketline/bucketline/sdk"
	"github.com/bucketline/bucketline/sdk/option"
)

// Plugin describes the s3 input and output.
func Plugin() sdk.Plugin {
	return sdk.Plugin{
		Name:    "s3",
		Summary: "Objects in Amazon S3 or a compatible store.",
		Input:   sdk.SourceInput(openSource),
		Output:  sdk.StagedOutput(openSink),
	}
}

// Connection holds the options that the input and the output share.
type Connection struct {
	Region        string        `json:"region" doc:"The bucket's region. Left out, it is found by asking the store."`
	Endpoint      string        `json:"endpoint" doc:"The URL of a compatible store or a VPC endpoint. Left out, AWS_ENDPOINT_URL applies, and then AWS itself."`
	PathStyle     *bool         `json:"path-style" doc:"Put the bucket in the URL's path, not in its host name. On by default with an endpoint."`
	AccessKey     option.Secret `json:"access-key" doc:"The access key ID. Left out, the AWS default chain applies, instance roles included."`
	SecretKey     option.Secret `json:"secret-key" doc:"The secret that goes with access-key."`
	SessionToken  option.Secret `json:"session-token" alias:"security-token" doc:"The token that goes with temporary keys."`
	RoleARN       string        `json:"role-arn" doc:"A role to assume with the other credentials. Its session is renewed before it ends."`
	ExternalID    string        `json:"external-id" doc:"The external ID that the role's trust policy asks for."`
	Profile       string        `json:"profile" doc:"A profile in the worker's AWS config and credentials files."`
	Anonymous     bool          `json:"anonymous" doc:"Send no credentials, for a public bucket."`
	CAFile        option.File   `json:"ca-file" doc:"PEM certificates to trust beside the system's."`
	RequesterPays bool          `json:"requester-pays" doc:"Accept the charges of a Requester Pays bucket."`
}

// SourceConfig holds the options of the input.
type SourceConfig struct {
	Bucket    string `json:"bucket-name" doc:"The bucket to read. Give this or url."`
	URL       string `json:"url" doc:"The bucket and one key, as s3://bucket/key. One that ends in / is a prefix."`
	VersionID string `json:"version-id" doc:"Read this version of the one object that the job names."`
	Connection
}

// SinkConfig holds the options of the output.
type SinkConfig struct {
	Bucket string `json:"bucket-name" required:"true" doc:"The bucket to write to."`
	Connection
	StorageClass string                 `json:"storage-class" doc:"The storage class, such as STANDARD_IA, INTELLIGENT_TIERING or GLACIER_IR."`
	CannedACL    string                 `json:"canned-acl" enum:"private,public-read,public-read-write,authenticated-read,aws-exec-read,bucket-owner-read,bucket-owner-full-control" doc:"A canned ACL. None is sent by default, since new buckets refuse most."`
	Encryption   string                 `json:"server-side-encryption" enum:"AES256,aws:kms,aws:kms:dsse" doc:"How the store encrypts the objects. Left out, it is aws:kms with a kms-key-id, and otherwise the bucket's default."`
	KMSKeyID     string                 `json:"kms-key-id" doc:"The ID, ARN or alias of the KMS key."`
	ContentType  string                 `json:"content-type" doc:"The objects' content type. By default it follows their format."`
	Tags         option.Ordered[string] `json:"tags" doc:"Tags for each object, at most 10."`
}

// check refuses options that contradict each other.
func (c Connection) check() error {
	switch {
	case c.AccessKey != "" && c.SecretKey == "":
		return option.Errorf("access-key", "access-key needs secret-key")
	case c.AccessKey == "" && c.SecretKey != "":
		return option.Errorf("secret-key", "secret-key needs access-key")
	case c.AccessKey == "" && c.SessionToken != "":
		return option.Errorf("session-token", "session-token needs access-key and secret-key")
	case c.ExternalID != "" && c.RoleARN == "":
		return option.Errorf("external-id", "external-id needs role-arn")
	case c.Anonymous && (c.AccessKey != "" || c.RoleARN != ""):
		return option.Errorf("anonymous", "anonymous sends no credentials, so it cannot go with access-key or role-arn")
	}
	return nil
}
