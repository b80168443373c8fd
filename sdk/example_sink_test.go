package sdk_test

import (
	"context"
	"fmt"

	"github.com/bucketline/bucketline/sdk"
	"github.com/bucketline/bucketline/sdk/option"
)

type PagerConfig struct {
	Token   option.Secret `json:"token" required:"true" doc:"The API token."`
	Longest int           `json:"longest" default:"160" min:"1" doc:"The most bytes in a page."`
}

type Pager struct{ PagerConfig }

func OpenPager(_ context.Context, c PagerConfig) (Pager, error) {
	if len(c.Token) < 8 {
		return Pager{}, option.Errorf("token", "a token has at least 8 characters")
	}
	return Pager{c}, nil
}

// Send refuses what can never be delivered. The host rejects those events, and goes on.
func (p Pager) Send(_ context.Context, events []sdk.Event) (refusals []sdk.Refusal, err error) {
	for i, event := range events {
		if len(event.Data) > p.Longest {
			refusals = append(refusals, sdk.Refusal{Index: i, Reason: "too long for a page"})
			continue
		}
		fmt.Printf("paged %s\n", event.Data)
	}
	return refusals, nil
}

// A sink for separate events.
func ExampleEventOutput() {
	plugin := sdk.Plugin{Name: "pager", Summary: "Events as pages.", Output: sdk.EventOutput(OpenPager)}
	fmt.Println(plugin.Describe().Sink.Kind)

	// What the host then does, through gRPC:
	pager, _ := OpenPager(context.Background(), PagerConfig{Token: "s3cr3t-t0ken", Longest: 16})
	fmt.Println(pager.Send(context.Background(), []sdk.Event{{Data: []byte(`{"disk":"full"}`)}, {Data: []byte(`{"disk":"nearly full"}`)}}))
	// Output:
	// events
	// paged {"disk":"full"}
	// [{1 too long for a page}] <nil>
}
