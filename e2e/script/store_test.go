package script

import (
	"bytes"
	"fmt"
	"io"
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/klauspost/compress/zstd"

	"github.com/bucketline/bucketline/internal/corpus"
	"github.com/bucketline/bucketline/internal/samples"
	"github.com/bucketline/bucketline/internal/testbed"
)

// locate splits s3://BUCKET/KEY, and creates the bucket at its first mention.
func (s *script) locate(location string) (testbed.Bucket, string) {
	name, key, _ := strings.Cut(strings.TrimPrefix(location, "s3://"), "/")
	if _, ok := s.buckets[name]; !ok {
		bucket, err := s.s3.NewBucket(s.ctx, name)
		s.Check(err)
		s.buckets[name] = bucket
	}
	return s.buckets[name], key
}

// put stores the files, joined, as one object. A URL with no key only makes the bucket.
func (s *script) put(args []string) {
	bucket, key := s.locate(args[0])
	var body []byte
	for _, file := range args[1:] {
		body = append(body, s.ReadFile(file)...)
	}
	if key != "" {
		s.Check(bucket.Put(s.ctx, key, body))
	}
}

// putMany stores the objects 0000, 0001, ... under a prefix, each with the event {"n":N}.
func (s *script) putMany(args []string) {
	bucket, prefix := s.locate(args[0])
	for n := range s.number(args[1]) {
		s.Check(bucket.Put(s.ctx, fmt.Sprintf("%s%04d", prefix, n), fmt.Appendf(nil, "{\"n\":%d}\n", n)))
	}
}

// sample stores what a producer would, under the key that it would choose.
func (s *script) sample(args []string) {
	bucket, prefix := s.locate(args[0])
	s.samples++
	m, events := samples.New(s.samples), s.number(args[2])
	if len(args) > 3 {
		at, err := time.Parse(time.RFC3339, args[3])
		s.Check(err)
		m.At(at)
	}
	single := map[string]func(int) samples.Object{
		"alb": m.ALB, "cloudfront": m.CloudFront, "cloudtrail": m.CloudTrail, "firehose": m.Firehose, "flow-log": m.FlowLog,
		"subscription": m.Subscription, "subscription-gzip": m.SubscriptionGzip, "stray-quote": m.S3AccessWithStrayQuote, "waf": m.WAF,
		"digest": func(int) samples.Object { return m.CloudTrailDigest() },
	}
	var objects []samples.Object
	switch produce, ok := single[args[1]]; {
	case ok:
		objects = append(objects, produce(events))
	case args[1] == "spark":
		objects = m.Spark(events)
	default:
		s.Fatalf("no producer is named %s", args[1])
	}
	for _, object := range objects {
		s.Check(bucket.Put(s.ctx, prefix+object.Key, object.Body))
	}
}

// describe stores an object again with a content type, tags and metadata, the last two as a=b&c=d.
func (s *script) describe(args []string) {
	bucket, key := s.locate(args[0])
	body, err := bucket.Get(s.ctx, key)
	s.Check(err)
	pairs, err := url.ParseQuery(args[3])
	s.Check(err)
	metadata := map[string]string{}
	for name := range pairs {
		metadata[name] = pairs.Get(name)
	}
	_, err = s.s3.API.PutObject(s.ctx, &s3.PutObjectInput{
		Bucket: &bucket.Name, Key: &key, Body: bytes.NewReader(body), ContentType: &args[1], Tagging: &args[2], Metadata: metadata,
	})
	s.Check(err)
}

// versioned makes a bucket keep versions.
func (s *script) versioned(args []string) {
	bucket, _ := s.locate(args[0])
	s.Check(bucket.EnableVersioning(s.ctx))
}

// delete removes every object under a prefix.
func (s *script) delete(args []string) {
	s.each(args[0], func(bucket testbed.Bucket, key string) []string {
		s.Check(bucket.Delete(s.ctx, key))
		return nil
	})
}

// each prints the lines that the objects under a prefix give.
func (s *script) each(location string, lines func(bucket testbed.Bucket, key string) []string) {
	bucket, prefix := s.locate(location)
	objects, err := bucket.List(s.ctx, prefix)
	s.Check(err)
	var all []string
	for _, object := range objects {
		all = append(all, lines(bucket, object.Key)...)
	}
	s.print(all)
}

var guid = regexp.MustCompile(`[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}`)

// keys prints the keys under a prefix, with GUID for each GUID.
func (s *script) keys(args []string) {
	s.each(args[0], func(_ testbed.Bucket, key string) []string {
		return []string{guid.ReplaceAllString(key, "GUID") + "\n"}
	})
}

// cat prints the objects under a prefix, decompressed as their names say, each ending in a line break.
func (s *script) cat(args []string) {
	s.each(args[0], func(bucket testbed.Bucket, key string) []string {
		body, err := bucket.Get(s.ctx, key)
		s.Check(err)
		switch {
		case strings.HasSuffix(key, ".gz"):
			body, err = corpus.Gunzip(body)
		case strings.HasSuffix(key, ".zst"):
			body, err = unzstd(body)
		}
		s.Check(err)
		return []string{strings.TrimSuffix(string(body), "\n") + "\n"}
	})
}

func unzstd(packed []byte) ([]byte, error) {
	reader, err := zstd.NewReader(bytes.NewReader(packed))
	if err != nil {
		return nil, err
	}
	defer reader.Close()
	return io.ReadAll(reader)
}

// head prints the content type, metadata and tags of the objects under a prefix.
func (s *script) head(args []string) {
	s.each(args[0], func(bucket testbed.Bucket, key string) []string {
		head, err := s.s3.API.HeadObject(s.ctx, &s3.HeadObjectInput{Bucket: &bucket.Name, Key: &key})
		s.Check(err)
		tagging, err := s.s3.API.GetObjectTagging(s.ctx, &s3.GetObjectTaggingInput{Bucket: &bucket.Name, Key: &key})
		s.Check(err)
		line := aws.ToString(head.ContentType)
		for _, name := range slices.Sorted(maps.Keys(head.Metadata)) {
			line += " " + name + "=" + head.Metadata[name]
		}
		for _, tag := range tagging.TagSet {
			line += " tag:" + *tag.Key + "=" + *tag.Value
		}
		return []string{line + "\n"}
	})
}
