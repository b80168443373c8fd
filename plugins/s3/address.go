package s3

import (
	"cmp"
	"net"
	"net/netip"
	"net/url"
	"regexp"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws/arn"

	"github.com/bucketline/bucketline/sdk/option"
)

// An address is what the url option says.
type address struct {
	bucket, key      string
	region, endpoint string
}

// parseAddress reads s3://bucket/key, s3:///bucket/key, and either with @region or
// @host after the bucket. As in the AWS CLI, the key is literal: % and ? stand for themselves.
func parseAddress(text string) (address, error) {
	scheme, rest, found := strings.Cut(text, "://")
	if !found || !strings.EqualFold(scheme, "s3") {
		return address{}, option.Errorf("url", "url must look like s3://bucket/key; a store's own address goes in endpoint")
	}
	authority, key, _ := strings.Cut(strings.TrimPrefix(rest, "/"), "/")
	bucket, place, placed := strings.Cut(authority, "@")
	a := address{bucket: bucket, key: key}
	switch {
	case bucket == "" && (key != "" || placed):
		return address{}, option.Errorf("url", "url has no bucket; write s3://bucket/key")
	case strings.Contains(bucket, ":"):
		return address{}, option.Errorf("url", "url must start with a bucket; keys go in access-key and secret-key, and a host in endpoint")
	case placed && place == "":
		return address{}, option.Errorf("url", "url needs a region or a host after the @")
	case strings.ContainsAny(place, ".:"):
		a.endpoint = "https://" + place
	default:
		a.region = place
	}
	return a, nil
}

// checkBucket refuses what cannot be a bucket in any store. Access points go by their ARN.
func checkBucket(name string) error {
	if name == "" || !arn.IsARN(name) && strings.ContainsAny(name, "/: ") {
		return option.Errorf("bucket-name", "%q is not a bucket's name; give the name alone, with no s3:// and no folder", name)
	}
	return nil
}

// isDirectoryBucket tells the buckets of S3 Express One Zone from general purpose ones.
func isDirectoryBucket(name string) bool { return strings.HasSuffix(name, "--x-s3") }

// parseEndpoint reads an endpoint. One with no scheme is HTTPS.
func parseEndpoint(text string) (*url.URL, error) {
	if !strings.Contains(text, "://") {
		text = "https://" + text
	}
	u, err := url.Parse(text)
	switch {
	case err != nil || u.Hostname() == "" || u.Scheme != "http" && u.Scheme != "https" || u.RawQuery != "":
		return nil, option.Errorf("endpoint", "the endpoint must be a URL such as https://s3.example.com or http://127.0.0.1:9000")
	case u.User != nil:
		return nil, option.Errorf("endpoint", "the endpoint must hold no credentials; use access-key and secret-key")
	}
	u.Path = strings.TrimRight(u.Path, "/")
	return u, nil
}

// isAWS reports whether an endpoint, which may be nil, is one of Amazon's own.
func isAWS(endpoint *url.URL) bool {
	return endpoint == nil || strings.HasSuffix(strings.TrimSuffix(strings.ToLower(endpoint.Hostname()), ".cn"), ".amazonaws.com")
}

// regionOf gives the region in the name of a regional or VPC endpoint, if there is one.
func regionOf(endpoint *url.URL) string {
	if endpoint == nil || !isAWS(endpoint) {
		return ""
	}
	match := regexp.MustCompile(`[.-]([a-z]{2}(?:-gov)?-[a-z]+-\d+)\.(?:vpce\.)?amazonaws\.com`).FindStringSubmatch(endpoint.Hostname())
	if match == nil {
		return ""
	}
	return match[1]
}

// serverOf names the server behind an endpoint, alike for all its spellings. All of
// Amazon's endpoints lead to the same buckets, so they share the empty name.
func serverOf(endpoint *url.URL) string {
	if isAWS(endpoint) {
		return ""
	}
	host := strings.TrimSuffix(strings.ToLower(endpoint.Hostname()), ".")
	if ip, err := netip.ParseAddr(host); err == nil && (ip.IsLoopback() || ip.IsUnspecified()) {
		host = "localhost"
	}
	port := "443"
	if endpoint.Scheme == "http" {
		port = "80"
	}
	return net.JoinHostPort(host, cmp.Or(endpoint.Port(), port)) + endpoint.Path
}
