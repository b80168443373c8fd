package trace

import (
	"time"

	"github.com/bucketline/bucketline/host/plan"
)

// An Item is one piece of a trace. Exactly one field is set. A trace is a Listing,
// then each Object with its Samples and perhaps a Failure, and last a Summary.
//
// No text in it holds the value of a secret. All of it is other people's, and is to be shown as text.
type Item struct {
	Listing *Listing `json:"listing,omitzero"`
	Object  *Object  `json:"object,omitzero"`
	Sample  *Sample  `json:"sample,omitzero"`
	Failure *Failure `json:"failure,omitzero"`
	Summary *Summary `json:"summary,omitzero"`
}

// A Listing is what the planner made of the objects that it came to.
type Listing struct {
	// Source is the URL that keys are relative to.
	Source string `json:"source"`
	// From and To bound the objects' time, if anything does.
	From time.Time `json:"from,omitzero"`
	To   time.Time `json:"to,omitzero"`
	// Complete is false if the listing was stopped once it had given enough.
	Complete bool    `json:"complete"`
	Listed   int64   `json:"listed"`
	Chosen   Group   `json:"chosen"`
	Skipped  []Group `json:"skipped"`
	// Hint is the likely mistake behind an empty listing.
	Hint string `json:"hint,omitzero"`
}

// A Group is the objects that are chosen, or skipped for one reason.
type Group struct {
	Reason plan.Reason `json:"reason,omitzero"`
	Count  int64       `json:"count"`
	Bytes  int64       `json:"bytes"`
	// Keys holds the first few.
	Keys []string `json:"keys"`
}

// An Object is one that the trace reads.
type Object struct {
	URL      string    `json:"url"`
	Size     int64     `json:"size"`
	Modified time.Time `json:"modified,omitzero"`
	// Decoding is how its bytes become events: "gzip", "JSON".
	Decoding []string `json:"decoding"`
	// Skipped is why a run would not read it. Such objects are traced only when none is chosen.
	Skipped plan.Reason `json:"skipped,omitzero"`
	// Copies says where a job with payload-mode: binary would put it.
	Copies []Destination `json:"copies,omitzero"`
}

// A Failure is an object that a run would not deliver, whatever its samples show.
type Failure struct {
	URL    string `json:"url"`
	Reason string `json:"reason"`
}

// A Sample is one event's way through the job.
type Sample struct {
	// Object is the URL of the event's object, and Position its place there: "line 7".
	Object   string `json:"object"`
	Position string `json:"position"`
	// Steps ends where the event did. It starts with the input, unless a module
	// has made the event and it cannot be told of which other.
	Steps []Step `json:"steps"`
	// Fate is Written, Dropped or Rejected.
	Fate Effect `json:"fate"`
	// Destinations can hold some for a rejected event too, since one output's refusal does not stop the others.
	Destinations []Destination `json:"destinations"`
}

// A Place is the input, an action or the outputs.
type Place struct {
	// Index is 0 for the input, counts the actions from 1, and is one more for the outputs.
	Index int `json:"index"`
	// Name is "input", "output" or the action's kind, such as "filter".
	Name        string `json:"name"`
	Description string `json:"description,omitzero"`
}

// A Step is what one place did to an event.
type Step struct {
	Place
	Effect Effect `json:"effect"`
	// Reason explains Skipped, Kept, Split, Made, Dropped and Rejected.
	Reason string `json:"reason,omitzero"`
	// Values holds the fields that the step's condition read, when that was false.
	Values []Value `json:"values,omitzero"`
	// Event is the event after the step, as compact JSON text, so that no digit or
	// order is lost. Where it ended here, it is the event before; for a record that
	// the input rejects, whatever was read.
	Event string `json:"event"`
	// Clipped says that Event is only the start of a longer text.
	Clipped bool     `json:"clipped,omitzero"`
	Changes []Change `json:"changes,omitzero"`
	// MoreChanges counts those that are left out.
	MoreChanges int `json:"more-changes,omitzero"`
}

// An Effect is what a step did.
type Effect string

// The effects.
const (
	Read      Effect = "read"
	Changed   Effect = "changed"
	Unchanged Effect = "unchanged"
	// Skipped is an action whose condition is false.
	Skipped Effect = "skipped"
	// Kept is an action that failed under on-error: keep.
	Kept Effect = "kept"
	// Split is one of several events that the step made of one.
	Split Effect = "split"
	// Made is an event of a module whose output does not pair up with its input.
	Made     Effect = "made"
	Dropped  Effect = "dropped"
	Rejected Effect = "rejected"
	Written  Effect = "written"
)

// A Value is a field of an event.
type Value struct {
	Path string `json:"path"`
	// JSON is empty if the field is missing.
	JSON string `json:"json"`
}

// A Change is one field that a step has added, removed or given another value.
type Change struct {
	// Path is written as in a job: a.b[0]["odd.name"].
	Path string     `json:"path"`
	Kind ChangeKind `json:"kind"`
	// Before and After are JSON text. A long one ends in "…".
	Before string `json:"before,omitzero"`
	After  string `json:"after,omitzero"`
}

// A ChangeKind is what became of a field.
type ChangeKind string

// The kinds of change.
const (
	Added    ChangeKind = "added"
	Removed  ChangeKind = "removed"
	Replaced ChangeKind = "replaced"
)

// A Destination is where an event would go.
type Destination struct {
	// Output is the output's place in the job: "output.1.s3".
	Output string `json:"output"`
	// URL ends with the object's key, if the output writes objects. It has {guid},
	// {batch} and {schema} for what only a run can fill in.
	URL string `json:"url,omitzero"`
	// Values fills the placeholders in the plugin's own options, such as a subject's.
	Values map[string]string `json:"values,omitempty"`
	// Deletes says that the object would be deleted, not written.
	Deletes bool `json:"deletes,omitzero"`
}

// A Summary counts all events that the trace has read, not only the samples.
type Summary struct {
	Job       string  `json:"job"`
	Objects   int     `json:"objects"`
	Failed    int     `json:"failed"`
	BytesRead int64   `json:"bytes-read"`
	Steps     []Tally `json:"steps"`
	// Destinations holds the first ones that were met.
	Destinations     []Traffic `json:"destinations"`
	MoreDestinations bool      `json:"more-destinations,omitzero"`
	Ended            Ending    `json:"ended"`
	Seconds          float64   `json:"seconds"`
}

// A Tally counts the events at one place.
type Tally struct {
	Place
	In       int64 `json:"in"`
	Out      int64 `json:"out"`
	Dropped  int64 `json:"dropped"`
	Rejected int64 `json:"rejected"`
	// Changed, Skipped and Kept are parts of Out.
	Changed int64 `json:"changed"`
	Skipped int64 `json:"skipped"`
	Kept    int64 `json:"kept"`
}

// Traffic counts the events, or the copies, for one destination.
type Traffic struct {
	Destination
	Count int64 `json:"count"`
}

// An Ending is why a trace stopped.
type Ending string

// The endings.
const (
	// Enough says that as many events as were asked for have reached an output.
	Enough Ending = "enough"
	// Exhausted says that all objects that the listing gave were read.
	Exhausted Ending = "exhausted"
	// TimedOut says that the search for events that pass ran out of time.
	TimedOut Ending = "timed-out"
	// Failing says that too many objects have failed.
	Failing Ending = "failing"
)
