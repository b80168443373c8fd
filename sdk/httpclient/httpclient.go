// Package httpclient holds what plugins that speak HTTP have in common: the option
// ca-file, and the class of a request that gets no answer.
package httpclient

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"

	"github.com/bucketline/bucketline/sdk"
	"github.com/bucketline/bucketline/sdk/option"
)

// keptConnections is above the number of calls that the host makes to a service at once.
const keptConnections = 64

// Roots gives the system's authorities and those in the option ca-file. Without a
// file it gives nil, which stands for the system's in a [tls.Config].
func Roots(caFile option.File) (*x509.CertPool, error) {
	if caFile == "" {
		return nil, nil
	}
	pem, err := os.ReadFile(string(caFile))
	if err != nil {
		return nil, option.Errorf("ca-file", "%v", err)
	}
	roots, err := x509.SystemCertPool()
	if err != nil {
		roots = x509.NewCertPool()
	}
	if !roots.AppendCertsFromPEM(pem) {
		return nil, option.Errorf("ca-file", "%s holds no PEM certificate", caFile)
	}
	return roots, nil
}

// Transport trusts [Roots], and keeps a connection for each of the host's calls.
func Transport(caFile option.File) (*http.Transport, error) {
	roots, err := Roots(caFile)
	if err != nil {
		return nil, err
	}
	transport := http.DefaultTransport.(*http.Transport).Clone()
	transport.MaxIdleConnsPerHost, transport.TLSClientConfig = keptConnections, &tls.Config{RootCAs: roots}
	return transport, nil
}

// Unanswered explains the error of a request to server, as an [sdk.ErrConfig] or a
// passing fault. It leaves out the request's URL, which may hold a secret.
func Unanswered(server string, err error) error {
	if request, ok := errors.AsType[*url.Error](err); ok {
		err = request.Err
	}
	certificate, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	switch {
	case untrusted:
		return sdk.ErrConfig.Errorf("the certificate of %s is not trusted (%v); a private authority goes in ca-file", server, certificate.Err)
	case errors.Is(err, http.ErrSchemeMismatch):
		return sdk.ErrConfig.Errorf("%s does not speak TLS; write the url with http://", server)
	}
	return fmt.Errorf("no answer from %s: %w", server, err)
}
