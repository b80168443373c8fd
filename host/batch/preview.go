package batch

import (
	"strings"

	"github.com/bucketline/bucketline/host/event"
)

// A Preview is where something would be written.
type Preview struct {
	// Key has {guid}, {batch} and {schema} for what only a run can fill in. It is
	// empty for a sink that takes no objects.
	Key string
	// Values holds the value of each of the sink's placeholders.
	Values map[string]string
}

var unfilled = strings.NewReplacer(guidMark, "{guid}", batchMark, "{batch}", schemaMark, "{schema}")

// Preview tells where the event that was last routed goes.
func (r *Router) Preview() Preview {
	preview := Preview{Key: unfilled.Replace(string(r.address.draftKey())), Values: map[string]string{}}
	for i, value := range r.address.values() {
		preview.Values[r.layout.sink.Placeholders[i]] = value
	}
	return preview
}

// PreviewCopy tells where [Writer.Copy] would put an object.
func (r *Router) PreviewCopy(origin *event.Origin) (Preview, error) {
	if err := r.locate(nil, origin); err != nil {
		return Preview{}, err
	}
	return r.Preview(), nil
}
