package action_test

import (
	"encoding/base64"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/klauspost/compress/gzip"

	"github.com/bucketline/bucketline/host/event"
)

// webLogs is a batch of events of about 425 bytes, whose lengths vary as real ones do.
func webLogs() *event.Batch {
	random := rand.New(rand.NewPCG(7, 8))
	pick := func(from ...string) string { return from[random.IntN(len(from))] }
	records := make([]string, 600)
	for i := range records {
		records[i] = fmt.Sprintf(`{"ts":"2026-03-01T10:%02d:52.317Z","level":%q,"service":%q,"host":"web-%d","trace_id":"%016x%016x",`+
			`"http":{"method":%q,"path":"/api/v1/items/%d","status":%s,"bytes":%d,"took":0.%d},"client_ip":"10.%d.2.3",`+
			`"user":{"id":"%d","email":"user%d@example.com"},"user_agent":%q,"tags":["edge",%q],"message":"%s"}`,
			i%60, pick("debug", "debug", "debug", "info", "info", "info", "info", "info", "warn", "error"), pick("cart", "checkout", "search"), random.IntN(40),
			random.Uint64(), random.Uint64(), pick("GET", "POST"), random.IntN(1e5), pick("200", "404", "503"), random.IntN(1e5), random.IntN(1000), random.IntN(4),
			random.IntN(1e6), random.IntN(1e4), pick("Mozilla/5.0 (X11; Linux x86_64) AppleWebKit/537.36 Chrome/126.0 Safari/537.36", "curl/8.5.0"),
			pick("a", "canary"), pick(`request served from cache`, `query \"café\" took too long\n`, `注文を受け付けました`))
	}
	return batchOf(records...)
}

func repeated(record string) *event.Batch {
	records := make([]string, 1+event.BatchSize/len(record))
	for i := range records {
		records[i] = record
	}
	return batchOf(records...)
}

func wide(keys int) string {
	var text strings.Builder
	for i := range keys {
		fmt.Fprintf(&text, `,"key_%d":"value %d"`, i, i)
	}
	return "{" + text.String()[1:] + "}"
}

// copier does what an output does with an event.
type copier struct {
	text     []byte
	rejected []event.Rejection
}

func (c *copier) Accept(e *event.Event)    { c.text = append(e.AppendJSON(c.text), '\n') }
func (c *copier) Reject(r event.Rejection) { c.rejected = append(c.rejected, r) }

type workload struct {
	name, actions string
	in            *event.Batch
	// allocates is set where a library does so for each event.
	allocates bool
}

func workloads(t testing.TB) []workload {
	const filter = `{filter: {condition: 'level != "debug"'}}, {remove: {fields: [user_agent, user.email]}}, {add: {output-fields: {env: prod}}}`
	web := webLogs()
	webLog := string(web.Text[:web.Records[0].End])
	return []workload{
		{"copy", ``, web, false},
		{"job", filter, web, false},
		{"job-spaced", filter, repeated(strings.NewReplacer(`":`, `": `, `,"`, `, "`, "debug", "info").Replace(webLog)), false},
		{"job-tiny", filter, repeated(`{"level":"info","user":{"email":"a@b.c"},"n":12345}`), false},
		{"job-wide", filter, repeated(wide(5000)), false},
		{"job-deep", filter, repeated(strings.Repeat(`{"user":`, 500) + "1" + strings.Repeat("}", 500)), false},
		{"job-1MB", filter, repeated(raw(strings.Repeat("a line of text ", 70_000))), false},
		{"job-escapes", filter, repeated(raw(strings.Repeat("\"é\"\t\\\x01", 60))), false},
		{"needle", `{filter: {condition: 'service == "cart" && http.status >= 503'}}`, web, false},
		{"expression", `{add: {expressions: {ms: 'http.took * 1000'}}}`, web, true},
		{"template", `{add: {output-fields: {route: "${http.method} ${http.path}"}}}`, web, false},
		{"keep", `{keep: {fields: [ts, level, http.status, message]}}`, web, false},
		{"rename", `{rename: {fields: {ts: time, user.id: user_id}}}`, web, false},
		{"json", `json`, repeated(raw(webLog)), false},
		{"json-wide", `json`, repeated(raw(wide(5000))), false},
		{"csv", albColumns, repeated(raw(albLine)), false},
		{"key-value", `key-value`, repeated(raw(strings.NewReplacer(`{"`, ``, `":"`, `="`, `,"`, ` `, `}`, ``).Replace(wide(20)))), false},
		{"extract", `{extract: {input-field: http.path, pattern: '^/api/(?P<version>\w+)/(?P<kind>\w+)'}}`, web, true},
		{"convert", `{convert: {fields: {user.id: int, http.status: string, http.bytes: float}}}`, web, false},
		{"decode", `{decode: {input-field: _raw}}`, repeated(raw(base64.StdEncoding.EncodeToString(compress(gzip.NewWriter, []byte(webLog))))), true},
		{"time", `{time: {input-field: ts, output-format: epoch_ms}}`, web, false},
		{"expand", `{expand: {input-field: tags}}`, web, false},
		{"flatten", `flatten`, web, false},
		{"mask", `{mask: {fields: [user.email, "tags[*]"], where: 'lower(value) != "edge"'}}`, web, false},
		{"mask-pattern", `{mask: {fields: user.email, pattern: '^[^@]+'}}`, web, true},
		{"mask-hmac", `{mask: {fields: user.email, hmac-key: key}}`, web, false},
		{"enrich", enrich(t, networks, `match: {field: client_ip, column: range, type: cidr}`), web, true},
	}
}

// pass returns a function that takes the workload's batch through its actions.
func (w workload) pass(t testing.TB) func() {
	r, out := runner(t, w.actions), new(copier)
	return func() {
		out.text = out.text[:0]
		if _, err := r.Run(t.Context(), w.in, out); err != nil || len(out.rejected) > 0 || len(out.text) == 0 {
			t.Fatalf("%s: %v, %d bytes out, rejected %.200v", w.name, err, len(out.text), out.rejected)
		}
	}
}

// The count covers the whole process, so it allows a few for the runtime.
func TestEventsCostNoAllocation(t *testing.T) {
	for _, w := range workloads(t) {
		if allocations := testing.AllocsPerRun(2, w.pass(t)); allocations > 5 && !w.allocates {
			t.Errorf("%s: %v allocations for %d events", w.name, allocations, len(w.in.Records))
		}
	}
}

func BenchmarkActions(b *testing.B) {
	for _, w := range workloads(b) {
		b.Run(w.name, func(b *testing.B) {
			pass := w.pass(b)
			b.SetBytes(int64(len(w.in.Text)))
			for b.Loop() {
				pass()
			}
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*len(w.in.Records)), "ns/event")
		})
	}
}
