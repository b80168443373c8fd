package splunk

import (
	"bytes"
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"os"
	"slices"
	"strings"
	"sync"
	"time"
	"unicode"

	"github.com/google/uuid"
	"github.com/klauspost/compress/gzip"

	"github.com/bucketline/bucketline/sdk"
	"github.com/bucketline/bucketline/sdk/option"
)

// The collector's status codes that need handling of their own.
const (
	codeSuccess          = 0
	codeInvalidFormat    = 6
	codeIncorrectIndex   = 7
	codeEventRequired    = 12
	codeEventBlank       = 13
	codeIndexedFields    = 15
	codeQueueNearlyFull  = 24
	codeAcksNearlyFull   = 25
	codeNotFromCollector = -1
)

const (
	collectorPath   = "/services/collector"
	keptConnections = 64
	maxReplyBytes   = 1 << 20
)

// A collector speaks the HTTP Event Collector's protocol.
type collector struct {
	base     *url.URL
	header   http.Header
	compress bool
	client   *http.Client
}

func newCollector(c Config) (*collector, error) {
	base, err := url.Parse(c.URL)
	if err != nil || base.Hostname() == "" || base.Scheme != "http" && base.Scheme != "https" {
		return nil, option.Errorf("url", "url must look like https://splunk:8088")
	}
	mount, endpoint, _ := strings.Cut(strings.TrimRight(base.Path, "/"), collectorPath)
	if !slices.Contains([]string{"", "/event", "/event/1.0"}, endpoint) {
		return nil, option.Errorf("url", "events go to %s/event, not %s; give the url without a path", collectorPath, endpoint)
	}
	base.Path, base.RawPath = mount+collectorPath, ""

	token := strings.TrimPrefix(strings.TrimSpace(string(c.Token)), "Splunk ")
	if strings.ContainsFunc(token, unicode.IsControl) {
		return nil, option.Errorf("token", "the token holds a line break or another control character")
	}
	transport := http.DefaultTransport.(*http.Transport).Clone()
	transport.MaxIdleConnsPerHost = keptConnections
	if c.CAFile != "" {
		if transport.TLSClientConfig, err = trusting(c.CAFile); err != nil {
			return nil, err
		}
	}
	// A load balancer's cookie leads the questions about a request to the indexer that took it.
	jar, err := cookiejar.New(nil)
	if err != nil {
		return nil, err
	}
	return &collector{
		base:     base,
		compress: c.Compress,
		header: http.Header{
			"Authorization":            {"Splunk " + token},
			"Content-Type":             {"application/json"},
			"User-Agent":               {"bucketline"},
			"X-Splunk-Request-Channel": {uuid.NewString()},
		},
		client: &http.Client{Transport: transport, Jar: jar, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }},
	}, nil
}

func trusting(caFile option.File) (*tls.Config, error) {
	pem, err := os.ReadFile(string(caFile))
	if err != nil {
		return nil, option.Errorf("ca-file", "%v", err)
	}
	roots, err := x509.SystemCertPool()
	if err != nil || !roots.AppendCertsFromPEM(pem) {
		return nil, option.Errorf("ca-file", "%s holds no PEM certificate", caFile)
	}
	return &tls.Config{RootCAs: roots}, nil
}

// A reply is the collector's answer to a request.
type reply struct {
	status int
	Code   int    `json:"code"`
	Text   string `json:"text"`
	// Invalid counts the events that were taken before the one that was not.
	Invalid *int `json:"invalid-event-number"`
	// AckID is set if the token asks for indexer acknowledgement.
	AckID *int64         `json:"ackId"`
	Acks  map[int64]bool `json:"acks"`
}

func (r reply) accepted() bool {
	return r.status == http.StatusOK && slices.Contains([]int{codeSuccess, codeQueueNearlyFull, codeAcksNearlyFull}, r.Code)
}

// blamesAnEvent reports whether the other events of the request could be taken.
func (r reply) blamesAnEvent() bool {
	return r.status == http.StatusRequestEntityTooLarge ||
		r.status == http.StatusBadRequest && slices.Contains([]int{codeInvalidFormat, codeEventRequired, codeEventBlank, codeIndexedFields}, r.Code)
}

func (r reply) String() string {
	if r.Code == codeNotFromCollector {
		return fmt.Sprintf("%d %s", r.status, http.StatusText(r.status))
	}
	return fmt.Sprintf("%q (code %d)", r.Text, r.Code)
}

var compressors = sync.Pool{New: func() any {
	w, _ := gzip.NewWriterLevel(nil, gzip.BestSpeed) // Only a bad level fails.
	return w
}}

// postEvents sends a copy of the events, since the transport may read on after an early reply.
func (c *collector) postEvents(ctx context.Context, events []byte) (reply, error) {
	if !c.compress {
		return c.post(ctx, "event", "", bytes.Clone(events))
	}
	var body bytes.Buffer
	w := compressors.Get().(*gzip.Writer)
	w.Reset(&body)
	_, err := w.Write(events)
	err = errors.Join(err, w.Close())
	compressors.Put(w)
	if err != nil {
		return reply{}, err
	}
	return c.post(ctx, "event", "gzip", body.Bytes())
}

func (c *collector) post(ctx context.Context, endpoint, encoding string, body []byte) (reply, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, c.base.JoinPath(endpoint).String(), bytes.NewReader(body))
	if err != nil {
		return reply{}, err
	}
	request.Header = c.header.Clone()
	if encoding != "" {
		request.Header.Set("Content-Encoding", encoding)
	}
	response, err := c.client.Do(request)
	if err != nil {
		return reply{}, c.unanswered(errors.Unwrap(err))
	}
	defer response.Body.Close()
	text, err := io.ReadAll(io.LimitReader(response.Body, maxReplyBytes))
	if err != nil {
		return reply{}, c.unanswered(err)
	}
	r := reply{status: response.StatusCode, Code: codeNotFromCollector}
	if json.Unmarshal(text, &r) != nil {
		r = reply{status: response.StatusCode, Code: codeNotFromCollector}
	}
	return r, nil
}

// awaitIndexing asks about requests until Splunk has indexed them all, or ctx ends.
func (c *collector) awaitIndexing(ctx context.Context, ids []int64) error {
	for pause := 20 * time.Millisecond; len(ids) > 0; pause = min(2*pause, time.Second) {
		select {
		case <-time.After(pause):
		case <-ctx.Done():
			return fmt.Errorf("%s took the events but did not acknowledge indexing them: %w", c, ctx.Err())
		}
		question, err := json.Marshal(map[string][]int64{"acks": ids})
		if err != nil {
			return err
		}
		r, err := c.post(ctx, "ack", "", question)
		if err != nil {
			return err
		}
		if r.Acks == nil {
			return fmt.Errorf("%s answered %s when asked whether it had indexed the events", c, r)
		}
		ids = slices.DeleteFunc(ids, func(id int64) bool { return r.Acks[id] })
	}
	return nil
}

func (c *collector) String() string { return "Splunk at " + c.base.Scheme + "://" + c.base.Host }

func (c *collector) unanswered(err error) error {
	certificate, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	switch {
	case untrusted:
		return sdk.ErrConfig.Errorf("the certificate of %s is not trusted (%v); a private authority goes in ca-file", c, certificate.Err)
	case errors.Is(err, http.ErrSchemeMismatch):
		return sdk.ErrConfig.Errorf("%s does not speak TLS; write the url with http://", c)
	}
	return fmt.Errorf("no answer from %s: %w", c, err)
}

// refused explains a reply that is about the whole request.
func (c *collector) refused(r reply) error {
	switch {
	case r.status >= 500, r.status == http.StatusTooManyRequests, r.status == http.StatusRequestTimeout:
		return fmt.Errorf("%s answered %s", c, r)
	case r.Code == codeNotFromCollector:
		return sdk.ErrConfig.Errorf("%s answered %s, not as an HTTP Event Collector does; check the url's scheme and port, which is usually 8088", c, r)
	case r.status == http.StatusUnauthorized, r.status == http.StatusForbidden:
		return sdk.ErrCredentials.Errorf("%s answered %s; check the token and the url", c, r)
	}
	return sdk.ErrConfig.Errorf("%s answered %s; check the token and the url", c, r)
}
