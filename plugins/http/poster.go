package http

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"

	"github.com/bucketline/bucketline/sdk"
	"github.com/bucketline/bucketline/sdk/httpclient"
	"github.com/bucketline/bucketline/sdk/option"
)

const (
	maxRedirects = 5
	// maxReplyBytes is how much of a reply is read in order to keep its connection.
	maxReplyBytes = 64 << 10
)

type poster struct {
	config Config
	origin string
	client *http.Client
}

// Placeholders implements [sdk.Templater]: the URL's, and then those of each header.
func (p *poster) Placeholders() []string {
	all := p.config.URL.Placeholders()
	for _, h := range p.config.Headers {
		all = append(all, h.Value.Placeholders()...)
	}
	return all
}

// maxHeld is more than any ordinary batch of events. A binary copy can have any size.
const maxHeld = 10 << 20

// Write implements [sdk.Writer]. It sends nothing until it has the whole body, or
// maxHeld bytes of it. A larger one goes in chunks, and cannot follow a redirect.
func (p *poster) Write(ctx context.Context, target sdk.Target, body io.Reader) error {
	data, err := io.ReadAll(io.LimitReader(body, maxHeld))
	if err != nil {
		return err
	}
	request, err := p.request(ctx, target, data)
	if err != nil {
		return err
	}
	if len(data) == maxHeld {
		request.Body, request.ContentLength, request.GetBody = io.NopCloser(io.MultiReader(request.Body, body)), -1, nil
	}
	reply, err := p.client.Do(request)
	if err != nil {
		return httpclient.Unanswered(p.origin, err)
	}
	defer reply.Body.Close()
	_, _ = io.CopyN(io.Discard, reply.Body, maxReplyBytes) // The status alone gives the outcome.
	return p.outcome(reply)
}

func (p *poster) request(ctx context.Context, target sdk.Target, data []byte) (*http.Request, error) {
	values := target.Values
	fill := func(text option.Text, escape func(string) string) string {
		own := text.Placeholders()
		for i := range own {
			own[i] = escape(values[i])
		}
		values = values[len(own):]
		return text.Fill(own)
	}
	request, err := http.NewRequestWithContext(ctx, p.config.Method, fill(p.config.URL, escapeForURL), bytes.NewReader(data))
	if err != nil {
		return nil, sdk.ErrData.Errorf("the events' values make no valid URL at %s", p.origin)
	}
	request.Header.Set("User-Agent", "bucketline")
	request.Header.Set("Content-Type", cmp.Or(target.ContentType, "application/octet-stream"))
	if target.ContentEncoding != "" {
		request.Header.Set("Content-Encoding", target.ContentEncoding)
	}
	for _, h := range p.config.Headers {
		request.Header.Set(h.Key, strings.TrimSpace(fill(h.Value, escapeForHeader)))
	}
	request.Host = cmp.Or(request.Header.Get("Host"), request.Host)
	return request, nil
}

// escapeForURL keeps a value within its own segment of the path, or parameter of the query.
func escapeForURL(value string) string {
	if value == "." || value == ".." {
		// Servers take %2E for a dot too, so once is not enough.
		value = strings.ReplaceAll(value, ".", "%2E")
	}
	return strings.ReplaceAll(url.QueryEscape(value), "+", "%20")
}

// escapeForHeader keeps a value on its own line.
func escapeForHeader(value string) string {
	var escaped []byte
	for _, b := range []byte(value) {
		if b < ' ' || b == 0x7F {
			escaped = fmt.Appendf(escaped, "%%%02X", b)
		} else {
			escaped = append(escaped, b)
		}
	}
	return string(escaped)
}

// followWithinOrigin follows only the redirects that keep the body, and keep the headers at home.
func followWithinOrigin(next *http.Request, earlier []*http.Request) error {
	status, home := next.Response.StatusCode, earlier[0].URL
	keepsBody := status == http.StatusTemporaryRedirect || status == http.StatusPermanentRedirect
	if !keepsBody || next.URL.Scheme != home.Scheme || next.URL.Host != home.Host || len(earlier) > maxRedirects {
		return http.ErrUseLastResponse
	}
	return nil
}

// outcome gives a status its class. It leaves out the reply's body, which may quote events.
func (p *poster) outcome(reply *http.Response) error {
	status := reply.StatusCode
	answered := strings.TrimSpace(fmt.Sprintf("%s answered %d %s", p.origin, status, http.StatusText(status)))
	switch status {
	case http.StatusRequestTimeout, http.StatusConflict, http.StatusLocked, http.StatusTooEarly, http.StatusTooManyRequests:
		return errors.New(answered)
	case http.StatusBadRequest, http.StatusUnprocessableEntity, http.StatusRequestURITooLong, http.StatusRequestHeaderFieldsTooLarge:
		return sdk.ErrData.Errorf("%s", answered)
	case http.StatusRequestEntityTooLarge:
		return sdk.ErrData.Errorf("%s; send fewer events at once, with batch.fixed-size", answered)
	case http.StatusForbidden:
		return sdk.ErrDenied.Errorf("%s", answered)
	}
	switch {
	case status/100 == 2:
		return nil
	case status/100 == 3:
		return sdk.ErrConfig.Errorf("%s, a redirect that would drop the events or take the headers elsewhere; give the final address as url", answered)
	case status/100 == 5 && status != http.StatusNotImplemented:
		return errors.New(answered)
	}
	return sdk.ErrConfig.Errorf("%s; check the url, the method and the headers", answered)
}
