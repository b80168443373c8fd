// Package http posts bodies of framed events to a URL.
package http

import (
	"context"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"golang.org/x/net/http/httpguts"

	"github.com/bucketline/bucketline/sdk"
	"github.com/bucketline/bucketline/sdk/httpclient"
	"github.com/bucketline/bucketline/sdk/option"
)

// Plugin describes the http output.
func Plugin() sdk.Plugin {
	return sdk.Plugin{
		Name:    "http",
		Summary: "Batches of events posted to a URL.",
		Output:  sdk.StreamOutput(open),
	}
}

// Config holds the options of the output.
type Config struct {
	URL     option.Text                 `json:"url" required:"true" doc:"Where to send each batch. Its path and query may hold placeholders."`
	Method  string                      `json:"method" default:"POST" enum:"POST,PUT,PATCH" doc:"The request's method."`
	Headers option.Ordered[option.Text] `json:"headers" doc:"Headers for each request. Their values may hold secrets and placeholders."`
	CAFile  option.File                 `json:"ca-file" doc:"PEM certificates to trust beside the system's."`
}

func open(_ context.Context, c Config) (*poster, error) {
	origin, err := originOf(c.URL)
	if err != nil {
		return nil, err
	}
	for _, h := range c.Headers {
		if err := checkHeader(h.Key, h.Value); err != nil {
			return nil, err
		}
	}
	transport, err := httpclient.Transport(c.CAFile)
	if err != nil {
		return nil, err
	}
	return &poster{c, origin, &http.Client{Transport: transport, CheckRedirect: followWithinOrigin}}, nil
}

// sample fills every placeholder with one value.
func sample(text option.Text, value string) string {
	return text.Fill(slices.Repeat([]string{value}, len(text.Placeholders())))
}

// originOf gives a URL's scheme and host. Errors show no more of it, since the rest may be a secret.
func originOf(text option.Text) (string, error) {
	u, err := url.Parse(sample(text, "1"))
	if err != nil || u.Hostname() == "" || u.Scheme != "http" && u.Scheme != "https" {
		return "", option.Errorf("url", "url must look like https://host/path")
	}
	if _, start, _ := strings.Cut(text[0].Literal, "://"); len(text.Placeholders()) > 0 && !strings.ContainsAny(start, "/?") {
		return "", option.Errorf("url", "an event cannot choose the server; placeholders go in the path or the query")
	}
	return u.Scheme + "://" + u.Host, nil
}

func checkHeader(name string, value option.Text) error {
	switch canonical := http.CanonicalHeaderKey(name); {
	case !httpguts.ValidHeaderFieldName(name):
		return option.Errorf("headers", "%q cannot be the name of a header", name)
	case !httpguts.ValidHeaderFieldValue(strings.TrimSpace(sample(value, "1"))):
		return option.Errorf("headers", "the value of %s holds a line break or another control character", name)
	case canonical == "Content-Length", canonical == "Transfer-Encoding":
		return option.Errorf("headers", "%s follows from the body, and cannot be set", name)
	case canonical == "Host" && len(value.Placeholders()) > 0:
		return option.Errorf("headers", "an event cannot choose the Host")
	}
	return nil
}
