// Package samples makes objects like those that AWS services, Cloudflare and Spark put in
// buckets, with their keys, layouts and oddities. The values are invented, and the same
// seed gives the same bytes.
package samples

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"math/rand/v2"
	"time"
)

// Where the samples claim to come from.
const (
	Account = "012345678901"
	Region  = "eu-west-1"
)

// Start is the time of a Maker's first event.
var Start = time.Date(2026, 3, 1, 10, 0, 0, 0, time.UTC)

// An Object is one file of a bucket.
type Object struct {
	Key  string
	Body []byte
	// Events is the number of records in it. Markers and manifests have none.
	Events int
}

// A Maker makes samples. Its clock moves on with each event, and no key comes twice.
type Maker struct {
	random *rand.Rand
	now    time.Time
}

// New returns a Maker whose clock is at Start.
func New(seed uint64) *Maker {
	return &Maker{random: rand.New(rand.NewPCG(seed, 0)), now: Start}
}

// At sets the clock.
func (m *Maker) At(t time.Time) *Maker {
	m.now = t.UTC()
	return m
}

// tick gives the next event's time.
func (m *Maker) tick() time.Time {
	m.now = m.now.Add(time.Duration(m.random.Int64N(int64(200 * time.Millisecond))))
	return m.now
}

func (m *Maker) day() string    { return m.now.Format("2006/01/02") }
func (m *Maker) minute() string { return m.now.Format("20060102T1504Z") }

func (m *Maker) pick(choices ...string) string { return choices[m.random.IntN(len(choices))] }

func (m *Maker) letters(alphabet string, n int) string {
	text := make([]byte, n)
	for i := range text {
		text[i] = alphabet[m.random.IntN(len(alphabet))]
	}
	return string(text)
}

func (m *Maker) hex(n int) string      { return m.letters("0123456789abcdef", n) }
func (m *Maker) upperHex(n int) string { return m.letters("0123456789ABCDEF", n) }

func (m *Maker) token(n int) string {
	return m.letters("ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789", n)
}

func (m *Maker) uuid() string {
	return m.hex(8) + "-" + m.hex(4) + "-4" + m.hex(3) + "-8" + m.hex(3) + "-" + m.hex(12)
}

// ip is from the ranges kept for documentation.
func (m *Maker) ip() string {
	return fmt.Sprintf("%s.%d", m.pick("192.0.2", "198.51.100", "203.0.113"), 1+m.random.IntN(254))
}

func (m *Maker) port() int { return 1024 + m.random.IntN(64000) }

func (m *Maker) path() string {
	return m.pick("/", "/index.html", "/api/orders", "/api/users/42", "/static/app.js")
}

func (m *Maker) status() string { return m.pick("200", "200", "200", "304", "403", "404", "500") }

func (m *Maker) userAgent() string {
	return m.pick("curl/8.5.0", "Agent/1.0 (X; Y)", "Mozilla/5.0 (X11; Linux x86_64) AppleWebKit/537.36 (KHTML, like Gecko)")
}

// join puts n records one after another, with separator between them.
func join(n int, separator string, record func(i int) string) string {
	var text bytes.Buffer
	for i := range n {
		if i > 0 {
			text.WriteString(separator)
		}
		text.WriteString(record(i))
	}
	return text.String()
}

// lines ends each of n records with a line break.
func lines(n int, record func(i int) string) string {
	return join(n, "", func(i int) string { return record(i) + "\n" })
}

// gzipped compresses each text as one member.
func gzipped(members ...string) []byte {
	var packed bytes.Buffer
	for _, text := range members {
		z := gzip.NewWriter(&packed)
		must(z.Write([]byte(text)))
		check(z.Close())
	}
	return packed.Bytes()
}

// check is for writes to memory, which fail only by a bug.
func check(err error) {
	if err != nil {
		panic(err)
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}
