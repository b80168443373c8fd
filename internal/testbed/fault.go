package testbed

import (
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"strings"
	"sync"
	"testing/iotest"
	"time"
)

// A Fault gives the client something in place of the server's reply, which is nil
// before the server has acted. An error drops the connection.
type Fault func(request *http.Request, reply *http.Response) (*http.Response, error)

var errDropped = errors.New("connection dropped on purpose")

// Reset drops the connection. After the server has acted, that loses its reply.
func Reset() Fault {
	return func(*http.Request, *http.Response) (*http.Response, error) { return nil, errDropped }
}

// Throttle answers 503 SlowDown.
func Throttle() Fault { return Refuse(http.StatusServiceUnavailable, "SlowDown") }

// Refuse answers with an S3 error, such as 403 and "AccessDenied".
func Refuse(status int, code string) Fault {
	return func(request *http.Request, _ *http.Response) (*http.Response, error) {
		drain(request)
		body := fmt.Sprintf("<Error><Code>%s</Code><Message>Refused by the test proxy.</Message></Error>", code)
		return &http.Response{
			StatusCode: status,
			Header:     http.Header{"Content-Type": {"application/xml"}},
			Body:       io.NopCloser(strings.NewReader(body)),
		}, nil
	}
}

// CutBody drops the connection halfway through the reply's body. With no body to
// cut, as before the server has acted, it is [Reset].
func CutBody() Fault { return StallBody(0) }

// StallBody is [CutBody] with a silence before the drop. The silence ends early
// when the client gives up.
func StallBody(silence time.Duration) Fault {
	return func(request *http.Request, reply *http.Response) (*http.Response, error) {
		if reply == nil || reply.ContentLength <= 0 || request.Method == http.MethodHead {
			return Stall(silence)(request, reply)
		}
		half := io.LimitReader(reply.Body, reply.ContentLength/2)
		reply.Body = struct {
			io.Reader
			io.Closer
		}{io.MultiReader(half, pause{request, silence}, iotest.ErrReader(errDropped)), reply.Body}
		return reply, nil
	}
}

// Stall says nothing for that long, or until the client gives up, and then drops
// the connection. To delay a request without breaking it, sleep in the hook.
func Stall(silence time.Duration) Fault {
	return func(request *http.Request, _ *http.Response) (*http.Response, error) {
		drain(request)
		pause{request, silence}.wait()
		return nil, errDropped
	}
}

// RandomFaults breaks about that share of requests, by throttling, resets, lost
// replies and cut bodies. The seed fixes the sequence of choices; which request
// meets which depends on their order of arrival.
func RandomFaults(seed uint64, share float64) Hook {
	var mu sync.Mutex
	random := rand.New(rand.NewPCG(seed, 0))
	return func(step Step) Fault {
		mu.Lock()
		defer mu.Unlock()
		switch {
		case random.Float64() >= share/2: // each request has two steps
			return nil
		case random.IntN(2) == 0:
			return Reset()
		case step.After:
			return CutBody()
		default:
			return Throttle()
		}
	}
}

// drain reads the request to its end. Until then the client may not hear an
// answer, and net/http does not notice that it has left.
func drain(request *http.Request) {
	if request.Body != nil {
		_, _ = io.Copy(io.Discard, request.Body)
	}
}

// A pause is an empty reader that takes its time.
type pause struct {
	request *http.Request
	length  time.Duration
}

func (p pause) wait() {
	select {
	case <-time.After(p.length):
	case <-p.request.Context().Done():
	}
}

func (p pause) Read([]byte) (int, error) {
	p.wait()
	return 0, io.EOF
}
