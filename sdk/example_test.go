package sdk_test

import (
	"context"
	"fmt"
	"io"
	"strings"

	"github.com/bucketline/bucketline/sdk"
)

// Greetings is a config struct, and here also the source that it opens.
type Greetings struct {
	Name string `json:"name" default:"world" doc:"Whom to greet."`
}

func (g Greetings) text() string { return fmt.Sprintf("{\"hello\":%q}\n", g.Name) }

func (g Greetings) List(_ context.Context, query sdk.Query, page func([]sdk.Object) error) error {
	return page(query.Select([]sdk.Object{{Key: "hello.json", Size: int64(len(g.text())), ETag: g.Name}}))
}

func (g Greetings) Read(_ context.Context, object sdk.Object, offset int64) (io.ReadCloser, error) {
	if object.Key != "hello.json" || object.ETag != g.Name {
		return nil, sdk.ErrGone.Errorf("%s is not what it was", object.Key)
	}
	return io.NopCloser(strings.NewReader(g.text()[offset:])), nil
}

// A whole source. Its main function would end with sdk.Serve(plugin).
func Example() {
	plugin := sdk.Plugin{
		Name:    "greetings",
		Summary: "One greeting.",
		Input:   sdk.SourceInput(func(_ context.Context, g Greetings) (Greetings, error) { return g, nil }),
	}
	fmt.Printf("%s\n", plugin.Describe().Source.Schema)
	// Output:
	// {"type":"object","properties":{"name":{"type":"string","description":"Whom to greet.","default":"world"}},"additionalProperties":false}
}
