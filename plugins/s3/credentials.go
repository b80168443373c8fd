package s3

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/config"
	awscreds "github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/credentials/ec2rolecreds"
	"github.com/aws/aws-sdk-go-v2/credentials/processcreds"
	"github.com/aws/aws-sdk-go-v2/credentials/stscreds"
	"github.com/aws/aws-sdk-go-v2/service/sts"
	"github.com/aws/smithy-go/logging"

	"github.com/bucketline/bucketline/sdk"
	"github.com/bucketline/bucketline/sdk/option"
)

// renewEarly renews temporary credentials while a request signed with them can still arrive.
func renewEarly(o *aws.CredentialsCacheOptions) { o.ExpiryWindow = 3 * time.Minute }

// loadConfig reads the environment and the AWS files, under the job's own options.
func loadConfig(ctx context.Context, c Connection, transport aws.HTTPClient) (aws.Config, error) {
	var own aws.CredentialsProvider
	switch {
	case c.Anonymous:
		own = aws.AnonymousCredentials{}
	case c.AccessKey != "":
		own = awscreds.NewStaticCredentialsProvider(trimmed(c.AccessKey), trimmed(c.SecretKey), trimmed(c.SessionToken))
	}
	loaded, err := config.LoadDefaultConfig(ctx,
		config.WithHTTPClient(transport),
		config.WithLogger(logging.Nop{}),
		config.WithRegion(c.Region),
		config.WithDefaultRegion(firstRegion),
		config.WithSharedConfigProfile(c.Profile),
		config.WithCredentialsProvider(own),
		config.WithCredentialsCacheOptions(renewEarly),
	)
	if missing, ok := errors.AsType[config.SharedConfigProfileNotExistError](err); ok {
		return loaded, option.Errorf("profile", "the AWS config and credentials files have no profile %q", missing.Profile)
	}
	if err != nil {
		return loaded, option.Errorf("", "the AWS settings of this machine cannot be used: %v", err)
	}
	return loaded, nil
}

// trimmed drops the line end that a key gains from being kept in a file.
func trimmed(key option.Secret) string { return strings.TrimSpace(string(key)) }

// credentials signs requests, starts afresh when told to, and explains its own failures.
type credentials struct {
	options   Connection
	transport aws.HTTPClient
	region    string
	// store is a compatible store's endpoint, where its token service is too. It is nil for AWS.
	store *url.URL

	// stale says that the store called these credentials expired.
	stale atomic.Bool
	// worked says that credentials came once, so a failure to renew them will pass.
	worked atomic.Bool

	mu       sync.Mutex
	provider aws.CredentialsProvider
}

func newCredentials(c Connection, loaded aws.Config, transport aws.HTTPClient, endpoint *url.URL) *credentials {
	creds := &credentials{options: c, transport: transport, region: loaded.Region}
	if !isAWS(endpoint) {
		creds.store = endpoint
	}
	creds.provider = creds.withRole(loaded)
	return creds
}

func (c *credentials) withRole(loaded aws.Config) aws.CredentialsProvider {
	if c.options.RoleARN == "" {
		return loaded.Credentials
	}
	loaded.Credentials = explained{loaded.Credentials, c, ""}
	tokens := sts.NewFromConfig(loaded, func(o *sts.Options) {
		o.Region = c.region
		if o.BaseEndpoint == nil && c.store != nil {
			o.BaseEndpoint = new(c.store.String())
		}
	})
	return aws.NewCredentialsCache(stscreds.NewAssumeRoleProvider(tokens, c.options.RoleARN, func(o *stscreds.AssumeRoleOptions) {
		o.RoleSessionName = "bucketline"
		o.ExternalID = optional(c.options.ExternalID)
	}), renewEarly)
}

// Retrieve implements [aws.CredentialsProvider].
func (c *credentials) Retrieve(ctx context.Context) (aws.Credentials, error) {
	found, err := explained{c.current(ctx), c, c.options.RoleARN}.Retrieve(ctx)
	if err == nil {
		c.worked.Store(true)
	}
	return found, err
}

// current reads the AWS files again after an expiry, since another program may have renewed them.
func (c *credentials) current(ctx context.Context) aws.CredentialsProvider {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.stale.Swap(false) {
		// A file that is half rewritten is read again at the next expiry.
		if loaded, err := loadConfig(ctx, c.options, c.transport); err == nil {
			c.provider = c.withRole(loaded)
		}
	}
	return c.provider
}

// A credentialsError is a failure to get credentials, already explained.
type credentialsError struct{ error }

func (e credentialsError) Unwrap() error { return e.error }

// explained turns the failures of a provider into sentences.
type explained struct {
	provider aws.CredentialsProvider
	owner    *credentials
	role     string
}

func (e explained) Retrieve(ctx context.Context) (aws.Credentials, error) {
	found, err := e.provider.Retrieve(ctx)
	if err == nil {
		return found, nil
	}
	if known, ok := errors.AsType[credentialsError](err); ok {
		return found, known
	}
	reply := replyOf(err)
	cause := reply.text(err)
	if _, ok := errors.AsType[*processcreds.ProviderError](err); ok {
		// The SDK's text may quote what the program printed.
		cause = "the profile's credential_process failed or printed no valid credentials"
	}
	if reply.expired() {
		e.owner.stale.Store(true)
	}
	errorf := sdk.ErrCredentials.Errorf
	passing := e.owner.worked.Load() || reply.passing() || ctx.Err() != nil
	if passing {
		errorf = fmt.Errorf
	}
	switch {
	case e.role != "":
		err = errorf("cannot assume role %s: %s", e.role, cause)
	case !passing && aws.IsCredentialsProvider(e.provider, (*ec2rolecreds.Provider)(nil)):
		err = errorf("no AWS credentials found; give access-key and secret-key or a profile, set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or say anonymous: true for a public bucket")
	default:
		err = errorf("cannot get AWS credentials: %s", cause)
	}
	return found, credentialsError{err}
}
