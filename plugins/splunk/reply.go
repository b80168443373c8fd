package splunk

import (
	"fmt"
	"net/http"
	"slices"
)

// The collector's status codes that need handling of their own.
const (
	codeSuccess          = 0
	codeInvalidFormat    = 6
	codeIncorrectIndex   = 7
	codeEventRequired    = 12
	codeEventBlank       = 13
	codeIndexedFields    = 15
	codeQueueNearlyFull  = 24
	codeAcksNearlyFull   = 25
	codeNotFromCollector = -1
)

// A reply is the collector's answer to a request.
type reply struct {
	status int
	Code   int    `json:"code"`
	Text   string `json:"text"`
	// Invalid counts the events that were taken before the one that was not.
	Invalid *int `json:"invalid-event-number"`
	// AckID is set if the token asks for indexer acknowledgement.
	AckID *int64         `json:"ackId"`
	Acks  map[int64]bool `json:"acks"`
}

func (r reply) accepted() bool {
	return r.status == http.StatusOK && slices.Contains([]int{codeSuccess, codeQueueNearlyFull, codeAcksNearlyFull}, r.Code)
}

// blamesAnEvent reports whether the other events of the request could be taken.
func (r reply) blamesAnEvent() bool {
	return r.status == http.StatusRequestEntityTooLarge ||
		r.status == http.StatusBadRequest && slices.Contains([]int{codeInvalidFormat, codeEventRequired, codeEventBlank, codeIndexedFields}, r.Code)
}

func (r reply) String() string {
	if r.Code == codeNotFromCollector {
		return fmt.Sprintf("%d %s", r.status, http.StatusText(r.status))
	}
	return fmt.Sprintf("%q (code %d)", r.Text, r.Code)
}
