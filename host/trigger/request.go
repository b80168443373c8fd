package trigger

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/bucketline/bucketline/host/event"
	"github.com/bucketline/bucketline/sdk/option"
)

const (
	// maxMessage bounds a message that templates can read, since each task stores it.
	maxMessage = 256 << 10
	maxID      = 256
)

// A Request asks for one run. It is the JSON of a trigger.
type Request struct {
	ID          string              `json:"id,omitzero" doc:"Names the run. A trigger with the id of an earlier one is ignored."`
	ObjectNames option.List[string] `json:"object-names,omitzero" doc:"Read only these prefixes, which must lie inside the job's own."`
	From        option.Time         `json:"from,omitzero" doc:"Read only objects from this time on."`
	To          option.Time         `json:"to,omitzero" doc:"Read only objects from before this time."`
	Replay      bool                `json:"replay,omitzero" doc:"Deliver again, under fingerprints of its own, whatever the job's age limit and window."`
	EventTime   *event.Path         `json:"event-time,omitzero" doc:"In a replay, choose objects more widely by the job's lateness, and pass only events whose time in this field is in the range."`
	DryRun      bool                `json:"dry-run,omitzero" doc:"Count the objects and their bytes, and read none."`
	Output      string              `json:"output,omitzero" doc:"In a replay, the name under which bucketline replay --output has stored another output."`

	// Notified holds the objects of a store's notification, and is nil for any other message.
	Notified []Notified `json:"-"`
	// Message is the whole JSON, for ${msg|...}.
	Message []byte `json:"-"`
}

// Ranged reports whether the request bounds the objects' time.
func (r Request) Ranged() bool { return !r.From.IsZero() || !r.To.IsZero() }

// Plain reports whether the request asks for no more than the job's usual run.
func (r Request) Plain() bool {
	return !r.Replay && !r.DryRun && !r.Ranged() && len(r.ObjectNames) == 0 && r.Notified == nil
}

// ReplayName is the same for two requests of one replay, so that the second resumes the first.
func (r Request) ReplayName(withMessage bool) string {
	var extra map[string]json.RawMessage
	if withMessage {
		_ = json.Unmarshal(r.Message, &extra) // ParseTrigger has checked it
		maps.DeleteFunc(extra, func(name string, _ json.RawMessage) bool { return slices.Contains(requestFields, name) })
	}
	sum := sha256.Sum256(fmt.Appendf(nil, "%q %d %d %q %q %q",
		slices.Sorted(slices.Values(r.ObjectNames)), r.From.UnixMicro(), r.To.UnixMicro(), fmt.Sprint(r.EventTime), r.Output, extra))
	return "replay-" + hex.EncodeToString(sum[:6])
}

var requestFields = []string{"id", "object-names", "from", "to", "replay", "event-time", "dry-run", "output"}

// ParseTrigger reads a message from the job's trigger subject. Fields of the sender's
// own are allowed only if the job's templates read the message. Even after an error,
// the request holds the id if there is one.
func ParseTrigger(message []byte, ownFields bool) (Request, error) {
	if len(bytes.TrimSpace(message)) == 0 {
		return Request{}, nil
	}
	var fields map[string]json.RawMessage
	if err := json.Unmarshal(message, &fields); err != nil {
		return Request{}, fmt.Errorf("a trigger is empty or a JSON object, and this is neither: %w", err)
	}
	if r, err := ParseMessage(message); err != nil || r.Notified != nil {
		return r, err
	}
	if ownFields {
		maps.DeleteFunc(fields, func(name string, _ json.RawMessage) bool { return !slices.Contains(requestFields, name) })
	}
	known, err := json.Marshal(fields)
	if err != nil {
		return Request{}, err
	}
	r, err := option.Decode[Request](known)
	if err != nil {
		_ = json.Unmarshal(fields["id"], &r.ID)
		return Request{ID: r.ID[:min(len(r.ID), maxID)]}, err
	}
	r.Message = message
	return r, r.Check()
}

// Check finds the fields that contradict each other.
func (r Request) Check() error {
	switch {
	case len(r.ID) > maxID:
		return fmt.Errorf("id: the most is %d bytes", maxID)
	case !r.To.IsZero() && !r.From.Before(r.To.Time):
		return fmt.Errorf("from (%s) is not before to (%s)", r.From.Format(time.RFC3339), r.To.Format(time.RFC3339))
	case r.EventTime != nil && !r.Replay:
		return errors.New("event-time needs replay, or the events that it leaves out would count as delivered")
	case r.EventTime != nil && !r.Ranged():
		return errors.New("event-time needs from or to")
	case r.Output != "" && !r.Replay:
		return errors.New("output needs replay")
	}
	return nil
}

// ParseMessage reads a message from one of the job's on-message subjects. It may hold
// anything, and none of its fields steers the run unless it is a store's notification.
func ParseMessage(message []byte) (r Request, err error) {
	if r.Notified, err = parseNotification(message); err != nil {
		return r, err
	}
	switch {
	case len(message) > maxMessage && r.Notified == nil:
		return r, fmt.Errorf("the message has %d bytes, and the most is %d KiB", len(message), maxMessage>>10)
	case len(message) <= maxMessage && json.Valid(message):
		r.Message = message
	}
	return r, nil
}

// JSON gives the request as a trigger, with any fields of its Message beside its own.
func (r Request) JSON() ([]byte, error) {
	fields := map[string]json.RawMessage{}
	if len(r.Message) > 0 {
		if err := json.Unmarshal(r.Message, &fields); err != nil || fields == nil {
			return nil, errors.New("the message is not a JSON object")
		}
	}
	own, err := json.Marshal(r)
	if err == nil {
		err = json.Unmarshal(own, &fields)
	}
	if err != nil {
		return nil, err
	}
	return json.Marshal(fields)
}
