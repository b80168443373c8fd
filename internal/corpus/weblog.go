// Package corpus makes up log events for the tests, the demo and the benchmark.
// An event depends only on a seed and its id, so a checker can tell what any
// part of a corpus holds without reading it.
package corpus

import (
	"encoding/binary"
	"encoding/hex"
	"math/rand/v2"
	"strconv"
	"time"
)

// A web log is a needle when it has this service and this status, as 0.8% do.
const (
	NeedleService = "checkout"
	NeedleStatus  = 500
)

// day is the start of the day over which events are spread.
const day = 1772409600 // 2026-03-02T00:00:00Z

// A WebLog is one request to a web service: about 425 bytes as JSON.
type WebLog struct {
	ID        int
	Time      time.Time
	Level     string // 30% are "debug"
	Service   string
	Host      string
	TraceID   string
	HTTP      HTTP
	User      User
	UserAgent string
	Message   string
}

// HTTP is the "http" member of a [WebLog].
type HTTP struct {
	Method     string
	Path       string
	Status     int
	Bytes      int
	DurationMS float64
}

// User is the "user" member of a [WebLog].
type User struct {
	ID    int
	Email string
	IP    string
}

// NewWebLog returns the event with that id.
func NewWebLog(seed uint64, id int) WebLog {
	r := newDice(seed, id)
	user := r.skewed(50_000)
	return WebLog{
		ID:      id,
		Time:    r.time(),
		Level:   r.pick(levels),
		Service: r.pick(services),
		Host:    "web-" + strconv.Itoa(10+r.below(40)),
		TraceID: r.hex128(),
		HTTP: HTTP{
			Method:     r.pick(methods),
			Path:       r.pick(paths) + strconv.Itoa(r.skewed(5000)),
			Status:     statuses[r.below(len(statuses))],
			Bytes:      200 + r.skewed(90_000),
			DurationMS: float64(10+r.skewed(20_000)) / 10,
		},
		User: User{
			ID:    user,
			Email: names[user%len(names)] + strconv.Itoa(user) + "@example.com",
			IP:    address(user),
		},
		UserAgent: userAgents[user%len(userAgents)],
		Message:   r.pick(messages),
	}
}

// IsNeedle reports whether the event has [NeedleService] and [NeedleStatus].
func (e WebLog) IsNeedle() bool {
	return e.Service == NeedleService && e.HTTP.Status == NeedleStatus
}

// AppendJSON appends the event as a JSON object. It leaves out an empty
// UserAgent or User.Email, so that a checker can describe their removal.
func (e WebLog) AppendJSON(b []byte) []byte {
	b = strconv.AppendInt(append(b, `{"id":`...), int64(e.ID), 10)
	b = e.Time.AppendFormat(append(b, `,"time":"`...), TimeLayout)
	b = appendString(b, `","level":`, e.Level)
	b = appendString(b, `,"service":`, e.Service)
	b = appendString(b, `,"host":`, e.Host)
	b = appendString(b, `,"trace_id":`, e.TraceID)
	b = appendString(b, `,"http":{"method":`, e.HTTP.Method)
	b = appendString(b, `,"path":`, e.HTTP.Path)
	b = strconv.AppendInt(append(b, `,"status":`...), int64(e.HTTP.Status), 10)
	b = strconv.AppendInt(append(b, `,"bytes":`...), int64(e.HTTP.Bytes), 10)
	b = strconv.AppendFloat(append(b, `,"duration_ms":`...), e.HTTP.DurationMS, 'f', 1, 64)
	b = strconv.AppendInt(append(b, `},"user":{"id":`...), int64(e.User.ID), 10)
	if e.User.Email != "" {
		b = appendString(b, `,"email":`, e.User.Email)
	}
	b = append(appendString(b, `,"ip":`, e.User.IP), '}')
	if e.UserAgent != "" {
		b = appendString(b, `,"user_agent":`, e.UserAgent)
	}
	return append(appendString(b, `,"message":`, e.Message), '}')
}

// TimeLayout is how a [WebLog] writes its time.
const TimeLayout = "2006-01-02T15:04:05.000Z"

// WebLogs returns count events as JSON Lines, with ids from first up.
func WebLogs(seed uint64, first, count int) []byte {
	lines := make([]byte, 0, count*440)
	for id := first; id < first+count; id++ {
		lines = append(NewWebLog(seed, id).AppendJSON(lines), '\n')
	}
	return lines
}

// appendString appends before and then s, quoted. It escapes what the vocabulary holds.
func appendString(b []byte, before, s string) []byte {
	b = append(append(b, before...), '"')
	start := 0
	for i := range len(s) {
		escape := s[i]
		switch escape {
		case '"', '\\':
		case '\n':
			escape = 'n'
		case '\t':
			escape = 't'
		default:
			continue
		}
		b = append(append(b, s[start:i]...), '\\', escape)
		start = i + 1
	}
	return append(append(b, s[start:]...), '"')
}

// address gives each user an address in 10.0.0.0/8.
func address(user int) string {
	n := user * 7919
	return "10." + strconv.Itoa(n>>16&255) + "." + strconv.Itoa(n>>8&255) + "." + strconv.Itoa(n&255)
}

// dice are the random numbers of one event.
type dice struct{ rand.PCG }

func newDice(seed uint64, id int) dice {
	var d dice
	d.Seed(seed, uint64(id)*0x9e3779b97f4a7c15)
	return d
}

func (d *dice) below(n int) int { return int(d.Uint64() % uint64(n)) }

// skewed favours small numbers, as traffic favours a few users and pages.
func (d *dice) skewed(n int) int { return d.below(1 + d.below(n)) }

func (d *dice) pick(words []string) string { return words[d.below(len(words))] }

func (d *dice) time() time.Time {
	return time.UnixMilli(day*1000 + int64(d.below(24*60*60*1000))).UTC()
}

func (d *dice) hex128() string {
	var bits [16]byte
	binary.LittleEndian.PutUint64(bits[:], d.Uint64())
	binary.LittleEndian.PutUint64(bits[8:], d.Uint64())
	return hex.EncodeToString(bits[:])
}
