package worker

import (
	"context"
	"strconv"
	"strings"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/bucketline/bucketline/host/event"
	"github.com/bucketline/bucketline/host/retry"
	"github.com/bucketline/bucketline/sdk"
)

// facts gives the fields that the job wants each of an object's events to have.
func (in *Input) facts(ctx context.Context, object sdk.Object) ([]event.Fact, error) {
	if in.ContentTypeField != nil || in.VersionIDField != nil || in.TagsField != nil || in.MetadataField != nil {
		var err error
		if object, err = in.describe(ctx, object); err != nil {
			return nil, readFailure{err}
		}
	}

	var facts []event.Fact
	add := func(field *event.Path, value func() []byte) {
		if field != nil {
			facts = append(facts, event.Fact{Field: *field, JSON: value()})
		}
	}
	name := textOrNull(object.Key)
	size := func() []byte { return strconv.AppendInt(nil, object.Size, 10) }
	add(in.ObjectNameField, name)
	add(in.CreationTimeField, timeOrNull(object.Modified))
	add(in.LastModifiedField, timeOrNull(object.Modified))
	add(in.ContentLengthField, size)
	add(in.ContentTypeField, textOrNull(object.ContentType))
	add(in.ETagField, textOrNull(bare(object.ETag)))
	add(in.VersionIDField, textOrNull(object.Version))
	add(in.TagsField, pairs(object.Tags))
	add(in.MetadataField, pairs(object.Metadata))
	if in.ListOnly && facts == nil {
		add(new(event.Field("object_name")), name)
		add(new(event.Field("object_size")), size)
	}
	return facts, nil
}

// describe adds what a listing does not tell.
func (in *Input) describe(ctx context.Context, listed sdk.Object) (sdk.Object, error) {
	var full sdk.Object
	err := in.Policy.Do(ctx, func(ctx context.Context, _ *retry.Watchdog) (err error) {
		full, err = in.Source.Stat(ctx, sdk.StatQuery{Key: listed.Key, Version: listed.Version, Tags: in.TagsField != nil})
		return err
	})
	if err == nil && bare(full.ETag) != bare(listed.ETag) {
		err = sdk.ErrGone.Errorf("it has changed since it was listed")
	}
	listed.ContentType, listed.Version, listed.Tags, listed.Metadata = full.ContentType, full.Version, full.Tags, full.Metadata
	return listed, err
}

func bare(etag string) string { return strings.Trim(etag, `"`) }

func textOrNull(text string) func() []byte {
	return func() []byte {
		if text == "" {
			return []byte("null")
		}
		return event.AppendString(nil, []byte(text))
	}
}

func timeOrNull(t time.Time) func() []byte {
	if t.IsZero() {
		return textOrNull("")
	}
	return func() []byte { return textOrNull(t.UTC().Format(time.RFC3339Nano))() }
}

func pairs(m map[string]string) func() []byte {
	return func() []byte {
		text, _ := json.Marshal(m, json.Deterministic(true)) // Strings from the protocol are valid UTF-8.
		return text
	}
}
