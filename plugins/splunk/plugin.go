// Package splunk sends events to Splunk's HTTP Event Collector (HEC).
package splunk

import (
	"context"

	"github.com/bucketline/bucketline/sdk"
	"github.com/bucketline/bucketline/sdk/option"
)

// Plugin describes the splunk-hec output.
func Plugin() sdk.Plugin {
	return sdk.Plugin{
		Name:    "splunk-hec",
		Summary: "Events for Splunk's HTTP Event Collector.",
		Output:  sdk.EventOutput(open),
	}
}

// Config holds the options of the output.
type Config struct {
	URL        string        `json:"url" required:"true" doc:"The collector, such as https://splunk:8088. The path /services/collector/event is added if it is missing."`
	Token      option.Secret `json:"token" required:"true" doc:"The collector's token."`
	Index      option.Text   `json:"index" doc:"The index. Like the next three it may hold placeholders, and left out or empty it is the token's default."`
	Source     option.Text   `json:"source" doc:"The events' source."`
	Sourcetype option.Text   `json:"sourcetype" doc:"The events' source type."`
	Host       option.Text   `json:"host" doc:"The events' host."`
	TimeField  string        `json:"time-field" doc:"The field with the event's time: RFC 3339, or epoch seconds, milliseconds, microseconds or nanoseconds. Splunk stamps an event that lacks it."`
	Compress   bool          `json:"compress" default:"true" doc:"Compress requests with gzip."`
	CAFile     option.File   `json:"ca-file" doc:"PEM certificates to trust beside the system's."`
}

func open(_ context.Context, c Config) (*sender, error) {
	envelope, err := newEnvelope(c)
	if err != nil {
		return nil, err
	}
	collector, err := newCollector(c)
	if err != nil {
		return nil, err
	}
	return &sender{envelope, collector}, nil
}
