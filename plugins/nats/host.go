package nats

import (
	"cmp"
	"errors"
	"os"
	"path/filepath"

	"github.com/bucketline/bucketline/sdk"
	"github.com/bucketline/bucketline/sdk/option"
)

// onHostServer fills in a config that has no url from the host's flags, which it
// passes on as variables. So the host's credentials never go to a server that a job names.
func (c Config) onHostServer() (_ Config, embedded bool, err error) {
	if c.URL = os.Getenv("BUCKETLINE_NATS"); c.URL == "" {
		c.URL, err = embeddedURL()
		return c, true, err
	}
	file := func(flag string) option.Path { return option.Path(os.Getenv("BUCKETLINE_NATS_" + flag)) }
	c.CAFile = cmp.Or(c.CAFile, option.File(file("TLS_CA")))
	if c.CertFile == "" {
		c.CertFile, c.KeyFile = file("TLS_CERT"), file("TLS_KEY")
	}
	if c.User == "" && c.Token == "" && c.CredsFile == "" && c.NKeyFile == "" {
		c.CredsFile, c.NKeyFile = file("CREDS"), file("NKEY")
	}
	return c, false, nil
}

// embeddedURL is read for each connection, since it changes when another process takes the server over.
func embeddedURL() (string, error) {
	state := os.Getenv("BUCKETLINE_STATE")
	if state == "" {
		return "", sdk.ErrConfig.Errorf("output nats has no server; give it a url")
	}
	url, err := os.ReadFile(filepath.Join(state, "nats", "url"))
	if err != nil || len(url) == 0 {
		return "", errors.New("output nats has no url, and the embedded server is not running")
	}
	return string(url), nil
}
