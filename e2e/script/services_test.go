package script

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"path"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/bucketline/bucketline/internal/splunkmock"
)

// A service is a server for an output. It gives a line for each thing that it has taken.
type service func() []string

// start serves http, splunk or nats on loopback, and sets $HTTP, $SPLUNK or $NATS to its URL.
func (s *script) start(args []string) {
	begin, ok := map[string]func() (string, service){"http": s.startHTTP, "splunk": s.startSplunk, "nats": s.startNATS}[args[0]]
	if !ok {
		s.Fatalf("no service is named %s", args[0])
	}
	var url string
	url, s.services[args[0]] = begin()
	s.Setenv(strings.ToUpper(args[0]), url)
}

// received prints all that a service has taken.
func (s *script) received(args []string) { s.print(s.services[args[0]]()) }

func (s *script) serve(handler http.Handler) (url string) {
	server := httptest.NewServer(handler)
	s.Defer(server.Close)
	return server.URL
}

// startHTTP takes any request, unless its path ends in the status to refuse it with.
func (s *script) startHTTP() (string, service) {
	var mu sync.Mutex
	var lines []string
	url := s.serve(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		if status, err := strconv.Atoi(path.Base(r.URL.Path)); err == nil {
			w.WriteHeader(status)
			return
		}
		mu.Lock()
		defer mu.Unlock()
		lines = append(lines, fmt.Sprintf("%s %s %s %q %s\n", r.Method, r.RequestURI, r.Header.Get("Content-Type"),
			r.Header.Get("Authorization"), strings.ReplaceAll(string(body), "\n", `\n`)))
	}))
	return url, func() []string {
		mu.Lock()
		defer mu.Unlock()
		return lines
	}
}

// startSplunk has the indexes web and aws, and refuses events that hold "poison".
func (s *script) startSplunk() (string, service) {
	collector := &splunkmock.Collector{
		Token: "hec-4711", Indexes: []string{"web", "aws"},
		Invalid: func(e splunkmock.Event) bool { return strings.Contains(string(e.Event), "poison") },
	}
	s.Setenv("BUCKETLINE_SECRET_HEC_TOKEN", collector.Token)
	return s.serve(collector), func() (lines []string) {
		for _, e := range collector.Events() {
			lines = append(lines, fmt.Sprintf("time=%s index=%s sourcetype=%s source=%s %s\n", e.Time, e.Index, e.Sourcetype, e.Source, e.Event))
		}
		return lines
	}
}

// startNATS has one stream, which takes logs.>.
func (s *script) startNATS() (string, service) {
	broker, err := server.NewServer(&server.Options{
		Host: "127.0.0.1", Port: server.RANDOM_PORT, JetStream: true, StoreDir: s.MkAbs(".nats"), NoSigs: true, NoLog: true,
	})
	s.Check(err)
	broker.Start()
	s.Defer(broker.WaitForShutdown)
	s.Defer(broker.Shutdown)
	if !broker.ReadyForConnections(time.Minute) {
		s.Fatalf("NATS did not start")
	}
	connection, err := nats.Connect(broker.ClientURL())
	s.Check(err)
	s.Defer(connection.Close)
	js, err := jetstream.New(connection)
	s.Check(err)
	stream, err := js.CreateStream(s.ctx, jetstream.StreamConfig{Name: "logs", Subjects: []string{"logs.>"}})
	s.Check(err)
	return broker.ClientURL(), func() (lines []string) {
		info, err := stream.Info(s.ctx)
		s.Check(err)
		for i := range info.State.Msgs {
			message, err := stream.GetMsg(s.ctx, i+1)
			s.Check(err)
			lines = append(lines, fmt.Sprintf("%s %s\n", message.Subject, message.Data))
		}
		return lines
	}
}
