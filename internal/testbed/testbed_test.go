package testbed_test

import (
	"bytes"
	"context"
	"errors"
	"io"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"

	"github.com/bucketline/bucketline/internal/testbed"
)

func TestProxy(t *testing.T) {
	ctx := t.Context()
	proxy := testbed.S3(t).NewProxy(nil)
	defer proxy.Close()
	client := testbed.NewClient(proxy.Endpoint)
	bucket, err := client.NewBucket(ctx, "")
	must(t, err)
	data := bytes.Repeat([]byte("0123456789"), 10_000)
	const oddKey = "a b/ü+%2F;!.json"
	at := func(operation string, after bool, fault testbed.Fault) {
		proxy.SetHook(func(step testbed.Step) testbed.Fault {
			if step.Operation == operation && step.After == after {
				return fault
			}
			return nil
		})
	}

	t.Run("keeps signatures valid and counts", func(t *testing.T) {
		must(t, bucket.Put(ctx, oddKey, data))
		got, err := bucket.Get(ctx, oddKey)
		must(t, err)
		if counts := proxy.Counts(); !bytes.Equal(got, data) || counts["PutObject"] != 1 || counts["GetObject"] != 1 {
			t.Errorf("got %d bytes, counts %v", len(got), counts)
		}
	})
	t.Run("a throttled request never reaches the server", func(t *testing.T) {
		at("PutObject", false, testbed.Throttle())
		err := bucket.Put(ctx, "throttled", data)
		if objects, _ := bucket.List(ctx, "throttled"); err == nil || !strings.Contains(err.Error(), "SlowDown") || len(objects) > 0 {
			t.Errorf("error %v, objects %v", err, objects)
		}
	})
	t.Run("a lost reply leaves its effect", func(t *testing.T) {
		at("CreateMultipartUpload", true, testbed.Reset())
		_, err := client.API.CreateMultipartUpload(ctx, &s3.CreateMultipartUploadInput{Bucket: &bucket.Name, Key: aws.String("lost")})
		if open, _ := bucket.OpenUploads(ctx); err == nil || !slices.Equal(open, []string{"lost"}) {
			t.Errorf("error %v, uploads %v", err, open)
		}
	})
	t.Run("a cut body gives its first half", func(t *testing.T) {
		at("GetObject", true, testbed.CutBody())
		got, err := bucket.Get(ctx, oddKey)
		if !errors.Is(err, io.ErrUnexpectedEOF) || !bytes.Equal(got, data[:len(data)/2]) {
			t.Errorf("got %d bytes and %v", len(got), err)
		}
	})
	t.Run("a stall lasts until the client gives up", func(t *testing.T) {
		at("PutObject", false, testbed.Stall(time.Hour))
		ctx, cancel := context.WithTimeout(ctx, 50*time.Millisecond)
		defer cancel()
		if err := bucket.Put(ctx, "stalled", data); !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("got %v", err)
		}
	})
	t.Run("random faults break some requests", func(t *testing.T) {
		proxy.SetHook(testbed.RandomFaults(1, 0.5))
		failed := 0
		for range 40 {
			if _, err := bucket.Get(ctx, oddKey); err != nil {
				failed++
			}
		}
		if failed < 5 || failed > 30 {
			t.Errorf("%d of 40 requests failed", failed)
		}
	})
}

func TestEnvironmentHidesTheUsersSettings(t *testing.T) {
	t.Setenv("AWS_PROFILE", "production")
	env := testbed.Environment()
	if slices.Contains(env, "AWS_PROFILE=production") || !slices.Contains(env, "AWS_EC2_METADATA_DISABLED=true") {
		t.Error("the user's profile is kept, or the metadata service is not turned off")
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
