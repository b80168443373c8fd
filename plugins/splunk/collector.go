package splunk

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"
	"unicode"

	"github.com/google/uuid"
	"github.com/klauspost/compress/gzip"

	"github.com/bucketline/bucketline/sdk"
	"github.com/bucketline/bucketline/sdk/httpclient"
	"github.com/bucketline/bucketline/sdk/option"
)

const (
	collectorPath = "/services/collector"
	maxReplyBytes = 1 << 20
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
	transport, err := httpclient.Transport(c.CAFile)
	if err != nil {
		return nil, err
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
		return reply{}, httpclient.Unanswered(c.String(), err)
	}
	defer response.Body.Close()
	text, err := io.ReadAll(io.LimitReader(response.Body, maxReplyBytes))
	if err != nil {
		return reply{}, httpclient.Unanswered(c.String(), err)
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
