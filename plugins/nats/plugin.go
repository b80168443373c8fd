// Package nats publishes events to NATS JetStream, one message an event, and waits
// for each to be acknowledged.
package nats

import (
	"context"

	"github.com/bucketline/bucketline/sdk"
	"github.com/bucketline/bucketline/sdk/option"
)

// Plugin describes the nats output.
func Plugin() sdk.Plugin {
	return sdk.Plugin{
		Name:    "nats",
		Summary: "Messages on a NATS JetStream subject.",
		Output:  sdk.EventOutput(open),
	}
}

// Config holds the options of the output. The files that hold secrets stay on the
// worker, so that they are never stored with the job.
type Config struct {
	Subject   option.Text   `json:"subject" required:"true" doc:"The subject, which a stream must take. It may hold placeholders, as in logs.${app}."`
	URL       string        `json:"url" doc:"The server, or several with commas between them. The default is the one that Bucketline itself uses."`
	User      string        `json:"user" doc:"The user's name."`
	Password  option.Secret `json:"password" doc:"The user's password."`
	Token     option.Secret `json:"token" doc:"An authentication token."`
	CredsFile option.Path   `json:"creds-file" doc:"A .creds file on the worker."`
	NKeyFile  option.Path   `json:"nkey-file" doc:"A file on the worker with an NKey seed."`
	CAFile    option.File   `json:"ca-file" doc:"PEM certificates to trust in place of the system's."`
	CertFile  option.Path   `json:"cert-file" doc:"A TLS client certificate on the worker."`
	KeyFile   option.Path   `json:"key-file" doc:"The private key of cert-file, on the worker."`
}

func open(_ context.Context, c Config) (*publisher, error) {
	switch {
	case c.Password != "" && c.User == "":
		return nil, option.Errorf("password", "password needs user")
	case (c.CertFile == "") != (c.KeyFile == ""):
		return nil, option.Errorf("", "cert-file and key-file go together")
	}
	subject, err := newSubject(c.Subject)
	if err != nil {
		return nil, err
	}
	return &publisher{config: c, subject: subject}, nil
}
