package splunk

import (
	"bytes"
	"encoding/json"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"log"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/bucketline/bucketline/internal/splunkmock"
	"github.com/bucketline/bucketline/sdk"
	"github.com/bucketline/bucketline/sdk/option"
)

const token = "hunter2"

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func newSender(t testing.TB, url, more string) (*sender, error) {
	return open(t.Context(), must(option.Decode[Config](fmt.Appendf(nil, `{"url":%q,"token":%q%s}`, url, token, more))))
}

func connect(t testing.TB, handler http.Handler, more string) *sender {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return must(newSender(t, server.URL, more))
}

func event(data string, values ...string) sdk.Event {
	return sdk.Event{Data: []byte(data), Values: values}
}

func refusedPlaces(refusals []sdk.Refusal) (places []int) {
	for _, r := range refusals {
		places = append(places, r.Index)
	}
	slices.Sort(places)
	return places
}

func TestEventsArriveWithTheirLabels(t *testing.T) {
	splunk := &splunkmock.Collector{Token: token}
	s := connect(t, splunk, `,"index":"web","source":"s3:${object|name}","sourcetype":"_json","host":"${host||}","time-field":"meta.at"`)
	if names := s.Placeholders(); !slices.Equal(names, []string{"${object|name}", "${host||}", "${meta.at||}"}) {
		t.Fatalf("the placeholders are %q", names)
	}
	refusals := must(s.Send(t.Context(), []sdk.Event{
		event(`{"n":12345678901234567890}`, "a", `x","index":"other`, "2026-01-02T03:04:05.678Z"),
		event("plain \"text\"\n", "b", "", ""),
		event(`{"a":1},"index":"other"`, "c", "", "1767323045"),
		event("{}", "", "", ""), event(" ", "", "", ""), event("\xff", "", "", ""), event("late", "", "", "yesterday"),
		event(strings.Repeat("x", maxRequestBytes), "", "", ""),
	}))
	if got := refusedPlaces(refusals); !slices.Equal(got, []int{3, 4, 5, 6, 7}) {
		t.Errorf("refused: %v", refusals)
	}
	var got string
	for _, e := range splunk.Events() {
		got += fmt.Sprintf("%s|%s|%s|%s|%s|%s\n", e.Time, e.Index, e.Source, e.Sourcetype, e.Host, e.Event)
	}
	const want = `1767323045.678|web|s3:a|_json|x","index":"other|{"n":12345678901234567890}
|web|s3:b|_json||"plain \"text\"\n"
1767323045|web|s3:c|_json||"{\"a\":1},\"index\":\"other\""
`
	if got != want {
		t.Errorf("got\n%swant\n%s", got, want)
	}
}

func TestEachEventIsDeliveredOnceOrRefusedAlone(t *testing.T) {
	for seed := range uint64(12) {
		random := rand.New(rand.NewPCG(seed, 1))
		splunk := &splunkmock.Collector{
			Token: token, Indexes: []string{"a", "b"}, Acknowledge: seed%3 == 0, MaxContentLength: []int{0, 100_000}[seed%2],
			Invalid: func(e splunkmock.Event) bool { return bytes.Contains(e.Event, []byte("bad")) },
		}
		var events []sdk.Event
		var good, bad []int
		for i := range 150 {
			kind, index, size := "good", []string{"a", "a", "a", "b", "none"}[random.IntN(5)], random.IntN(30_000)
			if random.IntN(12) < int(seed) {
				kind = "bad"
			}
			if random.IntN(100) == 0 {
				size = 200_000
			}
			events = append(events, event(fmt.Sprintf(`{"i":%d,%q:"%s"}`, i, kind, strings.Repeat("x", size)), index))
			if kind == "bad" || index == "none" || size > 100_000 && splunk.MaxContentLength > 0 {
				bad = append(bad, i)
			} else {
				good = append(good, i)
			}
		}
		refusals := must(connect(t, splunk, fmt.Sprintf(`,"index":"${i}","compress":%v`, seed%4 < 2)).Send(t.Context(), events))
		var arrived []int
		for _, e := range splunk.Events() {
			var parsed struct{ I int }
			if err := json.Unmarshal(e.Event, &parsed); err != nil {
				t.Fatal(err)
			}
			arrived = append(arrived, parsed.I)
		}
		if slices.Sort(arrived); !slices.Equal(arrived, good) || !slices.Equal(refusedPlaces(refusals), bad) {
			t.Fatalf("seed %d: arrived %v, want %v; refused %v, want %v", seed, arrived, good, refusedPlaces(refusals), bad)
		}
	}
}

func TestRequestsAreFullButWithinTheLimit(t *testing.T) {
	splunk := &splunkmock.Collector{Token: token, MaxContentLength: 10 * maxRequestBytes}
	must(connect(t, splunk, "").Send(t.Context(), slices.Repeat([]sdk.Event{event(strings.Repeat("x", 1000))}, 2500)))
	if sizes := splunk.Requests(); len(sizes) != 3 || slices.Max(sizes) > maxRequestBytes || len(splunk.Events()) != 2500 {
		t.Errorf("%d events came in requests of %v bytes", len(splunk.Events()), sizes)
	}
}

func TestManyBadEventsAreNotSentOverAndOver(t *testing.T) {
	splunk := &splunkmock.Collector{Token: token}
	const count = 300
	refusals := must(connect(t, splunk, "").Send(t.Context(), slices.Repeat([]sdk.Event{event("{}")}, count)))
	sizes, total := splunk.Requests(), 0
	for _, size := range sizes {
		total += size
	}
	if len(refusals) != count || total > 3*sizes[0] {
		t.Errorf("refused %d, after sending %d bytes for %d", len(refusals), total, sizes[0])
	}
}

func TestAnswersGetTheirClass(t *testing.T) {
	one := []sdk.Event{event("text")}
	splunk := &splunkmock.Collector{Token: token, Indexes: []string{"main"}}
	s := connect(t, splunk, "")
	for _, status := range []splunkmock.Status{splunkmock.Busy, splunkmock.InternalError, splunkmock.QueueFull} {
		splunk.Answer(status)
		if _, err := s.Send(t.Context(), one); !sdk.Passing(err) || !strings.Contains(err.Error(), status.Text) {
			t.Errorf("%v gave %v", status, err)
		}
	}
	splunk.Answer(splunkmock.QueueNearlyFull, splunkmock.TokenDisabled)
	if _, err := s.Send(t.Context(), one); err != nil || len(splunk.Events()) != 1 {
		t.Errorf("a warning gave %v", err)
	}
	elsewhere := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("the token went elsewhere") }))
	defer elsewhere.Close()
	_, disabled := s.Send(t.Context(), one)
	problems := map[string]error{"Token disabled": disabled}
	for want, wrong := range map[string]*sender{
		"Invalid token":   connect(t, &splunkmock.Collector{Token: "other"}, ""),
		`no index "mian"`: connect(t, splunk, `,"index":"mian"`),
		"200 OK, not as":  connect(t, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "<html>") }), ""),
		"307":             connect(t, http.RedirectHandler(elsewhere.URL, http.StatusTemporaryRedirect), ""),
	} {
		_, problems[want] = wrong.Send(t.Context(), one)
	}
	for want, err := range problems {
		if !errors.Is(err, sdk.ErrConfig) || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), token) {
			t.Errorf("got %v, want bad configuration with %q", err, want)
		}
	}
}

func TestURLsAndCertificates(t *testing.T) {
	server := httptest.NewUnstartedServer(&splunkmock.Collector{Token: token})
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.StartTLS()
	defer server.Close()
	one := []sdk.Event{event("text")}
	if _, err := must(newSender(t, server.URL, "")).Send(t.Context(), one); !errors.Is(err, sdk.ErrConfig) {
		t.Errorf("a private certificate gave %v", err)
	}
	ca := filepath.Join(t.TempDir(), "ca.pem")
	if err := os.WriteFile(ca, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}), 0o600); err != nil {
		t.Fatal(err)
	}
	for _, path := range []string{"", "/", "/services/collector", "/services/collector/event/"} {
		if _, err := must(newSender(t, server.URL+path, fmt.Sprintf(`,"ca-file":%q`, ca))).Send(t.Context(), one); err != nil {
			t.Errorf("%q: %v", path, err)
		}
	}
	for _, url := range []string{"localhost:8088", server.URL + "/services/collector/raw"} {
		if _, err := newSender(t, url, ""); err == nil {
			t.Errorf("%s passes", url)
		}
	}
}

var times = map[string]string{
	"1767323045": "1767323045", "1767323045.25": "1767323045.25", "1767323045250": "1767323045.25", "1767323045250.5": "1767323045.2505",
	"1767323045000250": "1767323045.00025", "1767323045000000001": "1767323045.000000001", "1.767323045e9": "1767323045",
	"2026-01-02T05:04:05+02:00": "1767323045", "2026-01-02 03:04:05.5": "1767323045.5", "2026-01-02 05:04:05.000 +0200": "1767323045",
	"02/Jan/2026:03:04:05 +0000": "1767323045", "-1": "", "1969-12-31T00:00:00Z": "", "1.2.3": "", "true": "", "1e999": "", "20260102": "", "99999999999999999999": "",
}

func TestTimes(t *testing.T) {
	for text, want := range times {
		got := ""
		if parsed, ok := parseTime(text); ok {
			got = string(appendSeconds(nil, parsed))
		}
		if got != want {
			t.Errorf("%s gives %q, want %q", text, got, want)
		}
	}
}

func FuzzEnvelope(f *testing.F) {
	for text := range times {
		f.Add(`{"a":1}`, `a"b`, text)
	}
	e := must(newEnvelope(Config{Host: option.Text{{Placeholder: "${h}"}}, TimeField: "t"}))
	f.Fuzz(func(t *testing.T, data, host, at string) {
		wrapped, err := e.wrap(nil, event(data, host, at))
		if err != nil {
			return
		}
		var got splunkmock.Event
		if err := json.Unmarshal(wrapped, &got); err != nil || got.Host != host || got.Index != "" || got.Event == nil {
			t.Errorf("%s reads as %+v, %v", wrapped, got, err)
		}
	})
}
