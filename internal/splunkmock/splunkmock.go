// Package splunkmock is an HTTP Event Collector for tests, written from Splunk's
// published protocol and its table of status codes. It has not been compared with a
// running Splunk. Serve it with [net/http/httptest].
package splunkmock

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"encoding/json"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync"
)

// A Status is one row of Splunk's table of status codes.
type Status struct {
	HTTP int    `json:"-"`
	Text string `json:"text"`
	Code int    `json:"code"`
}

// The statuses of the event and ack endpoints.
var (
	Success              = Status{200, "Success", 0}
	TokenDisabled        = Status{403, "Token disabled", 1}
	TokenRequired        = Status{401, "Token is required", 2}
	InvalidAuthorization = Status{401, "Invalid authorization", 3}
	InvalidToken         = Status{403, "Invalid token", 4}
	NoData               = Status{400, "No data", 5}
	InvalidFormat        = Status{400, "Invalid data format", 6}
	IncorrectIndex       = Status{400, "Incorrect index", 7}
	InternalError        = Status{500, "Internal server error", 8}
	Busy                 = Status{503, "Server is busy", 9}
	ChannelMissing       = Status{400, "Data channel is missing", 10}
	EventRequired        = Status{400, "Event field is required", 12}
	EventBlank           = Status{400, "Event field cannot be blank", 13}
	AckDisabled          = Status{400, "ACK is disabled", 14}
	QueueNearlyFull      = Status{200, "HEC queue is approaching its capacity limit", 24}
	QueueFull            = Status{429, "HEC queue is at capacity and cannot process any more requests", 26}
)

// An Event is one event as the collector took it.
type Event struct {
	Time       json.Number     `json:"time"`
	Index      string          `json:"index"`
	Source     string          `json:"source"`
	Sourcetype string          `json:"sourcetype"`
	Host       string          `json:"host"`
	Event      json.RawMessage `json:"event"`
}

// A Collector is an [http.Handler]. Set its fields before serving it.
type Collector struct {
	Token string
	// Indexes are those that the token may name. Nil allows all.
	Indexes []string
	// MaxContentLength bounds a request after decompression. The default is 1,000,000.
	MaxContentLength int
	// Acknowledge turns on indexer acknowledgement. A request's events are then
	// indexed only when it is asked about for the second time.
	Acknowledge bool
	// Invalid picks events to refuse with [InvalidFormat]. It may be nil.
	Invalid func(Event) bool

	mu       sync.Mutex
	events   []Event
	requests []int
	script   []Status
	waiting  []unindexed
}

// unindexed is a request that awaits its acknowledgement.
type unindexed struct {
	events  []Event
	channel string
	asked   int
}

// Events returns the indexed events, in order.
func (c *Collector) Events() []Event {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.Clone(c.events)
}

// Requests returns the size of each request of events, after decompression.
func (c *Collector) Requests() []int {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.Clone(c.requests)
}

// Answer gives the next requests of events these statuses. Only with a 200 are their events taken.
func (c *Collector) Answer(statuses ...Status) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.script = append(c.script, statuses...)
}

type answer struct {
	Status
	Invalid *int `json:"invalid-event-number,omitempty"`
	AckID   *int `json:"ackId,omitempty"`
}

func (a answer) write(w http.ResponseWriter) {
	w.Header().Set("Content-Type", "application/json; charset=UTF-8")
	w.WriteHeader(a.HTTP)
	_ = json.NewEncoder(w).Encode(a) // The client may have gone.
}

func (c *Collector) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	endpoint, known := strings.CutPrefix(r.URL.Path, "/services/collector")
	token, formed := strings.CutPrefix(r.Header.Get("Authorization"), "Splunk ")
	channel := cmp.Or(r.Header.Get("X-Splunk-Request-Channel"), r.URL.Query().Get("channel"))
	body, err := readBody(r)

	c.mu.Lock()
	defer c.mu.Unlock()
	var status Status
	switch {
	case !known || r.Method != http.MethodPost || !slices.Contains([]string{"", "/event", "/event/1.0", "/ack"}, endpoint):
		status = Status{404, "The requested URL was not found on this server.", 404}
	case token == "":
		status = TokenRequired
	case !formed:
		status = InvalidAuthorization
	case token != c.Token:
		status = InvalidToken
	case c.Acknowledge && channel == "":
		status = ChannelMissing
	case err != nil:
		status = InvalidFormat
	case len(body) > cmp.Or(c.MaxContentLength, 1_000_000):
		http.Error(w, "Content-Length too large", http.StatusRequestEntityTooLarge)
		return
	case endpoint == "/ack":
		c.acknowledge(w, channel, body)
		return
	default:
		c.collect(channel, body).write(w)
		return
	}
	answer{Status: status}.write(w)
}

func readBody(r *http.Request) ([]byte, error) {
	if r.Header.Get("Content-Encoding") != "gzip" {
		return io.ReadAll(r.Body)
	}
	plain, err := gzip.NewReader(r.Body)
	if err != nil {
		return nil, err
	}
	return io.ReadAll(plain)
}

// collect takes the events of a request up to the first bad one.
func (c *Collector) collect(channel string, body []byte) answer {
	c.requests = append(c.requests, len(body))
	a := answer{Status: Success}
	if len(c.script) > 0 {
		a.Status, c.script = c.script[0], c.script[1:]
	}
	if len(bytes.TrimSpace(body)) == 0 {
		a.Status = NoData
	}
	var taken []Event
	for decoder := json.NewDecoder(bytes.NewReader(body)); a.HTTP == http.StatusOK; {
		var event Event
		err := decoder.Decode(&event)
		if err == io.EOF {
			break
		}
		switch fault := c.judge(event, err); fault {
		case Success:
			taken = append(taken, event)
		case IncorrectIndex:
			// Published replies count from one for this code alone.
			a = answer{Status: fault, Invalid: new(len(taken) + 1)}
		default:
			a = answer{Status: fault, Invalid: new(len(taken))}
		}
	}
	if c.Acknowledge && a.HTTP == http.StatusOK {
		a.AckID = new(len(c.waiting))
		c.waiting = append(c.waiting, unindexed{events: taken, channel: channel})
	} else {
		c.events = append(c.events, taken...)
	}
	return a
}

func (c *Collector) judge(event Event, decodeErr error) Status {
	switch {
	case decodeErr != nil:
		return InvalidFormat
	case event.Event == nil:
		return EventRequired
	case slices.Contains([]string{`""`, "{}", "null"}, string(event.Event)):
		return EventBlank
	case event.Index != "" && c.Indexes != nil && !slices.Contains(c.Indexes, event.Index):
		return IncorrectIndex
	case c.Invalid != nil && c.Invalid(event):
		return InvalidFormat
	}
	return Success
}

func (c *Collector) acknowledge(w http.ResponseWriter, channel string, body []byte) {
	var question struct{ Acks []int }
	switch {
	case !c.Acknowledge:
		answer{Status: AckDisabled}.write(w)
		return
	case json.Unmarshal(body, &question) != nil:
		answer{Status: InvalidFormat}.write(w)
		return
	}
	acks := map[int]bool{}
	for _, id := range question.Acks {
		acks[id] = false
		if id >= 0 && id < len(c.waiting) && c.waiting[id].channel == channel {
			request := &c.waiting[id]
			if request.asked++; request.asked == 2 {
				c.events, acks[id] = append(c.events, request.events...), true
			}
		}
	}
	_ = json.NewEncoder(w).Encode(map[string]map[int]bool{"acks": acks}) // The client may have gone.
}
