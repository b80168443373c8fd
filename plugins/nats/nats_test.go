package nats

import (
	"errors"
	"fmt"
	"net"
	"net/url"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/bucketline/bucketline/sdk"
	"github.com/bucketline/bucketline/sdk/option"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func start(t *testing.T, o server.Options) *server.Server {
	o.Host, o.JetStream, o.NoSigs = "127.0.0.1", true, true
	if o.Port == 0 {
		o.Port, o.StoreDir = server.RANDOM_PORT, t.TempDir()
	}
	s := must(server.NewServer(&o))
	s.Start()
	t.Cleanup(func() { s.Shutdown(); s.WaitForShutdown() })
	if !s.ReadyForConnections(10 * time.Second) {
		t.Fatal("the server did not start")
	}
	return s
}

func newStream(t *testing.T, address string, config jetstream.StreamConfig) jetstream.Stream {
	conn := must(nats.Connect(address))
	t.Cleanup(conn.Close)
	config.Name = "logs"
	return must(must(jetstream.New(conn)).CreateStream(t.Context(), config))
}

func newPublisher(t *testing.T, format string, args ...any) *publisher {
	p := must(open(t.Context(), must(option.Decode[Config](fmt.Appendf(nil, format, args...)))))
	t.Cleanup(func() {
		if p.conn != nil {
			p.conn.Conn().Close()
		}
	})
	return p
}

func event(data string, values ...string) sdk.Event {
	return sdk.Event{Data: []byte(data), Values: values}
}

func sendOne(t *testing.T, p *publisher) error {
	refusals, err := p.Send(t.Context(), []sdk.Event{event("{}", "x")})
	if len(refusals) > 0 {
		t.Errorf("refused: %v", refusals)
	}
	return err
}

func TestEventsAreStoredInOrder(t *testing.T) {
	address := start(t, server.Options{}).ClientURL()
	stream := newStream(t, address, jetstream.StreamConfig{Subjects: []string{"logs.*"}})
	t.Setenv("BUCKETLINE_NATS", address)
	events := make([]sdk.Event, 5*window+1)
	for i := range events {
		events[i] = event(fmt.Sprint(i), "web")
	}
	if refusals := must(newPublisher(t, `{"subject":"logs.${app}"}`).Send(t.Context(), events)); len(refusals) > 0 {
		t.Fatalf("refused: %v", refusals)
	}
	if count := must(stream.Info(t.Context())).State.Msgs; int(count) != len(events) {
		t.Fatalf("stored %d", count)
	}
	for i := 0; i < len(events); i += window / 2 {
		if m := must(stream.GetMsg(t.Context(), uint64(i+1))); m.Subject != "logs.web" || string(m.Data) != fmt.Sprint(i) {
			t.Fatalf("message %d is %s on %s", i, m.Data, m.Subject)
		}
	}
}

func TestAnEventIsRefusedAlone(t *testing.T) {
	address := start(t, server.Options{MaxPayload: 8000}).ClientURL()
	stream := newStream(t, address, jetstream.StreamConfig{Subjects: []string{"logs.web.*"}, MaxMsgSize: 1000})
	refusals := must(newPublisher(t, `{"url":%q,"subject":"logs.${app}.${host}"}`, address).Send(t.Context(), []sdk.Event{
		event("first", "web", "a"),
		event(strings.Repeat("x", 8001), "web", "a"),
		event(strings.Repeat("x", 1001), "web", "a"),
		event("gap", "web", ""),
		event("long", "web", strings.Repeat("x", 5000)),
		event("no stream", "private", "a"),
		event("last", "web", "a.b *\r\nPUB x"),
	}))
	slices.SortFunc(refusals, func(a, b sdk.Refusal) int { return a.Index - b.Index })
	words := []string{"max_payload", "max_msg_size", "empty", "limit", "no JetStream stream"}
	if len(refusals) != len(words) {
		t.Fatalf("refused: %v", refusals)
	}
	for i, word := range words {
		if r := refusals[i]; r.Index != i+1 || !strings.Contains(r.Reason, word) || strings.Contains(r.Reason, "private") {
			t.Errorf("%+v should name %q", r, word)
		}
	}
	if m := must(stream.GetMsg(t.Context(), 2)); m.Subject != "logs.web.a%2Eb%20%2A%0D%0APUB%20x" || string(m.Data) != "last" {
		t.Errorf("the last message is %s on %s", m.Data, m.Subject)
	}
}

func TestFaultsGetTheirClass(t *testing.T) {
	s := start(t, server.Options{Users: []*server.User{{
		Username: "ann", Password: "hunter2",
		Permissions: &server.Permissions{Publish: &server.SubjectPermission{Deny: []string{"shut.>"}}},
	}}})
	address := "nats://ann:hunter2@" + s.Addr().String()
	newStream(t, address, jetstream.StreamConfig{Subjects: []string{"logs", "shut.*"}})
	t.Setenv("BUCKETLINE_NATS", "")
	t.Setenv("BUCKETLINE_STATE", "")
	for options, class := range map[string]error{
		fmt.Sprintf(`"url":%q,"subject":"logs","user":"ann","password":"hunter2"`, s.ClientURL()):  nil,
		fmt.Sprintf(`"url":%q,"subject":"logs","user":"ann","password":"hunter22"`, s.ClientURL()): sdk.ErrConfig,
		fmt.Sprintf(`"url":%q,"subject":"logs","creds-file":"/no/such.creds"`, s.ClientURL()):      sdk.ErrConfig,
		fmt.Sprintf(`"url":%q,"subject":"nowhere.${a}"`, address):                                  sdk.ErrConfig,
		fmt.Sprintf(`"url":%q,"subject":"shut.${a}"`, address):                                     sdk.ErrDenied,
		fmt.Sprintf(`"url":%q,"subject":"logs"`, address+"x"):                                      sdk.ErrConfig,
		`"subject":"logs"`: sdk.ErrConfig,
	} {
		if err := sendOne(t, newPublisher(t, "{%s}", options)); !errors.Is(err, class) || strings.Contains(fmt.Sprint(err), "hunter2") {
			t.Errorf("%s gave %v, want %v", options, err, class)
		}
	}
}

func TestAnOutageAndAFullStreamPass(t *testing.T) {
	first := start(t, server.Options{})
	again := server.Options{Port: first.Addr().(*net.TCPAddr).Port, StoreDir: strings.TrimSuffix(first.StoreDir(), server.JetStreamStoreDir)}
	newStream(t, first.ClientURL(), jetstream.StreamConfig{Subjects: []string{"logs"}, MaxMsgs: 2, Discard: jetstream.DiscardNew})
	p := newPublisher(t, `{"url":%q,"subject":"logs"}`, first.ClientURL())
	if err := sendOne(t, p); err != nil {
		t.Fatal(err)
	}
	first.Shutdown()
	first.WaitForShutdown()
	for range 2 {
		if err := sendOne(t, p); !sdk.Passing(err) {
			t.Fatalf("an outage gave %v", err)
		}
	}
	start(t, again)
	if err := sendOne(t, p); err != nil {
		t.Fatal(err)
	}
	if err := sendOne(t, p); !sdk.Passing(err) || !strings.Contains(err.Error(), "maximum messages") {
		t.Fatalf("a full stream gave %v", err)
	}
}

func TestBadSubjects(t *testing.T) {
	for _, text := range []string{"a..b", ".a", "a b", "a.*", "a.>", "${a}."} {
		if _, err := newSubject(must(option.ParseText(text))); err == nil {
			t.Errorf("%q passes", text)
		}
	}
}

func FuzzSubject(f *testing.F) {
	for _, seed := range []string{"web", "a.b", "*", ">", "$JS", "a\r\nPUB", "\xff", "%2E", "é\u2028"} {
		f.Add(seed)
	}
	s := must(newSubject(must(option.ParseText("${app}.logs"))))
	f.Fuzz(func(t *testing.T, value string) {
		filled, err := s.fill([]string{value})
		if err != nil {
			return
		}
		token, rest, _ := strings.Cut(filled, ".")
		if !server.IsValidPublishSubject(filled) || rest != "logs" || token[0] == '$' || must(url.PathUnescape(token)) != value {
			t.Errorf("%q gives %q", value, filled)
		}
	})
}
