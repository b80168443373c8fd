package batch

import (
	"slices"

	"github.com/bucketline/bucketline/host/encode"
	"github.com/bucketline/bucketline/host/event"
	"github.com/bucketline/bucketline/sdk/option"
)

// Options are the host's options of an output.
type Options struct {
	ObjectName     *ObjectName      `json:"object-name" doc:"The name in each key. Events with different names go to different objects."`
	GlobalPrefix   string           `json:"global-prefix" doc:"A template to put before every key."`
	PartitionBy    string           `json:"partition-by" enum:"year,month,day,hour,minute" doc:"Add folders such as year=2026/month=12/day=01, in UTC, down to this unit."`
	TimestampField *event.Path      `json:"timestamp-field" doc:"The field with the event's time, for partitions and times in templates. Without it, the time of the run is used."`
	GUIDPrefix     string           `json:"guid-prefix" default:"/" doc:"A template to put before the GUID."`
	GUIDSuffix     *string          `json:"guid-suffix" doc:"A template to put after the GUID. The default is the format's ending, such as .jsonl.gz."`
	DisableGUID    bool             `json:"disable-object-name-guid" doc:"Use the name as it is, without a GUID and its prefix and suffix."`
	Overwrite      bool             `json:"overwrite" doc:"Replace an object that already has the key."`
	Mode           string           `json:"mode" default:"put" enum:"put,delete" doc:"Whether to write objects, or to delete the ones that the events name."`
	InputField     *event.Path      `json:"input-field" doc:"Write this field's value in place of the event: a string unquoted, anything else as JSON."`
	Framing        string           `json:"framing" default:"newline" enum:"newline,length,none" doc:"What separates events: a newline after each, its length in ten digits before each, or nothing."`
	MaxObjectSize  int64            `json:"max-object-size" default:"100" min:"1" max:"5243000" doc:"The most MB of events in one object, before compression."`
	Batch          Batching         `json:"batch" doc:"Where an object or a request ends, and what surrounds its events."`
	Preprocessors  []encode.Options `json:"preprocessors" doc:"Formats and compressions to apply, in order."`
	TrackSchema    bool             `json:"track-schema" doc:"Keep the fields and types seen so far, and number their versions."`
	RateLimit      float64          `json:"rate-limit" min:"0" doc:"The most events a second, on each worker. 0 means no limit."`
}

// ObjectName says where an event's name comes from. It has one of its fields.
type ObjectName struct {
	Name  *string     `json:"name" doc:"A template."`
	Field *event.Path `json:"field" doc:"The field that holds the name."`
}

// Batching says which events share a body.
type Batching struct {
	Mode           string           `json:"mode" enum:"fixed,document" doc:"End a batch after fixed-size events, or at the end of each input object."`
	FixedSize      int              `json:"fixed-size" min:"1" doc:"The most events in a batch."`
	Timeout        *option.Duration `json:"timeout" doc:"End a batch this long after its first event. The default is 100ms for outputs that stream, and none for stores and for documents."`
	Header         *event.Template  `json:"header" doc:"A template to write before a batch's events."`
	Footer         *event.Template  `json:"footer" doc:"A template to write after a batch's events."`
	WrapAsJSON     bool             `json:"wrap-as-json" doc:"Write a batch's events as one JSON array, between the header and the footer."`
	DocumentMarker bool             `json:"use-document-marker" doc:"Record in each object's metadata which input it came from, and whether it is the last piece."`
}

// The values of enumerated options that the code tells apart.
const (
	modeDelete     = "delete"
	framingNewline = "newline"
	framingLength  = "length"
	framingNone    = "none"
	batchFixed     = "fixed"
	batchDocument  = "document"
)

// A topic is a set of options that make sense, or do not, together.
type topic int

const (
	keys topic = iota
	literalKeys
	bodies
	framing
	cutting
	values
	timing
)

// checkTopics refuses the first option of these topics that the job has set.
func (o *Options) checkTopics(why string, topics ...topic) error {
	for _, use := range []struct {
		name  string
		topic topic
		set   bool
	}{
		{"object-name", keys, o.ObjectName != nil},
		{"global-prefix", keys, o.GlobalPrefix != ""},
		{"partition-by", keys, o.PartitionBy != ""},
		{"disable-object-name-guid", keys, o.DisableGUID},
		{"mode", keys, o.Mode == modeDelete},
		{"guid-prefix", literalKeys, o.GUIDPrefix != "/"},
		{"guid-suffix", literalKeys, o.GUIDSuffix != nil},
		{"overwrite", literalKeys, o.Overwrite},
		{"batch.use-document-marker", literalKeys, o.Batch.DocumentMarker},
		{"preprocessors", bodies, slices.ContainsFunc(o.Preprocessors, func(p encode.Options) bool { return p.Base64 == nil })},
		{"framing", framing, o.Framing == framingLength},
		{"batch.header", framing, o.Batch.Header != nil},
		{"batch.footer", framing, o.Batch.Footer != nil},
		{"batch.wrap-as-json", framing, o.Batch.WrapAsJSON},
		{"batch.fixed-size", cutting, o.Batch.FixedSize > 0},
		{"batch.timeout", cutting, o.Batch.Timeout != nil},
		{"input-field", values, o.InputField != nil},
		{"preprocessors", values, slices.ContainsFunc(o.Preprocessors, func(p encode.Options) bool { return p.Base64 != nil })},
		{"track-schema", values, o.TrackSchema},
		{"timestamp-field", timing, o.TimestampField != nil},
	} {
		if use.set && slices.Contains(topics, use.topic) {
			return option.Errorf(use.name, "%s does not apply: %s", use.name, why)
		}
	}
	return nil
}

// check refuses options that contradict the sink or each other.
func (o *Options) check(sink Sink, chain *encode.Chain) error {
	deletes := o.Mode == modeDelete
	for _, rule := range []struct {
		applies bool
		why     string
		topics  []topic
	}{
		{sink.Kind != Objects, "this output has no named objects", []topic{keys, literalKeys}},
		{sink.Kind == Events, "this output takes separate events", []topic{bodies, framing}},
		{chain.Parquet() != nil, "Parquet has a layout of its own", []topic{framing}},
		{deletes, "mode: delete writes nothing", []topic{literalKeys, bodies, framing, values}},
		{sink.Binary, "payload-mode: binary copies whole objects, with no events", []topic{framing, cutting, values, timing}},
	} {
		if rule.applies {
			if err := o.checkTopics(rule.why, rule.topics...); err != nil {
				return err
			}
		}
	}

	name, batch := o.ObjectName, o.Batch
	const manyFields = "[*] names no single field"
	many := func(field *event.Path) bool { return field != nil && field.HasWildcard() }
	for _, rule := range []struct {
		broken        bool
		path, message string
	}{
		{sink.Binary && sink.Kind == Events, "", "this output takes events, and payload-mode: binary gives none"},
		{sink.Binary && deletes, "mode", "mode: delete takes its names from events, and payload-mode: binary gives none; use the input's mode: list-objects"},
		{name != nil && (name.Name == nil) == (name.Field == nil), "object-name", "object-name takes either name or field"},
		{name != nil && many(name.Field), "object-name.field", manyFields},
		{many(o.TimestampField), "timestamp-field", manyFields},
		{many(o.InputField), "input-field", manyFields},
		{name == nil && deletes, "mode", "mode: delete needs an object-name"},
		{name == nil && o.DisableGUID && !sink.Binary, "disable-object-name-guid", "a key without a GUID needs an object-name"},
		{batch.Mode == batchFixed && batch.FixedSize == 0, "batch.mode", "mode: fixed needs a fixed-size"},
		{batch.Mode == batchDocument && batch.FixedSize > 0, "batch.fixed-size", "fixed-size needs mode: fixed"},
		{batch.WrapAsJSON && o.Framing == framingLength, "framing", "framing: length cannot go with wrap-as-json"},
		{chain.Parquet() != nil && sink.Kind != Objects, "preprocessors.0", "Parquet files need an output with named objects"},
		{chain.Parquet() != nil && sink.Binary, "preprocessors.0", "Parquet is made of events, and payload-mode: binary gives none"},
		{chain.Parquet() != nil && o.Framing == framingNone, "framing", "framing does not apply: Parquet has a layout of its own"},
		{chain.Base64() && o.Framing == framingLength, "framing", "framing: length cannot go with base64, which writes values unframed"},
		{chain.Base64() && batch.WrapAsJSON, "batch.wrap-as-json", "wrap-as-json cannot go with base64, which writes values unframed"},
	} {
		if rule.broken {
			return option.Errorf(rule.path, "%s", rule.message)
		}
	}
	return nil
}
