package s3

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/bucketline/bucketline/internal/testbed"
	"github.com/bucketline/bucketline/sdk"
)

// firstCalls tries each call that a run may start with.
func firstCalls(t *testing.T, layers ...options) map[string]error {
	_, listErr := list(t, newSource(t, layers...), sdk.Query{})
	_, statErr := newSource(t, layers...).Stat(t.Context(), sdk.StatQuery{Key: "k"})
	_, literalErr := newSink(t, layers...).Stage(t.Context(), sdk.Target{Key: "k", WriteID: "w1"}, strings.NewReader("x"))
	_, uniqueErr := newSink(t, layers...).Stage(t.Context(), sdk.Target{Key: "k", WriteID: "w1", Unique: true}, strings.NewReader("x"))
	return map[string]error{"list": listErr, "stat": statErr, "literal": literalErr, "unique": uniqueErr}
}

func TestWrongOptionsAreNamed(t *testing.T) {
	store := newStore(t)
	stopped := httptest.NewServer(nil)
	stopped.Close()
	private := quietTLS(t, http.NotFound)
	website := func(status int, page string) options {
		return mock(t, func(w http.ResponseWriter, _ *http.Request) {
			w.WriteHeader(status)
			fmt.Fprint(w, page)
		})
	}
	const page = "<!doctype html><html><head><meta charset=utf-8></head><body>Console</body></html>"
	for name, c := range map[string]struct {
		wrong options
		want  string
	}{
		"bucket":        {options{"bucket-name": "no-such"}, `bucket "no-such" does not exist at endpoint ` + store.Endpoint},
		"access key":    {options{"access-key": "who", "secret-key": testbed.SecretKey}, "does not know the access key"},
		"secret key":    {options{"access-key": testbed.AccessKey, "secret-key": testbed.SecretKey + "x"}, "secret key"},
		"region":        {options{"region": "eu-west-3"}, "is in region us-east-1, not eu-west-3"},
		"port":          {options{"endpoint": stopped.URL}, "cannot reach endpoint " + stopped.URL + ": connection refused"},
		"certificate":   {options{"endpoint": private.URL}, "ca-file"},
		"https":         {options{"endpoint": strings.Replace(store.Endpoint, "http:", "https:", 1)}, "does not speak TLS"},
		"http":          {options{"endpoint": strings.Replace(private.URL, "https:", "http:", 1)}, "not an S3 server"},
		"website":       {website(200, page), "not an S3 server"},
		"empty website": {website(200, ""), "not an S3 server"},
		"json service":  {website(200, `{"ok":true}`), "not an S3 server"},
		"missing page":  {website(404, page), "not an S3 server"},
		"login":         {website(403, "Forbidden"), "not an S3 server"},
	} {
		for call, err := range firstCalls(t, store.options, c.wrong) {
			t.Run(name+"/"+call, func(t *testing.T) { expect(t, err, sdk.ErrConfig, c.want) })
		}
	}
}

func TestRefusalsGetTheirClass(t *testing.T) {
	store := newStore(t)
	for _, c := range []struct {
		status int
		code   string
		class  sdk.Class
		want   string
	}{
		{503, "SlowDown", passing, "SlowDown"},
		{500, "InternalError", passing, "InternalError"},
		{429, "TooManyRequests", passing, "/k"},
		{400, "ExpiredToken", passing, "ExpiredToken"},
		{400, "KMS.ThrottlingException", passing, "KMS"},
		{400, "RequestTimeout", passing, "RequestTimeout"},
		{403, "AccessDenied", sdk.ErrDenied, "s3:ListBucket"},
		{403, "InvalidObjectState", sdk.ErrDenied, "archived"},
		{400, "InvalidRequest", sdk.ErrDenied, "InvalidRequest"},
		{404, "NoSuchKey", sdk.ErrGone, "/k"},
		{412, "PreconditionFailed", sdk.ErrGone, "changed"},
	} {
		store.breakNext(1, "GetObject", before, testbed.Refuse(c.status, c.code))
		_, err := read(t, newSource(t, store.options), sdk.Object{Key: "k"}, 0)
		t.Run(c.code, func(t *testing.T) { expect(t, err, c.class, c.want) })
	}
}

func TestAnOutagePassesOnceTheServerHasAnswered(t *testing.T) {
	store := newStore(t)
	s := newSource(t, store.options)
	store.breakNext(1, "ListObjectsV2", before, testbed.Reset())
	_, err := list(t, s, sdk.Query{})
	expect(t, err, passing)
	must(list(t, s, sdk.Query{}))
	store.Close()
	_, err = list(t, s, sdk.Query{})
	expect(t, err, passing, "connection refused")
}

func TestAProxysOwnNotFoundLosesNoUpload(t *testing.T) {
	store := newStore(t)
	s, target := newSink(t, store.options), sdk.Target{Key: "k", WriteID: "w1", Unique: true}
	receipt := stage(t, s, target, "body")
	store.SetHook(func(testbed.Step) testbed.Fault {
		return func(*http.Request, *http.Response) (*http.Response, error) {
			return &http.Response{StatusCode: http.StatusNotFound, Header: http.Header{}, Body: http.NoBody}, nil
		}
	})
	expect(t, s.Publish(t.Context(), target, receipt), passing, "404")
	expect(t, s.Discard(t.Context(), target, receipt), passing, "404")
}
