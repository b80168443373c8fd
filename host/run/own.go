package run

import (
	"strings"

	"github.com/bucketline/bucketline/host/worker"
	"github.com/bucketline/bucketline/sdk"
)

// An ownOutput is an output in the store that the job reads, or in a folder above or below it.
type ownOutput struct {
	*worker.Output
	sourceURL string
}

func overlapOf(source sdk.Location, output *worker.Output) (ownOutput, bool) {
	sink := output.Sink.Location
	nested := strings.HasPrefix(source.URL, sink.URL) || strings.HasPrefix(sink.URL, source.URL)
	return ownOutput{Output: output, sourceURL: source.URL}, nested && source.Server == sink.Server
}

func (o ownOutput) owns(sourceKey string) bool {
	key, inside := strings.CutPrefix(o.sourceURL+sourceKey, o.Sink.Location.URL)
	return inside && o.Layout.Owns(key)
}

// prefix is the start of the output's keys as the source sees them. It is not
// inside when the two have no key in common.
func (o ownOutput) prefix() (prefix string, inside bool) {
	start := o.Sink.Location.URL + o.Layout.Prefix()
	if prefix, inside = strings.CutPrefix(start, o.sourceURL); inside {
		return prefix, true
	}
	return "", strings.HasPrefix(o.sourceURL, start)
}
