// Package batch decides which events go into which object or request, and under
// which key.
//
// A [Layout] is an output's options, checked. Its [Router] values name and frame
// events on all cores, and one [Writer] a task cuts the result into bodies, encodes
// them and hands them to a [Destination].
package batch

import (
	"math"
	"slices"
	"time"

	"golang.org/x/time/rate"

	"github.com/bucketline/bucketline/host/encode"
	"github.com/bucketline/bucketline/host/event"
	"github.com/bucketline/bucketline/sdk/option"
)

const (
	megabyte = 1_000_000
	// requestSize is the most bytes of events in a request to a service, and
	// batchedRequestSize the most when the job says where its batches end.
	requestSize        = megabyte
	batchedRequestSize = 8 * megabyte
	// messageOverhead is counted for each separate event, so that tiny ones
	// cannot make a request of a million.
	messageOverhead = 64
	requestTimeout  = 100 * time.Millisecond
	deletesAtOnce   = 1000
)

// A Layout is an output's options, checked. It is safe for concurrent use.
type Layout struct {
	options Options
	sink    Sink
	chain   *encode.Chain
	format  encode.Format
	frame   frame
	// payload is the field that is written in place of the event, if any is.
	payload *event.Path
	key     keyTemplate
	values  []event.Template
	// perEvent says that two events of one input may have different addresses.
	perEvent bool
	// period, unless it is 0, is the seconds for which the events of one input have one address.
	period  int64
	cuts    cuts
	limiter *rate.Limiter
}

// cuts says where a batch ends.
type cuts struct {
	size    int64
	events  int
	timeout time.Duration
}

// New checks the options against each other and against the sink.
func New(options Options, sink Sink) (*Layout, error) {
	chain, err := encode.New(options.Preprocessors)
	if err != nil {
		return nil, option.Under("preprocessors", err)
	}
	if err := options.check(sink, chain); err != nil {
		return nil, err
	}
	l := &Layout{options: options, sink: sink, chain: chain, payload: options.InputField}
	if chain.Base64() && l.payload == nil {
		raw := event.Field("_raw") // Where the input's base64 puts an object.
		l.payload = &raw
	}
	if l.frame, err = l.newFrame(); err != nil {
		return nil, err
	}
	l.format = chain.Sent(l.plainFormat())
	if sink.Kind == Objects {
		l.format = chain.Stored(l.plainFormat())
		if l.key, err = l.newKeyTemplate(); err != nil {
			return nil, err
		}
	}
	if err := l.parseValues(); err != nil {
		return nil, err
	}
	l.cuts, l.period = l.newCuts(), l.newPeriod()
	if options.RateLimit > 0 {
		// A twentieth of a second's events pass at a time.
		l.limiter = rate.NewLimiter(rate.Limit(options.RateLimit), int(min(max(options.RateLimit/20, 1), math.MaxInt32)))
	}
	return l, nil
}

// parseTemplate parses text, and refuses what this output cannot fill.
func (l *Layout) parseTemplate(path, text string) (event.Template, error) {
	template, err := event.ParseTemplate(text)
	if err != nil {
		return template, option.Errorf(path, "%v", err)
	}
	return template, l.checkUses(path, template.Uses())
}

func (l *Layout) checkUses(path string, uses event.Uses) error {
	switch {
	case uses.Fields && l.sink.Binary:
		return option.Errorf(path, "payload-mode: binary has no events to take a field from; ${object|name} is the source's key")
	case uses.Schema && !l.options.TrackSchema:
		return option.Errorf(path, "${stat|__SCHEMA_NUMBER} needs track-schema: true")
	}
	return nil
}

func (l *Layout) parseValues() error {
	for _, placeholder := range l.sink.Placeholders {
		value, err := l.parseTemplate("", placeholder)
		if err != nil {
			return err
		}
		if uses := value.Uses(); uses.Batch || uses.Schema {
			return option.Errorf("", "%s works in an object's key, a header and a footer, but not in a plugin's options", placeholder)
		}
		l.values = append(l.values, value)
		l.perEvent = l.perEvent || value.Uses().Fields
	}
	return nil
}

func (l *Layout) newPeriod() (seconds int64) {
	usesTime := func(t event.Template) bool { return t.Uses().Time }
	if l.options.TimestampField == nil || l.perEvent || slices.ContainsFunc(l.values, usesTime) {
		return 0
	}
	for _, part := range l.key.parts {
		if part.kind == placeholderPart && usesTime(part.template) {
			return 0
		}
		if part.kind == partitionPart {
			seconds = partitionUnits[part.depth-1].steady
		}
	}
	return seconds
}

func (l *Layout) newCuts() cuts {
	batch := l.options.Batch
	c := cuts{size: l.ObjectSize(), events: math.MaxInt}
	if batch.FixedSize > 0 {
		c.events = batch.FixedSize
	}
	if batch.Timeout != nil {
		c.timeout = time.Duration(*batch.Timeout)
	} else if l.sink.Kind != Objects && !l.Document() {
		c.timeout = requestTimeout
	}
	switch {
	case l.Deletes():
		c.events = min(c.events, deletesAtOnce)
	case l.sink.Kind == Events:
		c.size = requestSize
	case l.sink.Kind == Stream && (batch.FixedSize > 0 || l.Document()):
		c.size = min(c.size, batchedRequestSize)
	case l.sink.Kind == Stream:
		c.size = requestSize
	case l.Literal() && batch.Mode == batchDocument:
		c.size, c.timeout = math.MaxInt64, 0
	}
	return c
}

// Deletes reports whether the output deletes objects in place of writing them.
func (l *Layout) Deletes() bool { return l.options.Mode == modeDelete }

// Literal reports whether the output writes keys that have no GUID.
func (l *Layout) Literal() bool { return l.writesObjects() && !l.key.unique }

func (l *Layout) writesObjects() bool { return l.sink.Kind == Objects && !l.Deletes() }

// Document reports whether the events of two inputs never share a body.
func (l *Layout) Document() bool {
	return l.sink.Binary || l.options.Batch.Mode == batchDocument || l.options.Batch.DocumentMarker
}

// ObjectSize returns the bytes of events at which an object is full.
func (l *Layout) ObjectSize() int64 { return l.options.MaxObjectSize * megabyte }

// Scatters reports whether the events of one input may go to objects of many names.
func (l *Layout) Scatters() bool {
	return l.writesObjects() && !l.Document() && (l.perEvent || l.options.TimestampField != nil)
}
