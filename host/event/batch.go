package event

import (
	"strconv"
	"time"
)

// BatchSize is the amount of text at which a batch is full. It is small enough to
// stay in a core's cache and large enough to make handing it over cheap.
const BatchSize = 256 << 10

// A Batch is a run of one object's events, as JSON text that nothing has checked yet.
type Batch struct {
	Origin  *Origin
	Text    []byte
	Records []Record
	// Rejected holds the records that could not even be turned into JSON text.
	Rejected []Rejection
}

// A Record is Text[Start:End] of its batch. It should hold one JSON value, or
// several in a row.
type Record struct {
	Start, End int
	Position   Position
}

// A Position is a place in an object, after decompression.
type Position struct {
	// Line counts from 1. It is 0 where a format has no lines or has just one.
	Line int64
	// Record counts rows or array elements from 1. It is 0 where lines are records.
	Record int64
	// Onward says that all that is known is that the event came no earlier.
	Onward bool
	// Tag is a tracer's number for the event. Events that are made of it inherit it.
	Tag uint32
}

func (p Position) String() string {
	line, record := "line "+strconv.FormatInt(p.Line, 10), "record "+strconv.FormatInt(p.Record, 10)
	switch {
	case p.Onward:
		return Position{Line: p.Line, Record: p.Record}.String() + " or later"
	case p.Record == 0:
		return line
	case p.Line == 0:
		return record
	default:
		return record + ", " + line
	}
}

// A Rejection is an event that cannot be delivered, and why.
type Rejection struct {
	Position Position
	Reason   string
	// Text is the record as it was read, in memory of its own. It is empty when
	// the record was too large to keep.
	Text []byte
}

// An Origin is what all events of one object share.
type Origin struct {
	// Index is the object's place in its task.
	Index int
	Key   string
	URL   string
	// DataField, when set, is the field under which each payload is nested.
	DataField *Path
	// Facts are set on each event, after the nesting.
	Facts []Fact
	Run   *Run
}

// A Fact is a field that describes the object, such as its name or its tags.
type Fact struct {
	Field Path
	JSON  []byte
}

// A Run is what templates know of one firing of a job.
type Run struct {
	Now time.Time `json:"now"`
	// Start and End bound the run's range of object time, when it has one.
	Start time.Time `json:"start,omitzero"`
	End   time.Time `json:"end,omitzero"`
	// Message is the JSON that triggered the run, if any did.
	Message []byte `json:"message,omitempty"`
	// EventTime, when set, is the field whose time must lie in the range for an event to pass.
	EventTime *Path `json:"event-time,omitempty"`
}

// AddRecord notes a record. It fills it in place, which is faster than copying one in.
func (b *Batch) AddRecord(start, length int, at Position) {
	b.Records = append(b.Records, Record{})
	record := &b.Records[len(b.Records)-1]
	record.Start, record.End, record.Position = start, start+length, at
}

// Full reports whether the batch should be handed on.
func (b *Batch) Full() bool {
	return len(b.Text) >= BatchSize || len(b.Rejected) >= maxRejectedInBatch
}

const maxRejectedInBatch = 64

// Reset empties the batch and keeps its memory.
func (b *Batch) Reset(origin *Origin) {
	clear(b.Rejected)
	*b = Batch{Origin: origin, Text: b.Text[:0], Records: b.Records[:0], Rejected: b.Rejected[:0]}
}
