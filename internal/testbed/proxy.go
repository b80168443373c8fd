package testbed

import (
	"io"
	"log"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"strings"
	"sync"
)

// A Step is a moment in the life of one S3 request.
type Step struct {
	// Operation is S3's name for it, such as "GetObject" or "UploadPart".
	Operation   string
	Bucket, Key string
	// After is false before the server has seen the request, and true once it has
	// acted but the client has not heard.
	After bool
	// Request is for reading headers and the query.
	Request *http.Request
}

// A Hook chooses the fault for a step, or nil for none. It is called concurrently,
// and the request waits for it, so it may kill a process at that very step.
type Hook func(Step) Fault

// A Proxy stands in front of an S3 server, counts requests and breaks them.
type Proxy struct {
	// Endpoint is the URL to give the client in place of the server's.
	Endpoint string

	front *httptest.Server
	back  *http.Transport

	mu     sync.Mutex
	hook   Hook
	counts map[string]int
}

// NewProxy starts a proxy to the server. The hook may be nil.
func (s *Server) NewProxy(hook Hook) *Proxy {
	p := &Proxy{
		back:   &http.Transport{DisableCompression: true, MaxIdleConnsPerHost: 256},
		hook:   hook,
		counts: map[string]int{},
	}
	p.front = httptest.NewServer(&httputil.ReverseProxy{
		// The Host header stays the proxy's, since the client has signed it.
		Rewrite: func(r *httputil.ProxyRequest) {
			r.Out.URL.Scheme, r.Out.URL.Host, _ = strings.Cut(s.Endpoint, "://")
		},
		Transport:     roundTripper(p.forward),
		FlushInterval: -1,
		ErrorLog:      log.New(io.Discard, "", 0),
		ErrorHandler:  func(http.ResponseWriter, *http.Request, error) { panic(http.ErrAbortHandler) },
	})
	p.Endpoint = p.front.URL
	return p
}

// SetHook replaces the hook. Nil lets every request through.
func (p *Proxy) SetHook(hook Hook) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.hook = hook
}

// Counts returns how many requests of each operation have arrived.
func (p *Proxy) Counts() map[string]int {
	p.mu.Lock()
	defer p.mu.Unlock()
	return maps.Clone(p.counts)
}

// Close drops every connection and stops the proxy.
func (p *Proxy) Close() {
	p.front.CloseClientConnections()
	p.front.Close()
	p.back.CloseIdleConnections()
}

func (p *Proxy) forward(request *http.Request) (*http.Response, error) {
	step := Step{Request: request}
	step.Bucket, step.Key, _ = strings.Cut(strings.TrimPrefix(request.URL.Path, "/"), "/")
	step.Operation = operation(request, step.Bucket, step.Key)

	p.mu.Lock()
	p.counts[step.Operation]++
	hook := p.hook
	p.mu.Unlock()
	if hook == nil {
		return p.back.RoundTrip(request)
	}

	if fault := hook(step); fault != nil {
		return fault(request, nil)
	}
	reply, err := p.back.RoundTrip(request)
	if err != nil {
		return nil, err
	}
	step.After = true
	fault := hook(step)
	if fault == nil {
		return reply, nil
	}
	broken, err := fault(request, reply)
	if broken != reply {
		_ = reply.Body.Close()
	}
	return broken, err
}

type roundTripper func(*http.Request) (*http.Response, error)

func (f roundTripper) RoundTrip(r *http.Request) (*http.Response, error) { return f(r) }

// operation names a path-style request. One that it does not know goes by its method.
func operation(r *http.Request, bucket, key string) string {
	target := "object"
	if bucket == "" {
		target = "service"
	} else if key == "" {
		target = "bucket"
	}
	query := r.URL.Query()
	for _, o := range operations {
		if o.method == r.Method && o.target == target && (o.parameter == "" || query.Has(o.parameter)) {
			return o.name
		}
	}
	return r.Method
}

// The first match wins.
var operations = []struct{ method, target, parameter, name string }{
	{"GET", "service", "", "ListBuckets"},
	{"GET", "bucket", "list-type", "ListObjectsV2"},
	{"GET", "bucket", "versions", "ListObjectVersions"},
	{"GET", "bucket", "uploads", "ListMultipartUploads"},
	{"GET", "bucket", "location", "GetBucketLocation"},
	{"HEAD", "bucket", "", "HeadBucket"},
	{"POST", "bucket", "delete", "DeleteObjects"},
	{"GET", "object", "tagging", "GetObjectTagging"},
	{"GET", "object", "uploadId", "ListParts"},
	{"GET", "object", "", "GetObject"},
	{"HEAD", "object", "", "HeadObject"},
	{"PUT", "object", "tagging", "PutObjectTagging"},
	{"PUT", "object", "uploadId", "UploadPart"},
	{"PUT", "object", "", "PutObject"},
	{"POST", "object", "uploads", "CreateMultipartUpload"},
	{"POST", "object", "uploadId", "CompleteMultipartUpload"},
	{"DELETE", "object", "uploadId", "AbortMultipartUpload"},
	{"DELETE", "object", "", "DeleteObject"},
}
