// Package trace_test tests "bucketline trace" through the built binary.
package trace_test

import (
	"encoding/json"
	"reflect"
	"strings"
	"testing"

	"github.com/bucketline/bucketline/host/trace"
	"github.com/bucketline/bucketline/internal/e2e"
)

// A scene is a job from one folder to another.
type scene struct {
	*e2e.Home
	t       *testing.T
	in, out e2e.Folder
}

func newScene(t *testing.T) scene {
	t.Parallel()
	return scene{e2e.NewHome(t), t, e2e.NewFolder(t), e2e.NewFolder(t)}
}

// job takes more options for the input, the actions, and more options for the output.
func (s scene) job(input, actions, output string) string {
	return s.Job("name: test\ninput: {file: {%s, %s}}\nactions: [%s]\noutput: {file: {%s, %s}}", s.in.Options(), input, actions, s.out.Options(), output)
}

// A report is a whole trace, sorted by kind.
type report struct {
	trace.Listing
	trace.Summary
	objects  []trace.Object
	samples  []trace.Sample
	failures []trace.Failure
}

func (s scene) trace(code int, args ...string) (r report) {
	s.t.Helper()
	for line := range strings.Lines(s.Run(append([]string{"trace", "--json"}, args...)...).Expect(code).Stdout) {
		var item trace.Item
		switch err := json.Unmarshal([]byte(line), &item); {
		case err != nil:
			s.t.Fatal(err)
		case item.Listing != nil:
			r.Listing = *item.Listing
		case item.Object != nil:
			r.objects = append(r.objects, *item.Object)
		case item.Sample != nil:
			r.samples = append(r.samples, *item.Sample)
		case item.Failure != nil:
			r.failures = append(r.failures, *item.Failure)
		default:
			r.Summary = *item.Summary
		}
	}
	return r
}

// ways gives each sample as "line 1: read changed written".
func (r report) ways() (ways []string) {
	for _, sample := range r.samples {
		way := sample.Position + ":"
		for _, step := range sample.Steps {
			way += " " + string(step.Effect)
		}
		ways = append(ways, way)
	}
	return ways
}

func (r report) skipped() map[string]int64 {
	skipped := map[string]int64{}
	for _, group := range r.Skipped {
		skipped[string(group.Reason)] = group.Count
	}
	return skipped
}

func last(sample trace.Sample) trace.Step { return sample.Steps[len(sample.Steps)-1] }

func expect[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Fatalf("%s:\n got %+v\nwant %+v", what, got, want)
	}
}
