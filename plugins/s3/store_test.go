package s3

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log"
	"maps"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/bucketline/bucketline/internal/testbed"
	"github.com/bucketline/bucketline/sdk"
	"github.com/bucketline/bucketline/sdk/option"
)

// TestMain keeps the SDK from the machine's own settings and from the metadata service.
func TestMain(m *testing.M) {
	environment := testbed.Environment()
	os.Clearenv()
	for _, entry := range environment {
		name, value, _ := strings.Cut(entry, "=")
		os.Setenv(name, value)
	}
	os.Exit(m.Run())
}

// options are a job's options for the plugin.
type options map[string]any

func decode[Config any](t testing.TB, layers ...options) Config {
	t.Helper()
	merged := options{}
	for _, layer := range layers {
		maps.Copy(merged, layer)
	}
	return must(option.Decode[Config](must(json.Marshal(merged))))
}

func newSource(t testing.TB, layers ...options) *source {
	t.Helper()
	return must(openSource(t.Context(), decode[SourceConfig](t, layers...)))
}

func newSink(t testing.TB, layers ...options) *sink {
	t.Helper()
	return must(openSink(t.Context(), decode[SinkConfig](t, layers...)))
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// passing stands for the errors of no class.
const passing sdk.Class = "passing"

// expect checks an error's class, and that it is one clean sentence with these words.
func expect(t *testing.T, err error, class sdk.Class, words ...string) {
	t.Helper()
	if !errors.Is(err, class) && (class != passing || !sdk.Passing(err)) {
		t.Fatalf("got %v, want an error of class %q", err, class)
	}
	for _, word := range words {
		if !strings.Contains(err.Error(), word) {
			t.Errorf("%q does not say %q", err, word)
		}
	}
	for _, noise := range []string{"operation error", "RequestID", "StatusCode", "\n", testbed.SecretKey} {
		if strings.Contains(err.Error(), noise) {
			t.Errorf("%q holds %q", err, noise)
		}
	}
}

// A store is a bucket on a real server, behind a proxy.
type store struct {
	testbed.Bucket
	*testbed.Proxy
	server  *testbed.Server
	options options
}

func newStore(t testing.TB) store {
	server := testbed.S3(t)
	bucket, proxy := must(server.NewBucket(t.Context(), "")), server.NewProxy(nil)
	t.Cleanup(proxy.Close)
	return store{bucket, proxy, server, options{"bucket-name": bucket.Name, "endpoint": proxy.Endpoint}}
}

const before, after = false, true

// breakNext breaks the next few requests of an operation.
func (s store) breakNext(times int32, operation string, when bool, fault testbed.Fault) {
	var seen atomic.Int32
	s.SetHook(func(step testbed.Step) testbed.Fault {
		if step.Operation == operation && step.After == when && seen.Add(1) <= times {
			return fault
		}
		return nil
	})
}

func (s store) expectObject(t *testing.T, key string, want []byte) {
	t.Helper()
	if got, err := s.Get(t.Context(), key); err != nil || !bytes.Equal(got, want) {
		t.Fatalf("%s holds %d bytes (%v), not the %d written", key, len(got), err, len(want))
	}
}

func (s store) expectUploads(t *testing.T, want int) {
	t.Helper()
	if open := must(s.OpenUploads(t.Context())); len(open) != want {
		t.Fatalf("open uploads are %q, want %d", open, want)
	}
}

// mock serves what no real server here can, and gives the options that point at it.
func mock(t testing.TB, handler http.HandlerFunc) options {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return options{"bucket-name": "raw", "endpoint": server.URL}
}

func refuse(w http.ResponseWriter, status int, code string) {
	w.WriteHeader(status)
	fmt.Fprint(w, "<Error><Code>"+code+"</Code><Message>No.</Message></Error>")
}

func list(t *testing.T, s *source, query sdk.Query) (all []sdk.Object, err error) {
	err = s.List(t.Context(), query, func(page []sdk.Object) error {
		all = append(all, page...)
		return nil
	})
	return all, err
}

func keys(objects []sdk.Object) (keys []string) {
	for _, o := range objects {
		keys = append(keys, o.Key)
	}
	return keys
}

func read(t testing.TB, s *source, object sdk.Object, offset int64) (string, error) {
	body, err := s.Read(t.Context(), object, offset)
	if err != nil {
		return "", err
	}
	defer body.Close()
	data, err := io.ReadAll(body)
	return string(data), err
}

func noise(size int) []byte {
	data := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{byte(size)}).Read(data)
	return data
}

// forward passes requests to the real server, after change has seen them.
func (s store) forward(change func(*http.Request)) http.HandlerFunc {
	proxy := httputil.NewSingleHostReverseProxy(must(url.Parse(s.server.Endpoint)))
	return func(w http.ResponseWriter, r *http.Request) {
		change(r)
		proxy.ServeHTTP(w, r)
	}
}

// quietTLS starts a server with a private certificate, and without its log of refused handshakes.
func quietTLS(t *testing.T, handler http.HandlerFunc) *httptest.Server {
	server := httptest.NewUnstartedServer(handler)
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.StartTLS()
	t.Cleanup(server.Close)
	return server
}
