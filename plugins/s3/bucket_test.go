package s3

import (
	"context"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/bucketline/bucketline/sdk"
	"github.com/bucketline/bucketline/sdk/option"
)

var addresses = map[string]address{
	"s3://":                            {},
	"s3://raw":                         {bucket: "raw"},
	"S3://raw/logs/":                   {bucket: "raw", key: "logs/"},
	"s3://raw//a b%20?x#y@z":           {bucket: "raw", key: "/a b%20?x#y@z"},
	"s3:///raw/a":                      {bucket: "raw", key: "a"},
	"s3:///raw@eu-west-1/a":            {bucket: "raw", key: "a", region: "eu-west-1"},
	"s3:///raw@store.example:9000/a/b": {bucket: "raw", key: "a/b", endpoint: "https://store.example:9000"},
}

func TestURLs(t *testing.T) {
	for text, want := range addresses {
		if got, err := parseAddress(text); got != want || err != nil {
			t.Errorf("%s gives %+v, %v", text, got, err)
		}
	}
	for host, want := range map[string]string{
		"s3.eu-west-1.amazonaws.com": "eu-west-1", "s3-us-gov-west-1.amazonaws.com": "us-gov-west-1", "s3.cn-north-1.amazonaws.com.cn": "cn-north-1",
		"bucket.vpce-1a2b-3c4d.s3.ap-south-1.vpce.amazonaws.com": "ap-south-1", "s3.amazonaws.com": "", "store.example": "",
	} {
		if got := regionOf(must(parseEndpoint(host))); got != want {
			t.Errorf("%s is in region %q", host, got)
		}
	}
}

func FuzzAddress(f *testing.F) {
	for text := range addresses {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if a, err := parseAddress(text); err == nil && (!strings.HasSuffix(text, a.key) || strings.ContainsAny(a.bucket, "/@:") || a.bucket == "" && a != address{}) {
			t.Errorf("%q gives %+v", text, a)
		}
	})
}

func TestLocations(t *testing.T) {
	t.Setenv("AWS_ENDPOINT_URL", "http://localhost:7070/")
	want := sdk.Location{URL: "s3://raw/", Server: "localhost:7070", Name: "a/b", Exact: true, Version: "7"}
	for _, endpoint := range []string{"", "http://127.0.0.1:7070", "http://[::1]:7070", "http://LOCALHOST:7070"} {
		if got := newSource(t, options{"url": "s3://raw/a/b", "version-id": "7", "endpoint": endpoint}).Location(); got != want {
			t.Errorf("with endpoint %q the location is %+v", endpoint, got)
		}
	}
	if got := newSource(t, options{"url": "s3:///raw@s3.eu-west-1.amazonaws.com/a/"}).Location(); got != (sdk.Location{URL: "s3://raw/", Name: "a/"}) {
		t.Errorf("on AWS the location is %+v", got)
	}
}

func TestBadOptionsNameTheirPlace(t *testing.T) {
	for _, c := range []struct {
		place string
		given options
	}{
		{"", options{}},
		{"url", options{"url": "https://raw/a"}},
		{"url", options{"url": "s3://key:secret@raw/a"}},
		{"url", options{"url": "s3://raw/a", "bucket-name": "raw"}},
		{"region", options{"url": "s3:///raw@eu-west-1/a", "region": "eu-west-2"}},
		{"version-id", options{"url": "s3://raw/a/", "version-id": "7"}},
		{"bucket-name", options{"bucket-name": "s3://raw"}},
		{"endpoint", options{"bucket-name": "raw", "endpoint": "ftp://localhost"}},
		{"access-key", options{"bucket-name": "raw", "access-key": "a"}},
		{"external-id", options{"bucket-name": "raw", "external-id": "a"}},
		{"profile", options{"bucket-name": "raw", "profile": "nobody"}},
		{"ca-file", options{"bucket-name": "raw", "ca-file": writeFile(t, filepath.Join(t.TempDir(), "ca.pem"), "text")}},
	} {
		_, err := openSource(t.Context(), decode[SourceConfig](t, c.given))
		if problem, ok := errors.AsType[*option.Error](err); !ok || strings.Join(problem.Path, ".") != c.place {
			t.Errorf("%v gave %v, want a problem with %q", c.given, err, c.place)
		}
	}
}

func TestABucketIsFollowedToItsRegion(t *testing.T) {
	var misses atomic.Int32
	store := mock(t, func(w http.ResponseWriter, r *http.Request) {
		if !strings.Contains(r.Header.Get("Authorization"), "/eu-north-1/") {
			misses.Add(1)
			w.Header().Set("X-Amz-Bucket-Region", "eu-north-1")
			refuse(w, http.StatusMovedPermanently, "PermanentRedirect")
		}
	})
	s := newSource(t, store)
	check(t, touch(t, s))
	check(t, touch(t, s))
	if misses.Load() != 1 {
		t.Errorf("%d requests went to the wrong region", misses.Load())
	}
	expect(t, touch(t, newSource(t, store, options{"region": "us-west-2"})), sdk.ErrConfig, `"raw" is in region eu-north-1, not us-west-2`)
}

func TestAStoreOverTLSThatRefusesChecksumTrailers(t *testing.T) {
	store := newStore(t)
	forward := store.forward(func(*http.Request) {})
	front := quietTLS(t, func(w http.ResponseWriter, r *http.Request) {
		if headers := strings.ToLower(fmt.Sprint(r.Header)); strings.Contains(headers, "trailer") || strings.Contains(headers, "aws-chunked") || strings.Contains(headers, "checksum") {
			refuse(w, http.StatusNotImplemented, "NotImplemented")
			return
		}
		forward(w, r)
	})
	ca := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: front.Certificate().Raw})
	s := newSink(t, store.options, options{"endpoint": front.URL, "ca-file": writeFile(t, filepath.Join(t.TempDir(), "ca.pem"), string(ca))})
	for _, size := range []int{1000, 6 << 20} {
		target := sdk.Target{Key: fmt.Sprint(size), WriteID: "w1"}
		check(t, s.Publish(t.Context(), target, stage(t, s, target, string(noise(size)))))
		store.expectObject(t, target.Key, noise(size))
	}
}

func TestADirectoryBucket(t *testing.T) {
	const name = "logs--usw2-az1--x-s3"
	var completed atomic.Bool
	store := mock(t, func(w http.ResponseWriter, r *http.Request) {
		query, body := r.URL.Query(), string(must(io.ReadAll(r.Body)))
		switch {
		case query.Has("session"):
			fmt.Fprintf(w, `<CreateSessionResult><Credentials><AccessKeyId>a</AccessKeyId><SecretAccessKey>b</SecretAccessKey><SessionToken>c</SessionToken>
				<Expiration>%s</Expiration></Credentials></CreateSessionResult>`, time.Now().Add(time.Hour).UTC().Format(time.RFC3339))
		case r.Header.Get("X-Amz-S3session-Token") != "c" || r.Header.Get("Content-Md5") != "":
			refuse(w, http.StatusBadRequest, "InvalidRequest")
		case query.Has("list-type") && query.Get("prefix") == "in/":
			fmt.Fprint(w, "<ListBucketResult><Contents><Key>in/b</Key></Contents><Contents><Key>in/a2</Key></Contents><Contents><Key>in/a1</Key></Contents></ListBucketResult>")
		case query.Has("uploads"):
			fmt.Fprint(w, "<InitiateMultipartUploadResult><UploadId>u</UploadId></InitiateMultipartUploadResult>")
		case query.Has("partNumber") && r.Header.Get("X-Amz-Checksum-Crc32") == "26gLsg==" && body == "body":
			w.Header().Set("ETag", `"1"`)
		case strings.Contains(body, "<ChecksumCRC32>26gLsg==<"):
			completed.Store(true)
			fmt.Fprint(w, "<CompleteMultipartUploadResult><ETag>2</ETag></CompleteMultipartUploadResult>")
		default:
			refuse(w, http.StatusBadRequest, "InvalidArgument")
		}
	})
	store["bucket-name"] = name
	if got := keys(must(list(t, newSource(t, store), sdk.Query{Prefix: "in/a", Versions: true}))); !slices.Equal(got, []string{"in/a2", "in/a1"}) {
		t.Errorf("listed %q", got)
	}
	s, target := newSink(t, store), sdk.Target{Key: "k", WriteID: "w1", Unique: true}
	if check(t, s.Publish(t.Context(), target, stage(t, s, target, "body"))); !completed.Load() {
		t.Error("the upload was not completed")
	}
}

func TestHundredsOfConnectionsAreKept(t *testing.T) {
	const readers = 200
	var dials atomic.Int32
	var together sync.WaitGroup
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		together.Done()
		together.Wait()
		fmt.Fprint(w, "body")
	}))
	server.Config.ConnContext = func(ctx context.Context, _ net.Conn) context.Context {
		dials.Add(1)
		return ctx
	}
	server.Start()
	defer server.Close()
	s := newSource(t, options{"bucket-name": "raw", "endpoint": server.URL})
	for range 3 {
		var round sync.WaitGroup
		together.Add(readers)
		for range readers {
			round.Go(func() { must(read(t, s, sdk.Object{Key: "k"}, 0)) })
		}
		round.Wait()
	}
	if dials.Load() >= 2*readers {
		t.Errorf("%d readers dialled %d times", readers, dials.Load())
	}
}
