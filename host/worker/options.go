package worker

import (
	"github.com/bucketline/bucketline/host/event"
	"github.com/bucketline/bucketline/host/retry"
)

// InputOptions are the input options that say how objects are fetched, and what events learn of them.
type InputOptions struct {
	DataField          *event.Path `json:"data-field" doc:"Nest each event's payload under this field."`
	ObjectNameField    *event.Path `json:"object-name-field" doc:"Put the object's key in this field."`
	CreationTimeField  *event.Path `json:"creation-time-field" doc:"Put the object's creation time in this field. Stores such as S3 keep none, so it is the last-modified time."`
	LastModifiedField  *event.Path `json:"last-modified-field" doc:"Put the object's last-modified time in this field."`
	ContentLengthField *event.Path `json:"content-length-field" doc:"Put the object's stored size in this field."`
	ContentTypeField   *event.Path `json:"content-type-field" doc:"Put the object's content type in this field."`
	ETagField          *event.Path `json:"etag-field" doc:"Put the object's ETag in this field."`
	VersionIDField     *event.Path `json:"version-id-field" doc:"Put the object's version in this field."`
	TagsField          *event.Path `json:"tags-field" doc:"Put the object's tags in this field."`
	MetadataField      *event.Path `json:"metadata-field" doc:"Put the object's user metadata in this field."`

	Staging     bool          `json:"staging" doc:"Download to a temporary file first, so that a slow output holds no connection open."`
	Retry       retry.Options `json:"retry" doc:"What to do about a passing fault. A cut download resumes where it stopped."`
	Concurrency int           `json:"concurrency" default:"128" min:"1" max:"4096" doc:"The most downloads at once on one worker."`
}

// OutputOptions are the output options that say which events go there, and how hard to try.
type OutputOptions struct {
	Condition event.Condition `json:"condition" doc:"Only events for which this is true go to the output."`
	Retry     retry.Options   `json:"retry" doc:"What to do about a passing fault. When the retries run out, the work stays pending."`
}
